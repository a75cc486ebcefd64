//===- Thesis.cpp - The protocol of the thesis ----------------------------===//
//
// One random data set, one fit and one minimiser. No result steers what is
// measured next, but for the choice of passes.
//
//===----------------------------------------------------------------------===//

#include "Poset/Research/Thesis.h"
#include "Sampling.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

namespace {
/// The elements of the domain number the chosen passes, not the vocabulary's.
class Protocol {
public:
  Protocol(const TrainOptions &Options, Toolchain &Tools, const Baseline &Base,
           SearchLoop &Loop, Findings &Found)
      : Options(Options), Thesis(*Options.Search.Thesis), Tools(Tools),
        Base(Base), Time(Loop.budget()), Observer(Loop.observer()),
        Found(Found), Sampler(Options, Tools, Base, Loop, Found) {}
  Error run();

private:
  Error choosePasses();
  Expected<std::vector<Trial>> sample();
  Lesson learn(ArrayRef<Trial> Trials);
  /// Measures the three afresh, and returns the best if it may be a gain.
  Expected<std::vector<Trial>> compare(ArrayRef<Ordering> Three);

  /// Reports \p Activity until just \p Share of the time limit is left, besides
  /// what the verdict needs.
  void begin(StringRef Activity, double Share);
  Domain domain() const { return {Thesis.Domain, Passes.size()}; }
  Ordering toSlots(Ordering X) const;
  Spectrum toSlots(Spectrum F) const;

  const TrainOptions &Options;
  const ThesisOptions &Thesis;
  Toolchain &Tools;
  const Baseline &Base;
  Budget &Time;
  TrainObserver &Observer;
  Findings &Found;
  OrderingSampler Sampler;
  Ordering Passes;
  uint64_t NumSamples = 0;
};
} // namespace

void Protocol::begin(StringRef Activity, double Share) {
  Time.beginFor(Activity, Time.secondsToSearch() -
                              Share * Options.Time.TimeLimit.value_or(0));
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
  if (Error E = Sampler.listPasses().moveInto(Passes))
    return E;
  if (Error E = checkSize(
          {Thesis.Domain, std::min<size_t>(Passes.size(), Thesis.NumPasses)},
          Thesis.Learning))
    return E;
  uint64_t Ranking = Passes.size() > Thesis.NumPasses ? Passes.size() : 0;
  uint64_t Trials = Options.Search.MaxTrials.value_or(Ranking + DefaultSamples);
  if (Trials < Ranking + MinSamplesToSplit)
    return createStringError(formatv(
        "--trials is too low: ranking the passes takes {0}, and a fit {1} more",
        Ranking, MinSamplesToSplit));
  NumSamples = Trials - Ranking;
  Time.progress().MaxTrials = Trials;
  begin("ranking the passes", 0.3);
  return Sampler.keepBestPasses(Passes).moveInto(Passes);
}

Expected<std::vector<Trial>> Protocol::sample() {
  Random Rng(Options.Seed);
  std::vector<Ordering> Orderings;
  while (Orderings.size() != NumSamples)
    Orderings.push_back(toSlots(domain().sample(Thesis.Sampler, Rng)));
  begin("sampling", 0.3);
  return Sampler.measure(Orderings,
                         toText({static_cast<int>(Thesis.Domain),
                                 static_cast<int>(Thesis.Sampler), Passes}));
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
  LearningOptions Learning = Thesis.Learning;
  Learning.ShouldStop = [this] { return Time.poll(); };
  // Each of GCC's flags departs from the baseline, and clang's passes make it.
  Lesson Learnt = fitAndMinimize(
      std::move(Samples), domain(),
      Tools.inProcess() ? domain().reference() : Ordering(), Learning);
  if (!Learnt.Finished)
    Observer.warning(UnfinishedSearch);
  return Learnt;
}

Expected<std::vector<Trial>> Protocol::compare(ArrayRef<Ordering> Three) {
  Time.begin("comparing");
  std::vector<Plan> Plans;
  for (const Ordering &X : Three)
    Plans.push_back(planOf(Tools.program(), X));
  Objective Goal = Options.Measuring.Goal;
  bool CountsIR = Goal == Objective::IRSize;
  const BuildResult &Against = CountsIR ? Base.Reference : Base.External;
  Random Rng(Options.Seed, ~1U);
  auto Trials =
      Evaluator(CountsIR ? Tools.searchBuilder() : Tools.external(), *Base.Runs,
                fixedRuns(Goal, Against,
                          Time.repetitionsWithin(Time.secondsToRace() / 4),
                          Time))
          .evaluate(std::move(Plans), Rng);
  if (!Trials)
    return Trials.takeError();

  ThesisFigures &Figures = *Found.Seen.Thesis;
  std::array Results{&Figures.AtMinimizer, &Figures.AtReference,
                     &Figures.AtBestSample};
  std::vector<Trial> Best;
  for (auto [T, Result] : zip(*Trials, Results)) {
    const Measurement &M = T.Result;
    *Result = {Options.Measuring.displayed(M.interval(VerdictConfidence)),
               M.Status};
    if (M.succeeded() &&
        M.Ratio < (Best.empty() ? 1 : Best.front().Result.Ratio) &&
        findBreach(M.Built, constrainedBy(Options, Tools.program(), Against))
            .empty())
      Best = {T};
  }
  return Best;
}

Error Protocol::run() {
  if (Options.Search.MaxTrials == 0U)
    return Error::success();
  if (Error E = choosePasses())
    return E;
  Expected<std::vector<Trial>> Trials = sample();
  if (!Trials)
    return Trials.takeError();
  Found.Seen.SearchSeconds = Time.elapsed();
  if (Trials->size() < MinSamplesToSplit) {
    Observer.warning(
        "there was no time for enough samples to fit; the same command "
        "resumes");
    return Error::success();
  }

  Lesson Learnt = learn(*Trials);
  Found.Fitted = toSlots(std::move(Learnt.Fitted));
  Ordering Minimizer = toSlots(std::move(Learnt.Minimizer));
  const Vocabulary &Vocab = Tools.program().Vocab;
  Found.Seen.Thesis = {Vocab.idsOf(Passes), Trials->size(),
                       Found.Fitted->Terms.size(), Learnt.RSquared,
                       Vocab.idsOf(Minimizer)};
  std::vector<double> Ratios = penalizedRatios(*Trials);
  const Plan &Best = (*Trials)[min_element(Ratios) - Ratios.begin()].Candidate;
  return compare({Minimizer, Passes, Best.Compile.Module.Slots})
      .moveInto(Found.Finalists);
}

Error poset::followThesis(const TrainOptions &Options, Toolchain &Tools,
                          Baseline &Base, SearchLoop &Loop, Findings &Found) {
  return Protocol(Options, Tools, Base, Loop, Found).run();
}
