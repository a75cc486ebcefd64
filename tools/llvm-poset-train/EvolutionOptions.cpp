//===- EvolutionOptions.cpp - Options for INCREA and GPEA -----------------===//

#include "Commands.h"
#include "ProgramOptions.h"

using namespace llvm;
using namespace poset;

using Count = cl::opt<unsigned>;
using Fraction = cl::opt<double>;

static constexpr EvolutionOptions Paper;

static cl::opt<bool>
    FreezeOrdering("freeze-ordering", Topic::Search,
                   cl::desc("Tune only the program's own choices"));
static cl::opt<double>
    TimeoutFactor("timeout-factor", Topic::Evolution, cl::init(3),
                  cl::desc("An evolving candidate may take this many times as "
                           "long as the best (default: 3)"));

static Fraction Confidence("increa-confidence", Topic::Evolution,
                           cl::init(Paper.Rules.Confidence),
                           cl::desc("The confidence of the test that compares "
                                    "two candidates (default: 0.7)"));
static Fraction Deviation(
    "increa-deviation", Topic::Evolution, cl::init(Paper.Rules.PriorDeviation),
    cl::desc("The noise expected of a run, as a fraction (default: 0.15)"));
static Count MinRuns(
    "increa-min-runs", Topic::Evolution, cl::init(Paper.Rules.MinRuns),
    cl::desc("The fewest runs of a candidate in a generation (default: 1)"));
static Count MaxRuns(
    "increa-max-runs", Topic::Evolution, cl::init(Paper.Rules.MaxRuns),
    cl::desc("The most runs of a candidate in a generation (default: 5)"));
static Count
    Low("increa-population-low", Topic::Evolution,
        cl::init(Paper.PopulationLow),
        cl::desc("The size that the population is pruned to (default: 2)"));
static Count
    High("increa-population-high", Topic::Evolution,
         cl::init(Paper.PopulationHigh),
         cl::desc("The size that the population may grow to (default: 10)"));
static Count
    Attempts("increa-attempts", Topic::Evolution,
             cl::init(Paper.MutationAttempts),
             cl::desc("Mutations in a generation, for each gene (default: 6)"));

static Count Population("gpea-population", Topic::Evolution,
                        cl::init(Paper.Population),
                        cl::desc("Candidates in a generation (default: 100)"));
static Count Tournament("gpea-tournament", Topic::Evolution,
                        cl::init(Paper.TournamentSize),
                        cl::desc("Rivals for each parent (default: 10)"));
static Count Generations("gpea-generations", Topic::Evolution,
                         cl::init(Paper.Generations),
                         cl::desc("The most generations (default: 100)"));
static Fraction
    MutationRate("gpea-mutation-rate", Topic::Evolution,
                 cl::init(Paper.MutationRate),
                 cl::desc("The share of children that mutate (default: 0.5)"));
static Fraction CrossoverRate(
    "gpea-crossover-rate", Topic::Evolution, cl::init(Paper.CrossoverRate),
    cl::desc("The share of children with two parents (default: 1)"));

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
  Options.Search.FreezeOrdering = FreezeOrdering;
  Options.Search.TimeoutFactor = TimeoutFactor;
  Options.Search.Evolution = {{Confidence, MinRuns, MaxRuns, Deviation},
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

void poset::warnOfIdleEvolutionOptions(TrainOptions &Options) {
  OptionList OfIncrea = {&Confidence, &Deviation, &MinRuns, &MaxRuns,
                         &Low,        &High,      &Attempts};
  // The other strategies run INCREA only if the program has choices.
  for (const cl::Option *Given :
       {findGiven(OfIncrea), findGiven({&TimeoutFactor})})
    if (Given && !Options.Search.Evolve)
      Options.Search.OptionForChoices = Given->ArgStr.str();
  bool IsGpea = Options.Search.Evolve == runGpea;
  warnIfIdle(OfIncrea, IsGpea, "with --strategy=gpea");
  warnIfIdle(OfIncrea, Options.Search.Thesis.has_value(),
             "with the thesis's strategy");
  warnIfIdle({&TimeoutFactor},
             Options.Search.Thesis || isStatic(Options.Measuring.Goal),
             "with a size objective or the thesis's strategy");
  warnIfIdle(
      {&Population, &Tournament, &Generations, &MutationRate, &CrossoverRate},
      !IsGpea, "without --strategy=gpea");
}
