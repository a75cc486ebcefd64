//===- Problem.cpp - What a search is told of a program -------------------===//

#include "Poset/Build/Compiler.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Train/Baseline.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

/// The excluded functions, and all that could be inlined into them.
static std::vector<bool> findFrozen(const FunctionTable &Functions,
                                    ArrayRef<std::string> Excluded) {
  std::vector<bool> Frozen(Functions.size());
  for (bool Changed = !Excluded.empty(); std::exchange(Changed, false);)
    for (auto [Index, F] : enumerate(Functions))
      if (!Frozen[Index] &&
          (is_contained(Excluded, F.Key.Symbol) ||
           any_of(F.Callers, [&](unsigned Caller) { return Frozen[Caller]; })))
        Frozen[Index] = Changed = true;
  return Frozen;
}

/// The parameters that would do nothing here, or that the user's link sets.
static Command findIdleParameters(const TunableProgram &Code,
                                  const HostOptions &Host) {
  Command Names;
  const Program &P = Code.Captured;
  bool LinkTakesOptions =
      !Code.borrowsBuild() || !(Host.isThin() || Code.Commands.IsPartlyTuned);
  // The linker follows a plan only if all its files carry the same.
  bool LinkTakesPlan = P.usesLTO() && !Code.Commands.IsPartlyTuned &&
                       all_of(P.Units, [&](const Unit &U) {
                         return levelOf(U.Frontend) == P.Level;
                       });
  for (const Parameter &Setting : Code.Vocab.Parameters) {
    auto Sets = [&](StringRef Word) {
      // As in --plugin-opt=-NAME=1 and -mllvm -NAME.
      return Word.starts_with("-") &&
             any_of(split(Word, '='), [&](StringRef Part) {
               return Part.starts_with("-") && Part.ltrim('-') == Setting.Name;
             });
    };
    const ParameterInfo &Info = infoOf(Setting);
    // Otherwise the linker takes only options, and under ThinLTO it runs the
    // late passes too. Its threads share their options, plan or no plan.
    bool IsLost = P.usesLTO() && Info.isLate() &&
                  !(LinkTakesPlan && !(Info.isOption() && Host.isThin())) &&
                  (!Info.worksUnderLTO() ||
                   (Info.isOption() ? !LinkTakesOptions : Host.isThin()));
    // A profile's passes inline some calls before the plan counts them.
    if (!Info.suits(Triple(P.triple())) || IsLost ||
        (Info.Means == Mechanism::LinkPasses && !LinkTakesPlan) ||
        (Info.Means == Mechanism::CallInlining && Host.Profile) ||
        (Info.Means == Mechanism::LateProfile && !Host.Profile) ||
        (P.usesLTO() && any_of(P.Links.front().Line, Sets)))
      Names.push_back(Setting.Name);
  }
  return Names;
}

/// What is left of \p Earlier in this program and these options.
static Phase adapt(const Phase &Earlier, const Vocabulary &Vocab,
                   const SearchProblem &Problem) {
  Phase Old = carryOver(Earlier, Vocab, Problem.Vocab, Problem.Excluded);
  Phase New{Problem.Frozen.empty() ? Old.Module : Problem.Vocab.reference(),
            {}};
  if (!Problem.ModuleOnly && Problem.Frozen.empty())
    for (const FunctionInfo &F : Problem.Functions)
      if (auto It = Old.Functions.find(F.Key); It != Old.Functions.end())
        New.Functions.insert(*It);
  return New;
}

SearchProblem poset::describeProblem(const TrainOptions &Options,
                                     const TunableProgram &Code,
                                     const Baseline &Base) {
  SearchProblem Problem;
  Problem.Level = Code.Captured.Level;
  Problem.Target = Code.Captured.triple().str();
  Problem.Vocab = Code.Vocab;
  Problem.Functions = Code.Functions;
  Problem.BaselineSizes = Base.Reference.Built.FunctionSizes;

  Problem.CostsByFunction = isStatic(Options.Measuring.Goal);
  if (Problem.CostsByFunction)
    Problem.OwnShare = static_cast<double>(Base.Reference.Built.OwnBytes) /
                       static_cast<double>(Base.Reference.Built.Size);
  Problem.Noisy = Base.Runs->isNoisy();
  Problem.Timed = isTimed(Options.Measuring.Goal);
  HostOptions Host = hostOf(Code.Captured.Units.front());

  Problem.Excluded = Options.Keep.Passes;
  append_range(Problem.Excluded, findIdleParameters(Code, Host));
  Problem.Span = Host.span(Problem.Vocab);
  if (!is_contained(Problem.Excluded, "link-passes"))
    Problem.Span.second = Problem.Vocab.Slots.size();
  unsigned Risks = risk::Retired;
  // A stored evolution replays only under the levers that it began with.
  if (Options.Search.Evolve ? Options.Work.Workloads.empty()
                            : !Base.Runs->comparesOutput())
    Risks |= risk::NeedsWorkload;
  if (Options.Keep.ConstantTime)
    Risks |= risk::Branches;
  append_range(Problem.Excluded, leversWith(Risks, Problem.Vocab));
  if (!Options.Keep.Functions.empty())
    Problem.Frozen = findFrozen(Code.Functions, Options.Keep.Functions);
  Problem.ModuleOnly = Options.Search.ModuleOnly;
  Problem.UsePrior = Options.Search.UsePrior;
  Problem.IsLarge = Code.isLarge();
  // The verdict cannot check all that the search does.
  Problem.TakesUntried =
      (Problem.IsLarge || Options.Search.StrategyName == "rules") &&
      !Options.Keep.needWholeBuilds() &&
      Options.Measuring.Goal == Objective::Size;
  if (Base.StoredBest)
    Problem.Earlier = adapt(Base.StoredBest->Compile, Problem.Vocab, Problem);
  else if (const std::optional<Model> &Old = Options.Search.Earlier)
    Problem.Earlier = adapt(orderingsOf(*Old), Old->Vocab, Problem);
  return Problem;
}

EvaluatorOptions poset::constrainedBy(const TrainOptions &Options,
                                      const TunableProgram &Code,
                                      const BuildResult &Against) {
  const Constraints &Keep = Options.Keep;
  EvaluatorOptions Evaluation{Options.Measuring.Goal, Against};
  // On machines of unknown speed, only a real hang may make the clock matter.
  if (!Options.Setup.Remote.Launcher.empty())
    Evaluation.BuildSeconds = 20 + 3 * Against.Seconds;
  Evaluation.Constrained = true;
  Evaluation.Regions = Code.Regions;
  Evaluation.MaxStack = Keep.MaxStack;
  Evaluation.MaxSize = static_cast<uint64_t>(
      Keep.MaxSize *
      (Keep.SizeIsRelative ? double(Against.Built.OwnBytes) : 1));
  return Evaluation;
}

EvaluatorOptions poset::fixedRuns(Objective Goal, const BuildResult &Against,
                                  unsigned Repetitions, const Budget &Time) {
  EvaluatorOptions Evaluation{Goal, Against, Time.generousBuildSeconds()};
  Evaluation.Repetitions = Repetitions;
  Evaluation.BaselineIsTuned = Repetitions && !isStatic(Goal);
  return Evaluation;
}

std::unique_ptr<TrialQueue> poset::createQueue(Evaluator &Measurer,
                                               Toolchain &Tools,
                                               const InProcessBuilder *Maker) {
  if (Cluster *Remote = Tools.client().cluster(); Remote && Maker)
    return createClusterQueue(Measurer, *Maker, *Remote);
  return std::make_unique<TrialQueue>(Measurer);
}
