//===- EvolutionOptions.cpp - Options for INCREA and GPEA -----------------===//

#include "Commands.h"
#include "ProgramOptions.h"

using namespace llvm;
using namespace poset;

using Count = cl::opt<unsigned>;
using Fraction = cl::opt<double>;

static const cl::cat Tool(toolOptions());
static constexpr EvolutionOptions Paper;

static cl::opt<bool>
    FreezeOrdering("freeze-ordering", Tool,
                   cl::desc("Tune only the program's own choices"));
static cl::opt<double>
    TimeoutFactor("timeout-factor", cl::init(3), Tool,
                  cl::desc("An evolving candidate may take this many times as "
                           "long as the best (default: 3)"));

static Fraction Confidence("increa-confidence",
                           cl::init(Paper.Rules.Confidence), Tool,
                           cl::desc("Of its t-test (default: 0.7)"));
static Fraction
    Deviation("increa-deviation", cl::init(Paper.Rules.PriorDeviation), Tool,
              cl::desc("The noise that it expects of a run (default: 0.15)"));
static Count MinRuns("increa-min-runs", cl::init(Paper.Rules.MinRuns), Tool,
                     cl::desc("Of a candidate in a generation (default: 1)"));
static Count MaxRuns("increa-max-runs", cl::init(Paper.Rules.MaxRuns), Tool,
                     cl::desc("Of a candidate in a generation (default: 5)"));
static Count Low("increa-population-low", cl::init(Paper.PopulationLow), Tool,
                 cl::desc("What it is pruned to (default: 2)"));
static Count High("increa-population-high", cl::init(Paper.PopulationHigh),
                  Tool, cl::desc("What it may grow to (default: 10)"));
static Count
    Attempts("increa-attempts", cl::init(Paper.MutationAttempts), Tool,
             cl::desc("Mutations in a generation, for each gene (default: 6)"));

static Count Population("gpea-population", cl::init(Paper.Population), Tool,
                        cl::desc("Candidates in a generation (default: 100)"));
static Count Tournament("gpea-tournament", cl::init(Paper.TournamentSize), Tool,
                        cl::desc("Rivals for each parent (default: 10)"));
static Count Generations("gpea-generations", cl::init(Paper.Generations), Tool,
                         cl::desc("At most (default: 100)"));
static Fraction
    MutationRate("gpea-mutation-rate", cl::init(Paper.MutationRate), Tool,
                 cl::desc("The share of children that mutate (default: 0.5)"));
static Fraction
    CrossoverRate("gpea-crossover-rate", cl::init(Paper.CrossoverRate), Tool,
                  cl::desc("The share with two parents (default: 1)"));

Error poset::addEvolutionOptions(TrainOptions &Options) {
  constexpr double Many = 100'000;
  Error Checks[] = {
      checkRange(TimeoutFactor, 1, Many), checkRange(Confidence, 0.5, 0.9999),
      checkRange(Deviation, 0, 1),        checkRange(MinRuns, 1, Many),
      checkRange(MaxRuns, MinRuns, Many), checkRange(Low, 1, Many),
      checkRange(High, Low + 1, Many),    checkRange(Attempts, 1, Many),
      checkRange(Population, 1, Many),    checkRange(Tournament, 1, Many),
      checkRange(Generations, 1, Many),   checkRange(MutationRate, 0, 1),
      checkRange(CrossoverRate, 0, 1)};
  Options.FreezeOrdering = FreezeOrdering;
  Options.TimeoutFactor = TimeoutFactor;
  Options.Evolution = {{Confidence, MinRuns, MaxRuns, Deviation},
                       Low,
                       High,
                       Attempts,
                       /*StopAtTarget=*/false,
                       Population,
                       Tournament,
                       Generations,
                       MutationRate,
                       CrossoverRate};
  return joinAll(Checks);
}

Error poset::checkEvolutionOptionsApply(TrainOptions &Options) {
  OptionList OfIncrea = {&Confidence, &Deviation, &MinRuns, &MaxRuns,
                         &Low,        &High,      &Attempts};
  // The other strategies run INCREA only if the program has choices.
  for (const cl::Option *Given :
       {findGiven(OfIncrea), findGiven({&TimeoutFactor})})
    if (Given && !Options.Evolve)
      Options.OptionForChoices = Given->ArgStr.str();
  bool IsGpea = Options.Evolve == runGpea;
  Error Checks[] = {
      refuseIdle(OfIncrea, IsGpea, "with --strategy=gpea"),
      refuseIdle(OfIncrea, Options.Thesis.has_value(),
                 "with the thesis's strategy"),
      refuseIdle({&TimeoutFactor},
                 Options.Thesis || isStatic(Options.Measuring.Goal),
                 "with a size objective or the thesis's strategy"),
      refuseIdle({&Population, &Tournament, &Generations, &MutationRate,
                  &CrossoverRate},
                 !IsGpea, "without --strategy=gpea")};
  return joinAll(Checks);
}
