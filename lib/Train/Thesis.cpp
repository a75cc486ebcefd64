//===- Thesis.cpp - The protocol of the thesis ----------------------------===//
//
// One random data set, one fit and one minimiser. No result steers what is
// measured next, but for the choice of passes.
//
//===----------------------------------------------------------------------===//

#include "Poset/Support/JSON.h"
#include "Survey.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

namespace {
/// The elements of the domain number the chosen passes, not the vocabulary's.
class Protocol {
public:
  Protocol(Session &S, TrialStore &Store)
      : S(S), Options(*S.Options.Thesis), Measurer(S, &Store) {}
  Expected<Findings> run();

private:
  Error choosePasses();
  Expected<std::vector<Trial>> sample();
  Lesson learn(ArrayRef<Trial> Trials);
  /// Measures the three afresh, and returns the best if it may be a gain.
  Expected<std::vector<Trial>> compare(ArrayRef<Ordering> Three);

  /// Reports \p Activity until just \p Share of the time limit is left, besides
  /// what the verdict needs.
  void begin(StringRef Activity, double Share);
  Domain domain() const { return {Options.Domain, Passes.size()}; }
  Ordering toSlots(Ordering X) const;
  Spectrum toSlots(Spectrum F) const;

  Session &S;
  const ThesisOptions &Options;
  Survey Measurer;
  Ordering Passes;
  uint64_t NumSamples = 0;
};
} // namespace

void Protocol::begin(StringRef Activity, double Share) {
  double Reserve = Share * S.Options.TimeLimit.value_or(0) +
                   secondsToExplain(S) + secondsToJudge(S, S.Reference.Seconds);
  S.begin(Activity, [&Own = S, Reserve] {
    return Own.interrupted() || Own.secondsLeft() <= Reserve;
  });
}

Ordering Protocol::toSlots(Ordering X) const {
  for (SlotIndex &Slot : X)
    Slot = Passes[Slot];
  return X;
}

Spectrum Protocol::toSlots(Spectrum F) const {
  for (Term &T : F.Terms)
    for (Atom &Fact : T.Atoms)
      Fact = {Fact.Is, Passes[Fact.A],
              Fact.Is == Atom::Inverted ? Passes[Fact.B] : Fact.B};
  return F;
}

Error Protocol::choosePasses() {
  constexpr uint64_t DefaultSamples = 1000;
  if (Error E = listPasses(S).moveInto(Passes))
    return E;
  if (Error E = checkSize(
          {Options.Domain, std::min<size_t>(Passes.size(), Options.NumPasses)},
          Options.Learning))
    return E;
  uint64_t Ranking = Passes.size() > Options.NumPasses ? Passes.size() : 0;
  uint64_t Trials = S.Options.MaxTrials.value_or(Ranking + DefaultSamples);
  if (Trials < Ranking + MinSamplesToSplit)
    return createStringError(formatv(
        "--trials is too low: ranking the passes takes {0}, and a fit {1} more",
        Ranking, MinSamplesToSplit));
  NumSamples = Trials - Ranking;
  S.Now.MaxTrials = Trials;
  begin("ranking the passes", 0.3);
  return keepBestPasses(S, Measurer, Passes).moveInto(Passes);
}

Expected<std::vector<Trial>> Protocol::sample() {
  Random Rng(S.Options.Seed);
  std::vector<Ordering> Orderings;
  while (Orderings.size() != NumSamples)
    Orderings.push_back(toSlots(domain().sample(Options.Sampler, Rng)));
  begin("sampling", 0.3);
  return Measurer.measure(Orderings,
                          toText({static_cast<int>(Options.Domain),
                                  static_cast<int>(Options.Sampler), Passes}));
}

Lesson Protocol::learn(ArrayRef<Trial> Trials) {
  std::vector<double> Ratios = penalizedRatios(Trials);
  Positions Number(Passes);
  std::vector<Sample> Samples;
  for (auto [T, Ratio] : zip(Trials, Ratios)) {
    Ordering &X = Samples.emplace_back(Sample{{}, Ratio}).X.Slots;
    for (SlotIndex Slot : T.Candidate.Compile.Module.Slots)
      X.push_back(Number[Slot]);
  }
  begin("fitting", 0.15);
  LearningOptions Learning = Options.Learning;
  Learning.ShouldStop = [this] { return S.poll(); };
  // Each of GCC's flags departs from the baseline, and clang's passes make it.
  Lesson Learnt = fitAndMinimize(
      std::move(Samples), domain(),
      S.buildsInProcess() ? domain().reference() : Ordering(), Learning);
  if (!Learnt.Finished)
    S.warn(UnfinishedSearch);
  return Learnt;
}

Expected<std::vector<Trial>> Protocol::compare(ArrayRef<Ordering> Three) {
  S.begin("comparing", [] { return false; });
  std::vector<Plan> Plans;
  for (const Ordering &X : Three)
    Plans.push_back(planOf(S, X));
  Random Rng(S.Options.Seed, ~1U);
  std::vector<RacedTrial> Trials;
  if (S.Options.Measuring.Goal != Objective::IRSize) {
    if (Error E =
            buildAndRace(S, Plans, lapsWithin(S, racingSeconds(S) / 4), Rng)
                .moveInto(Trials))
      return E;
  } else {
    auto Counted =
        Evaluator(S.Pool, *S.Runs, describeEvaluation(S)).evaluate(Plans, Rng);
    if (!Counted)
      return Counted.takeError();
    for (Trial &T : *Counted)
      Trials.push_back({std::move(T)});
  }

  ThesisFigures &Figures = *S.Seen.Thesis;
  std::array Results{&Figures.AtMinimizer, &Figures.AtReference,
                     &Figures.AtBestSample};
  std::vector<Trial> Best;
  for (auto [T, Result] : zip(Trials, Results)) {
    const Measurement &M = T.Result;
    *Result = {displayed(S, !T.Laps.Baseline.empty()
                                ? T.Laps.ratio(VerdictConfidence)
                                : Estimate{M.Ratio, M.Ratio, M.Ratio}),
               M.How};
    if (M.loss() < (Best.empty() ? 0 : Best.front().Result.loss()) &&
        findBreach(M.Built, describeEvaluation(S)).empty())
      Best = {T};
  }
  return Best;
}

Expected<Findings> Protocol::run() {
  if (S.Options.MaxTrials == 0U)
    return Findings();
  if (Error E = choosePasses())
    return E;
  Expected<std::vector<Trial>> Trials = sample();
  if (!Trials)
    return Trials.takeError();
  S.Seen.SearchSeconds = S.elapsed();
  Findings Found;
  if (S.buildsInProcess())
    Found.Failures = std::move(Measurer.Failures);
  if (Trials->size() < MinSamplesToSplit) {
    S.warn("there was no time for enough samples to fit; the same command "
           "resumes");
    return Found;
  }

  Lesson Learnt = learn(*Trials);
  Found.Fitted = toSlots(std::move(Learnt.Fitted));
  Ordering Minimizer = toSlots(std::move(Learnt.Minimizer));
  S.Seen.Thesis = {S.vocabulary().idsOf(Passes), Trials->size(),
                   Found.Fitted->Terms.size(), Learnt.RSquared,
                   S.vocabulary().idsOf(Minimizer)};
  std::vector<double> Ratios = penalizedRatios(*Trials);
  const Plan &Best = (*Trials)[min_element(Ratios) - Ratios.begin()].Candidate;
  if (Error E = compare({Minimizer, Passes, Best.Compile.Module.Slots})
                    .moveInto(Found.Finalists))
    return E;
  return Found;
}

Expected<Findings> poset::followThesis(Session &S, TrialStore &Store) {
  return Protocol(S, Store).run();
}
