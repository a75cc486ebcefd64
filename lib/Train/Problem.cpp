//===- Problem.cpp - What a search is told of a program -------------------===//

#include "Poset/Build/Compiler.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Train/Baseline.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Triple.h"

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

/// Freezes the excluded functions, and all that could be inlined into them.
static void freeze(const FunctionTable &Functions,
                   ArrayRef<std::string> Excluded,
                   MutableArrayRef<FunctionStart> Starts) {
  auto IsFrozen = [&](unsigned Function) { return Starts[Function].IsFrozen; };
  for (bool Changed = !Excluded.empty(); std::exchange(Changed, false);)
    for (auto [F, Own] : zip(Functions, Starts))
      if (!Own.IsFrozen &&
          (is_contained(Excluded, F.Key.Symbol) || any_of(F.Callers, IsFrozen)))
        Own.IsFrozen = Changed = true;
}

std::vector<FunctionStart> poset::describeFunctions(const TunableProgram &Code,
                                                    const Artifact &Reference,
                                                    const Images &Built,
                                                    const Constraints &Keep) {
  StringSet<> Linked;
  StringMap<uint64_t> Room;
  for (const Image &Binary : Built) {
    for (const ImageSymbol &S : Binary.Symbols)
      Linked.insert(stemOf(S.Name));
    for (const auto &Own :
         findRoomInFrames(Binary, {Keep.MaxStack, Keep.MaxFrame}))
      Room[Own.first()] = Own.second;
  }
  std::vector<FunctionStart> Starts;
  for (auto [F, Bytes] : zip(Code.Functions, Reference.FunctionSizes)) {
    FunctionStart &Own = Starts.emplace_back(FunctionStart{Bytes});
    StringRef Name = stemOf(F.Key.Symbol);
    Own.IsCollected = Bytes && !Linked.empty() && !Linked.contains(Name);
    // Others on the same chain of calls may want the rest.
    if (auto It = Room.find(Name); It != Room.end())
      Own.FrameRoom = It->second / 2;
  }
  Starts.resize(Code.Functions.size());
  return Starts;
}

/// The parameters that would do nothing here, or that the user's link sets.
static Command findIdleParameters(const TunableProgram &Code,
                                  const HostOptions &Host) {
  Command Names;
  const Program &P = Code.Captured;
  // wasm-ld loads no plugin.
  bool IsWasm = Triple(P.triple()).isWasm();
  bool LinkTakesOptions =
      !IsWasm &&
      (!Code.borrowsBuild() || !(Host.isThin() || Code.Commands.IsPartlyTuned));
  // The linker follows a plan only if all its files carry the same. A fat
  // object's machine code must not wait for passes that it will never get.
  bool LinkTakesPlan = P.usesLTO() && !IsWasm && !Code.Commands.IsPartlyTuned &&
                       !P.hasFlag("-ffat-lto-objects") &&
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
    if (!Info.suits(Triple(P.triple())) || IsLost ||
        (Info.Means == Mechanism::LinkPasses && !LinkTakesPlan) ||
        !Info.suitsProfile(Host.Profile) ||
        (P.usesLTO() && any_of(P.Links.front().Line, Sets)))
      Names.push_back(Setting.Name);
  }
  return Names;
}

/// What is left of \p Earlier in this program and these options.
static Phase adapt(const Phase &Earlier, const Vocabulary &Vocab,
                   const SearchProblem &Problem) {
  Phase Old = carryOver(Earlier, Vocab, Problem.Vocab, Problem.Excluded);
  Phase New{Problem.hasFrozen() ? Problem.Vocab.reference() : Old.Module, {}};
  if (!Problem.ModuleOnly && !Problem.hasFrozen())
    for (const FunctionInfo &F : Problem.Functions)
      if (auto It = Old.Functions.find(F.Key); It != Old.Functions.end())
        New.Functions.insert(*It);
  return New;
}

bool poset::mayAddVersions(const TrainOptions &Options) {
  const std::optional<Model> &Old = Options.Search.Earlier;
  return (Options.Search.Explore ||
          (Old && Old->Outcome && Old->Outcome->VersionRatio > 0)) &&
         !isStatic(Options.Measuring.Goal) && !Options.Setup.Remote &&
         compat::hostFeatures().lookup("avx2");
}

bool poset::mayAddSaveRestore(const SearchOptions &Search) {
  const std::optional<Model> &Old = Search.Earlier;
  return Search.TriesSaveRestore ||
         (Old && Old->Kind == PipelineKind &&
          is_contained(leversWith(risk::Guarded, Old->Vocab, orderingsOf(*Old)),
                       SaveRestoreName));
}

static Command findExcluded(const TrainOptions &Options,
                            const TunableProgram &Code, const Baseline &Base,
                            const HostOptions &Host) {
  Command Excluded = Options.Keep.Passes;
  append_range(Excluded, findIdleParameters(Code, Host));
  if (size_t Index = firstWith(Mechanism::SecondVersion, Code.Vocab);
      Index != Code.Vocab.Parameters.size() && !mayAddVersions(Options))
    Excluded.push_back(Code.Vocab.Parameters[Index].Name);
  if (!mayAddSaveRestore(Options.Search))
    Excluded.push_back(SaveRestoreName.str());
  // A stored evolution replays only under the levers that it began with. A
  // corpus is only measured, so any lever may be tried on it.
  bool IsChecked = Options.Search.Evolve ? !Options.Work.Workloads.empty()
                                         : Base.Runs->comparesOutput() ||
                                               Options.Search.isForOtherCode();
  append_range(Excluded,
               leversWith(risk::Retired |
                              (IsChecked ? 0 : risk::NeedsWorkload) |
                              (Options.Keep.ConstantTime ? risk::Branches : 0),
                          Code.Vocab));
  return Excluded;
}

SearchProblem poset::describeProblem(const TrainOptions &Options,
                                     const TunableProgram &Code,
                                     const Baseline &Base) {
  SearchProblem Problem{Code.Captured.Level, Code.Captured.triple().str(),
                        Code.Vocab, Code.Functions, Base.Starts};
  freeze(Code.Functions, Options.Keep.Functions, Problem.Starts);
  Problem.IsSize = isStatic(Options.Measuring.Goal);
  Problem.IsTime = isTimed(Options.Measuring.Goal);
  Problem.Noisy = Base.Runs->isNoisy();
  const Artifact &Built = Base.Reference.Built;
  Problem.ImageBytes = Built.Size;
  if (Problem.IsSize)
    Problem.OwnShare = double(Built.OwnBytes) / double(Built.Size);
  Problem.MaxFrame = Options.Keep.MaxFrame;

  HostOptions Host = hostOf(Code.Captured.Units.front());
  Problem.Excluded = findExcluded(Options, Code, Base, Host);
  Problem.Span = Host.span(Code.Vocab);
  // The linker runs the slots that a compile leaves out.
  if (size_t AtLink = firstWith(Mechanism::LinkPasses, Code.Vocab);
      AtLink == Code.Vocab.Parameters.size() ||
      !is_contained(Problem.Excluded, Code.Vocab.Parameters[AtLink].Name))
    Problem.Span.second = Code.Vocab.Slots.size();
  Problem.ModuleOnly = Options.Search.ModuleOnly;

  Problem.UsePrior =
      Options.Search.UsePrior && !Options.Search.isForOtherCode();
  const std::optional<Model> &Old = Options.Search.Earlier;
  if (Old)
    Problem.Learnt = carryOver(Old->Learnt, Old->Vocab, Code.Vocab);
  if (Base.StoredBest)
    Problem.Earlier = adapt(Base.StoredBest->Compile, Code.Vocab, Problem);
  else if (Old)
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
  Evaluation.WantedStack = Code.WantedStack;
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
