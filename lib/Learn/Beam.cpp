//===- Beam.cpp - A pursuit by beam search --------------------------------===//

#include "Beam.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;
using namespace poset;

static double knob(const char *N, double D) {
  const char *V = getenv(N);
  return V ? atof(V) : D;
}
static const double Ridge = knob("RIDGE", 10), Width = knob("WIDTH", 8),
                    Depth = knob("DEPTH", 3), PoolSize = knob("POOL", 256),
                    PerStep = knob("ADD", 8), Rounds = knob("ROUNDS", 2),
                    Stems0 = knob("STEMS", 16), Ord = knob("ORD", 1),
                    Decay = knob("DECAY", 0.8), Cost = knob("COST", 1),
                    Pair = knob("PAIR", 1), Singles = knob("SINGLES", 1);

BeamFit::BeamFit(ArrayRef<Sample> Samples, const Domain &Elements)
    : NumRows(Samples.size()), Selects(Elements.selects()), Fit(Samples),
      Alpha(0.25) {
  OrderColumns Order(Samples, Elements);
  auto Add = [&](Literal L, BitColumn Column) {
    if (unsigned Count = Column.count(); Count && Count != NumRows) {
      Literals.push_back(L);
      Columns.push_back(std::move(Column));
    }
  };
  auto Without = [](BitColumn Rows, const BitColumn &Others) {
    for (auto [Word, Other] : zip(Rows.words(), Others.words()))
      Word &= ~Other;
    return Rows;
  };
  for (SlotIndex Slot : Elements.reference()) {
    Add({{Atom::Present, Slot}, false}, Order.present(Slot));
    Add({{Atom::Dropped, Slot}, false},
        Without(BitColumn(NumRows, true), Order.present(Slot)));
  }
  NumSingles = Literals.size();
  for (size_t A = 0; Elements.orders() && A != Elements.size(); ++A)
    for (size_t B = 0; B != A; ++B) {
      Atom Fact{Atom::Inverted, SlotIndex(A), SlotIndex(B)};
      BitColumn Both = Without(Order.present(A), Order.inverted(A, B));
      Both.assignAnd(Both, Order.present(B));
      Add({Fact, false}, Order.inverted(A, B));
      if (Ord)
        Add({Fact, true}, std::move(Both));
    }
  for (unsigned I = 0; I != NumSingles; ++I)
    if (Singles && Literals[I].Fact.Is == Atom::Present)
      add({I});
}

BitColumn BeamFit::columnOf(const Factors &Of) const {
  BitColumn Column(NumRows, true);
  for (unsigned Factor : Of)
    Column.assignAnd(Column, Columns[Factor]);
  return Column;
}

std::vector<Term> BeamFit::meaningOf(const Factors &Of) const {
  std::vector<Term> Terms{{{}, 1}};
  for (unsigned Factor : Of) {
    auto [Fact, InOrder] = Literals[Factor];
    for (size_t I = 0, End = Terms.size(); I != End; ++I) {
      // A pair is in order if both are present, less if they are inverted.
      if (InOrder) {
        Terms.push_back(Terms[I]);
        if (Selects)
          Terms.back().Atoms.insert(
              Terms.back().Atoms.end(),
              {{Atom::Present, Fact.A}, {Atom::Present, Fact.B}});
        Terms[I].Weight *= -1;
      }
      Terms[I].Atoms.push_back(Fact);
    }
  }
  for (Term &T : Terms) {
    sort(T.Atoms);
    T.Atoms.erase(unique(T.Atoms), T.Atoms.end());
  }
  return Terms;
}

bool BeamFit::add(const Factors &Of) {
  BitColumn Column = columnOf(Of);
  if (!Known.insert(Column).second)
    return false;
  Added.push_back(Of);
  Fit.add(meaningOf(Of), std::move(Column));
  return true;
}

std::vector<BeamFit::Candidate> BeamFit::extend(ArrayRef<Factors> Stems,
                                                ArrayRef<unsigned> Pool,
                                                const RealColumn &Residuals,
                                                size_t Keep) const {
  constexpr size_t PerTask = 1024;
  size_t TasksPerStem = divideCeil(Pool.size(), PerTask);
  std::vector<std::vector<Candidate>> Found(Stems.size() * TasksPerStem);
  parallelFor(0, Found.size(), [&](size_t Task) {
    const Factors &Stem = Stems[Task / TasksPerStem];
    BitColumn Rows = columnOf(Stem);
    unsigned Support = Rows.count();
    std::vector<std::pair<double, unsigned>> Scores;
    for (unsigned Factor :
         Pool.drop_front(Task % TasksPerStem * PerTask).take_front(PerTask)) {
      Tally Own = Residuals.tally(Rows, Columns[Factor]);
      double Norm = Own.Count * (1 - Own.Count / static_cast<double>(NumRows));
      double Pen = Factor >= NumSingles ? Pair : 1;
      for (unsigned F : Stem)
        Pen *= Cost * (F >= NumSingles ? Pair : 1);
      if (Own.Count != Support && Own.Count > 1)
        Scores.emplace_back(-Pen * Own.Sum * Own.Sum / (Norm + Ridge), Factor);
    }
    auto End = Scores.begin() + std::min(Keep, Scores.size());
    std::partial_sort(Scores.begin(), End, Scores.end());
    for (auto [Loss, Factor] : make_range(Scores.begin(), End)) {
      Factors &Of = Found[Task].emplace_back(Candidate{-Loss, Stem}).Of;
      Of.insert(lower_bound(Of, Factor), Factor);
    }
  });
  std::set<Candidate> Best;
  for (std::vector<Candidate> &Own : Found)
    Best.insert(Own.begin(), Own.end());
  return {Best.begin(), std::next(Best.begin(), std::min(Keep, Best.size()))};
}

std::vector<BeamFit::Candidate> BeamFit::search() const {
  RealColumn Residuals(Fit.residuals());
  std::vector<Candidate> Best =
      extend(Factors(), to_vector(seq<unsigned>(0, Literals.size())), Residuals,
             PoolSize);
  auto Pool = to_vector(seq<unsigned>(0, NumSingles));
  for (const Candidate &C : Best)
    if (C.Of.front() >= NumSingles)
      Pool.push_back(C.Of.front());
  Best.resize(std::min<size_t>(Best.size(), Width));

  std::vector<std::pair<double, size_t>> Strongest;
  for (auto [Index, Weight] : enumerate(Fit.weights()))
    if (Weight != 0 && Added[Index].size() < Depth + 1)
      Strongest.emplace_back(-std::abs(Weight), Index);
  sort(Strongest);
  std::vector<Factors> Stems;
  for (auto [Rank, Index] : ArrayRef(Strongest).take_front(Stems0))
    Stems.push_back(Added[Index]);

  std::vector<Candidate> Level = Best;
  for (unsigned Length = 1; Length < Depth; ++Length, Stems.clear()) {
    for (Candidate &C : Level)
      Stems.push_back(std::move(C.Of));
    Level = extend(Stems, Pool, Residuals, Width);
    append_range(Best, Level);
  }
  sort(Best);
  return Best;
}

bool BeamFit::relax() {
  constexpr double LeastAlpha = 1e-4;
  Alpha *= Decay;
  if (Alpha < LeastAlpha || Fit.deviation() == 0)
    return false;
  Fit.solve(Alpha);
  for (unsigned Round = 0; Round != Rounds; ++Round) {
    unsigned New = 0;
    for (const Candidate &C : search())
      if (New != PerStep)
        New += add(C.Of);
    Fit.solve(Alpha);
  }
  return true;
}
