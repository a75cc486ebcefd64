//===- HotFunctionSearch.cpp - Search by each function's time -------------===//
//
// One sampled run gives the time of every hot function. So each candidate edits
// each of them differently, and is as many experiments as there are of them.
// Times are pooled by machine code, and a function changes to other code only
// once that is clearly faster. The best parts need not add up, so each new
// combination is measured whole.
//
//===----------------------------------------------------------------------===//

#include "HotFunctionSearch.h"
#include "Poset/Order/Difference.h"

using namespace llvm;
using namespace poset;

Phase HotFunctionSearch::combination() const {
  Phase P = Settled;
  for (const auto &[Key, F] : Functions)
    if (F.Search)
      P.Functions[Key] = F.chosen().X;
  return P;
}

double HotFunctionSearch::marginOf(const Variant &V, const Followed &F,
                                   double Sigmas) const {
  constexpr double MinGain = 0.001;
  const Variant &Chosen = F.chosen();
  if (V.Precision == 0 ||
      (V.Bytes > Chosen.Bytes &&
       OwnBytes + V.Bytes - Chosen.Bytes > Problem.MaxOwnBytes))
    return -HUGE_VAL;
  double Growth = (double(V.Bytes) - Chosen.Bytes) / double(Problem.ImageBytes);
  return Chosen.time() - V.time() - MinGain - TimePerGrowth * Growth -
         Sigmas * std::hypot(V.error(), Chosen.error());
}

std::vector<Point> HotFunctionSearch::pointsFor(const FunctionKey &Key,
                                                const Followed &F,
                                                unsigned Count, bool Reduce,
                                                Random &Rng) const {
  std::vector<Point> Points;
  if (const Point &Home = Settled.pointFor(Key);
      Reduce && distance(Home, F.chosen().X) > 1) {
    EditSpace Edits(Problem, EditSpace::EditScope::Late);
    while (Points.size() != Count)
      Points.push_back(
          Edits.splice(Home, Edits.undoSome(F.chosen().X, Home, Rng)));
    return Points;
  }
  // Those that may be better, but could have been lucky, are timed again.
  constexpr unsigned MaxTries = 4;
  std::multimap<double, const Point *, std::greater<>> Promising;
  for (const Variant &V : make_second_range(F.Variants))
    if (double Margin = marginOf(V, F, /*Sigmas=*/0.5);
        Margin > 0 && V.Tries < MaxTries)
      Promising.emplace(Margin, &V.X);
  for (const Point *X : make_second_range(Promising))
    if (Points.size() < (Count + 1) / 3)
      Points.push_back(*X);
  append_range(Points,
               F.Search->propose(Count - Points.size(), /*Reduce=*/false, Rng));
  return Points;
}

std::vector<Plan> HotFunctionSearch::propose(unsigned Count, bool Reduce,
                                             Random &Rng) const {
  if (Functions.empty())
    return {{Settled}};
  std::vector<Plan> Plans(Count, {combination()});
  MutableArrayRef<Plan> Varied = MutableArrayRef(Plans).drop_front(!IsMeasured);
  for (const auto &[Key, F] : Functions) {
    if (!F.Search)
      continue;
    std::vector<Point> Points = pointsFor(Key, F, Varied.size(), Reduce, Rng);
    for (auto [P, X] : zip(Varied, Points))
      P.Compile.Functions[Key] = std::move(X);
  }
  return Plans;
}

bool HotFunctionSearch::mayVary(const FunctionKey &Key) const {
  auto It = find_if(Problem.Functions,
                    [&](const FunctionInfo &F) { return F.Key == Key; });
  return It != Problem.Functions.end() &&
         Problem.mayOverride(It - Problem.Functions.begin());
}

void HotFunctionSearch::follow(const Trial &T) {
  // A gain in one that takes less could not be told from noise.
  constexpr double MinShare = 0.015;
  double Total = 0;
  for (const HotFunction &H : T.Result.Built.Hot)
    Total += H.Time;
  if (Functions.empty())
    OwnBytes = T.Result.Built.OwnBytes;
  for (const HotFunction &H : T.Result.Built.Hot) {
    if (H.Error == 0 || Functions.count(H.Key))
      continue;
    const Point &X = T.Candidate.Compile.pointFor(H.Key);
    Followed &F = Functions[H.Key];
    F.Variants[F.Chosen = H.Code] = {X, H.Bytes};
    if (H.Time >= MinShare * Total && mayVary(H.Key))
      F.Search =
          std::make_unique<PointSearch>(Problem, EditSpace::EditScope::Late, X);
  }
}

/// Code that has been timed before shows how much slower the machine was for
/// \p T. That is trusted only as far as such code has samples.
double HotFunctionSearch::driftIn(const Trial &T) const {
  constexpr double UsualDrift = 0.01;
  double Now = 0, Usual = 0, Variance = 0;
  for (const HotFunction &H : T.Result.Built.Hot) {
    auto F = Functions.find(H.Key);
    if (F == Functions.end() || H.Error == 0 || H.Code != F->second.Chosen)
      continue;
    if (const Variant &V = F->second.chosen(); V.Precision > 0) {
      Now += H.Time;
      Usual += V.time();
      Variance += H.Error * H.Error + 1 / V.Precision;
    }
  }
  double Expected = std::pow(UsualDrift * Usual, 2);
  return Usual > 0 ? 1 + (Now / Usual - 1) * Expected / (Expected + Variance)
                   : 1;
}

void HotFunctionSearch::observe(const Trial &T) {
  double Drift = driftIn(T);
  for (const HotFunction &H : T.Result.Built.Hot) {
    auto It = Functions.find(H.Key);
    if (It == Functions.end())
      continue;
    Followed &F = It->second;
    const Point &X = T.Candidate.Compile.pointFor(H.Key),
                &Home = Settled.pointFor(H.Key);
    Variant &V =
        F.Variants.try_emplace(H.Code, Variant{X, H.Bytes}).first->second;
    // Edits that leave the machine code as it is are dropped.
    if (distance(Home, X) < distance(Home, V.X))
      V.X = X;
    ++V.Tries;
    if (H.Error > 0) {
      ++V.Timings;
      V.Sum += H.Time / Drift / (H.Error * H.Error);
      V.Precision += 1 / (H.Error * H.Error);
    }
    if (!F.Search || V.Precision == 0)
      continue;
    // The very same cost is how a PointSearch knows the same code.
    if (!V.Reported)
      V.Reported = V.time();
    F.Search->learn(Sample{X, *V.Reported});
  }
}

void HotFunctionSearch::choose(Followed &F) {
  double BestMargin = 0;
  std::string Best = F.Chosen;
  for (const auto &[Code, V] : F.Variants)
    // Of many that are timed once, some will be lucky.
    if (double Margin = marginOf(V, F, /*Sigmas=*/V.Timings > 1 ? 1 : 2.5);
        Margin > BestMargin) {
      BestMargin = Margin;
      Best = Code;
    }
  IsMeasured &= Best == F.Chosen;
  OwnBytes = OwnBytes + F.Variants[Best].Bytes - F.chosen().Bytes;
  F.Chosen = Best;
  F.Search->recenter({F.chosen().X, F.chosen().time()});
}

void HotFunctionSearch::learn(ArrayRef<Trial> Round) {
  IsMeasured = true;
  for (const Trial &T : Round) {
    if (!T.Result.succeeded())
      continue;
    follow(T);
    observe(T);
  }
  for (Followed &F : make_second_range(Functions))
    if (F.Search)
      choose(F);
}
