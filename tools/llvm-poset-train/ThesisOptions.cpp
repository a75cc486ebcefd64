//===- ThesisOptions.cpp - Options for the method of the thesis -----------===//

#include "Commands.h"
#include "Poset/Table/Table.h"
#include "ProgramOptions.h"

using namespace llvm;
using namespace poset;

static const SharedBy ForLearning{
    {&cl::SubCommand::getTopLevel(), &fitCommand()}},
    ForMeasuring{{&cl::SubCommand::getTopLevel(), &swapCommand()}};
static const ThesisOptions Thesis;

static Text Passes("passes", Topic::Thesis, cl::value_desc("file"), ForLearning,
                   cl::sub(swapCommand()),
                   cl::desc("The names to order, one on each line"));
static cl::opt<unsigned>
    NumPasses("num-passes", Topic::Thesis, cl::value_desc("n"),
              cl::init(MaxSlots), ForMeasuring,
              cl::desc("Keep this many passes, the best alone (default: all, "
                       "or 10 for swap-pairs)"));
static cl::opt<unsigned>
    Repetitions("laps", Topic::Thesis, cl::value_desc("n"),
                cl::init(Thesis.Repetitions), ForMeasuring,
                cl::desc("Runs of each sample (default: 5)"));
static cl::opt<SamplerKind> Sampler(
    "sampler", Topic::Thesis,
    cl::desc("How the thesis's strategy draws samples"),
    OneOf{{clEnumValN(SamplerKind::UniformLength, "uniform-length",
                      "Every length is as likely (default)"),
           clEnumValN(SamplerKind::Uniform, "uniform", "Every element is")}});
static cl::opt<DomainKind> Elements(
    "domain", Topic::Thesis, ForLearning, cl::desc("The poset to learn on"),
    OneOf{{clEnumValN(DomainKind::PartialPermutations, "partial-permutations",
                      "Selection and ordering (default)"),
           clEnumValN(DomainKind::Subsets, "subsets", "Selection only"),
           clEnumValN(DomainKind::Permutations, "permutations",
                      "Ordering only")}});
static cl::opt<SearchKind> TermSearch(
    "search", Topic::Thesis, ForLearning,
    cl::desc("How to find terms and the minimiser"),
    OneOf{{clEnumValN(SearchKind::Exact, "exact", "Reverse search"),
           clEnumValN(SearchKind::Delta, "delta", "The same, within --delta"),
           clEnumValN(SearchKind::UCT, "uct",
                      "Monte Carlo (default for training)"),
           clEnumValN(SearchKind::Fast, "fast", "Our own (default for fit)")}});
static cl::opt<uint64_t> SearchBudget(
    "search-budget", Topic::Thesis, cl::value_desc("n"), cl::init(1),
    ForLearning,
    cl::desc("Iterations of each UCT (default: 100000), or elements of "
             "each reverse search (default: 10000000)"));
static cl::opt<double>
    Delta("delta", Topic::Thesis, cl::init(Thesis.Learning.Delta), ForLearning,
          cl::desc("What --search=delta may miss, in standard deviations of "
                   "the values (default: 0.005)"));
static cl::opt<double> Lambda("lambda", Topic::Thesis,
                              cl::init(Thesis.Learning.Lambda), ForLearning,
                              cl::desc("The Lasso's penalty (default: 0.001)"));
static cl::opt<bool>
    KendallTau("kendall-tau", Topic::Thesis, ForLearning,
               cl::desc("Test the order as the thesis does, which is slower"));

const std::string &poset::passListPath() { return Passes; }

std::optional<StringRef> poset::findThesisOption() {
  if (const cl::Option *Given =
          findGiven({&Passes, &NumPasses, &Repetitions, &Sampler, &Elements,
                     &TermSearch, &SearchBudget, &Delta, &Lambda, &KendallTau}))
    return Given->ArgStr;
  return std::nullopt;
}

Expected<ThesisOptions> poset::gatherThesisOptions(ThesisOptions Defaults,
                                                   uint64_t Seed) {
  Error Checks[] = {checkRange(NumPasses, 1, MaxSlots),
                    checkRange(Repetitions, 1, 1000),
                    checkRange(SearchBudget, 1, 1e18),
                    checkRange(Delta, 0, 100), checkRange(Lambda, 1e-6, 1)};
  if (Error E = joinAll(Checks))
    return E;
  auto Take = [](const auto &Option, auto &Into) {
    if (Option.getNumOccurrences())
      Into = Option.getValue();
  };
  ThesisOptions Options = std::move(Defaults);
  Take(NumPasses, Options.NumPasses);
  Take(Repetitions, Options.Repetitions);
  Take(Sampler, Options.Sampler);
  Take(Elements, Options.Domain);
  LearningOptions &Learning = Options.Learning;
  Take(TermSearch, Learning.Search);
  Take(SearchBudget, Learning.Budget);
  Take(Delta, Learning.Delta);
  Take(Lambda, Learning.Lambda);
  Take(KendallTau, Learning.KendallTau);
  Learning.Seed = Seed;
  if (Learning.Search == SearchKind::Fast &&
      (Learning.Budget || Lambda.getNumOccurrences() || KendallTau))
    return createStringError("--search-budget, --lambda and --kendall-tau need "
                             "--search=exact, delta or uct");
  if (Delta.getNumOccurrences() && Learning.Search != SearchKind::Delta)
    return createStringError("--delta needs --search=delta");
  if (!Passes.empty())
    if (Error E = readNames(Passes).moveInto(Options.Passes))
      return E;
  return Options;
}
