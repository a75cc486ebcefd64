//===- Tries.cpp - Search for size in the compiler ------------------------===//
//
// This is the trainer's search, with a fork of the host in place of a worker.
// It builds the host's own object first, then the parts of each try, and last
// the whole of their combination. Nothing depends on the clock, on paths or on
// debug information.
//
//===----------------------------------------------------------------------===//

#include "Poset/Tries/Tries.h"
#include "Poset/Image/Compare.h"
#include "Poset/Model/Describe.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/PlainForms.h"
#include "Poset/Search/Strategy.h"
#include "TryBuilder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace poset;

namespace {
class TrySearch {
public:
  /// Has the module's functions carry their keys.
  TrySearch(const Rehearsal &Stage, unsigned Count, bool HostEmitsCode,
            const ResolvedPlan &Given);

  const ResolvedPlan &start() const { return Start; }
  /// The plan to follow.
  Expected<ResolvedPlan> run();

private:
  bool keepsLinkersPasses() const {
    return Stage.Host.isLink() &&
           valueOf(Mechanism::LinkPasses, Start.Vocab, Home.Module) == "stock";
  }
  ResolvedPlan planWith(Phase Orderings) const;
  bool mayTry(const ParameterInfo &Info) const;
  SearchProblem describeProblem() const;
  std::vector<Harm> findHarms(const WholeObject &Built) const;
  bool isSmaller(const WholeObject &Built) const;
  Trial buildParts(Plan Candidate);
  /// Makes \p Candidate the winner if it beats the last one.
  Trial buildWhole(Plan Candidate);
  void tryInPlaceOfLinkersPasses();
  void explain() const;

  const Rehearsal &Stage;
  unsigned Count;
  bool HostEmitsCode;
  FunctionIndex Table;
  SourceFacts Source;
  TryBuilder Builder;

  /// What the host would do without tries, and where the search begins.
  ResolvedPlan Start;
  Phase Home;
  WholeObject Baseline;
  std::optional<std::pair<Phase, WholeObject>> Winner;
};
} // namespace

TrySearch::TrySearch(const Rehearsal &Stage, unsigned Count, bool HostEmitsCode,
                     const ResolvedPlan &Given)
    : Stage(Stage), Count(Count), HostEmitsCode(HostEmitsCode),
      Builder(Stage, Table, Source, HostEmitsCode),
      Start(stockPlan(Given.Level)) {
  Module &M = Stage.M;
  Table.add(M, /*File=*/"", /*InlinesAcrossUnits=*/false);
  Table.connectCalls();
  Source.add(M);
  Phase Own{Given.Orderings.Module, {}};
  bool IsAllNew = !Stage.Host.isLink();
  for (const FunctionInfo &Info : Table.functions()) {
    const Function &F = *M.getFunction(Info.Key.Symbol);
    IsAllNew &= isOpenToTries(F);
    // At a link, passes may have hidden the idioms that show this.
    if (holdsOf(F) & hold::ConstantTime)
      Source.ConstantTime.insert(stemOf(F.getName()));
    if (const Point &X = Given.overrideFor(F); X != Own.Module)
      Own.Functions[Info.Key] = X;
  }
  Table.carryKeys(M, 0);
  // A model has measured nothing of a file that is all new.
  if (!IsAllNew)
    Start.Orderings = carryOver(Own, Given.Vocab, Start.Vocab);
  Start.Roles = Given.Roles;
  Start.Learnt = Given.Learnt;
  Home = Start.Orderings;
  // The compiler has decided those calls, and tries number calls anew.
  if (Stage.Host.isLink())
    for (Point &X : make_second_range(Home.Functions))
      for (auto [P, Value] : zip(Start.Vocab.Parameters, X.Values))
        if (infoOf(P).Means == Mechanism::CallInlining)
          Value = 0;
}

ResolvedPlan TrySearch::planWith(Phase Orderings) const {
  ResolvedPlan R = Start;
  R.Orderings = std::move(Orderings);
  R.Tries = Count;
  return R;
}

bool TrySearch::mayTry(const ParameterInfo &Info) const {
  using StageKind = ParameterInfo::StageKind;
  // A frame pointer, and a call of a new library routine, are for the user to
  // choose.
  if (!Info.suits(Stage.TM->getTargetTriple()) ||
      Info.Means == Mechanism::FramePointer ||
      Info.Means == Mechanism::SaveRestore ||
      Info.Means == Mechanism::LinkPasses)
    return false;
  if (!Info.suitsProfile(Stage.Host.Profile))
    return false;
  if (Info.Stage == StageKind::CodeGen)
    return HostEmitsCode ||
           !(Info.isOption() || Info.Means == Mechanism::SkipPass);
  return !keepsLinkersPasses() ||
         Info.Site == ParameterInfo::SiteKind::Function ||
         Info.Means == Mechanism::LateSizeAttribute;
}

SearchProblem TrySearch::describeProblem() const {
  SearchProblem Problem{levelName(Start.Level),
                        Stage.TM->getTargetTriple().str(), Start.Vocab,
                        Table.functions()};
  StringMap<uint64_t> Room = findRoomInFrames(Baseline.Described, {});
  for (const FunctionInfo &F : Problem.Functions) {
    FunctionStart &Own = Problem.Starts.emplace_back(
        FunctionStart{Baseline.Summary.FunctionBytes.lookup(F.Key.Symbol)});
    Own.IsSettled = !isOpenToTries(*Stage.M.getFunction(F.Key.Symbol));
    if (Baseline.Described.IsBareMetal)
      Own.FrameRoom = 0;
    else if (auto It = Room.find(stemOf(F.Key.Symbol)); It != Room.end())
      Own.FrameRoom = It->second;
  }
  Problem.IsSize = Problem.UsePrior = true;
  Problem.ImageBytes = std::max<uint64_t>(Baseline.Summary.LoadedBytes, 1);
  Problem.Excluded =
      leversWith(risk::Retired | risk::NeedsWorkload, Start.Vocab);
  for (const Parameter &P : Start.Vocab.Parameters)
    if (!mayTry(infoOf(P)))
      Problem.Excluded.push_back(P.Name);
  Problem.Span = Stage.Host.span(Start.Vocab);
  if (keepsLinkersPasses())
    Problem.Span = {0, 0};
  if (Start.Learnt)
    Problem.Learnt = *Start.Learnt;
  Problem.Earlier = Home;

  Schedule &Spending = Problem.Spending;
  Spending.ModuleShare = 0;
  Spending.TrialsPerCheck = 0;
  Spending.UndoFrom = 1;
  // The later tries share one early half.
  Spending.EarlyUntil = 0.5;
  return Problem;
}

std::vector<Harm> TrySearch::findHarms(const WholeObject &Built) const {
  Yardstick Against{{Baseline.Described}};
  Against.Allowed.IsFragment = true;
  std::vector<Harm> Harms = compareImages(Against, {Built.Described}, Source);
  for (const std::string &Name : Built.Summary.Imports) {
    if (is_contained(Baseline.Summary.Imports, Name))
      continue;
    Harm &Own = Harms.emplace_back(Harm{"it needs '" + Name + "'"});
    for (const ImageSymbol &F : Built.Described.Symbols)
      if (F.Code &&
          any_of(concat<const ImageCall>(F.Code->Calls, F.Code->Mentions),
                 [&](const ImageCall &Use) { return Use.Name == Name; }))
        Own.Functions.push_back(F.Name);
  }
  // With -Werror, that would fail the build.
  if (Built.NumWarnings > Baseline.NumWarnings)
    Harms.push_back({"it has a new warning"});
  return Harms;
}

static uint64_t bytesOnceLinked(const ObjectSummary &Summary) {
  uint64_t Bytes = Summary.LoadedBytes;
  for (const auto &Saved : Summary.BytesSavedByLink)
    Bytes -= Saved.second;
  return Bytes;
}

bool TrySearch::isSmaller(const WholeObject &Built) const {
  const ObjectSummary &Best = (Winner ? Winner->second : Baseline).Summary;
  return Built.Summary.LoadedBytes < Best.LoadedBytes &&
         bytesOnceLinked(Built.Summary) <= bytesOnceLinked(Best);
}

Trial TrySearch::buildParts(Plan Candidate) {
  Trial T{std::move(Candidate), {}};
  T.Result.Built.IsEstimate = true;
  if (errorToBool(Builder.buildParts(planWith(T.Candidate.Compile))
                      .moveInto(T.Result.Built.Parts)))
    T.Result.Status = Fault::Failed;
  return T;
}

Trial TrySearch::buildWhole(Plan Candidate) {
  Trial T{std::move(Candidate), {}};
  std::optional<WholeObject> Built =
      expectedToOptional(Builder.buildWhole(planWith(T.Candidate.Compile)));
  if (Built)
    T.Result.Built.Harms = findHarms(*Built);
  if (!Built || !T.Result.Built.Harms.empty())
    T.Result.Status = Fault::Failed;
  else if (isSmaller(*Built))
    Winner = {T.Candidate.Compile, std::move(*Built)};
  return T;
}

/// The linker's own passes leave a plan little to decide.
void TrySearch::tryInPlaceOfLinkersPasses() {
  Phase Opening = Home;
  Atom Instead = *settingOf(Mechanism::LinkPasses, "instead", Start.Vocab);
  setAtom(Instead, true, Opening.Module);
  buildWhole({Opening});
  if (Winner)
    Home = Winner->first;
}

static StringMap<uint64_t> symbolSizes(const WholeObject &Built) {
  StringMap<uint64_t> Sizes;
  for (const ImageSymbol &Own : Built.Described.Symbols)
    Sizes[Own.Name] = Own.Size;
  return Sizes;
}

/// Tells a user who asks with -Rpass=poset what has become of each function.
void TrySearch::explain() const {
  LLVMContext &Context = Stage.M.getContext();
  if (!Context.getLLVMRemarkStreamer() &&
      !Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled(RemarkPass))
    return;
  using Argument = DiagnosticInfoOptimizationBase::Argument;
  StringMap<uint64_t> Old = symbolSizes(Baseline),
                      New = symbolSizes(Winner ? Winner->second : Baseline);
  for (const FunctionInfo &Info : Table.functions()) {
    const Function *F = Stage.M.getFunction(Info.Key.Symbol);
    uint64_t Before = Old.lookup(F->getName()),
             After = New.lookup(F->getName());
    std::vector<std::string> Edits;
    if (Winner)
      for (const PointEdit &Edit : listEdits(Start.Orderings.pointFor(Info.Key),
                                             Winner->first.pointFor(Info.Key)))
        Edits.push_back(describe(Start.Vocab, Edit));
    if (!Before && !After && Edits.empty())
      continue;
    OptimizationRemark Remark(RemarkPass, "Tried", F);
    Remark << "'" << Argument("Function", F)
           << "': " << Argument("Before", Before) << " -> "
           << Argument("After", After) << " bytes";
    if (!Edits.empty())
      Remark << ", with: " << Argument("Edits", join(Edits, "; "));
    Context.diagnose(Remark);
  }
}

Expected<ResolvedPlan> TrySearch::run() {
  if (Error E = Builder.buildWhole(Start).moveInto(Baseline))
    return E;
  if (keepsLinkersPasses())
    tryInPlaceOfLinkersPasses();
  SearchProblem Problem = describeProblem();
  std::unique_ptr<Strategy> Search = strategies().front().Create(Problem);
  Trial Opening =
      buildParts(candidate(Home, Origin::Combination, Extent::Both));
  Opening.Result.Built.IsEstimate = false;
  if (Opening.Result.succeeded() && !Opening.Result.Built.Parts.empty()) {
    Search->learn(Opening);
    Random Rng(/*Seed=*/0);
    for (unsigned Try = 0; Try != Count; ++Try) {
      Phase Guess = Try ? Home : guessForEachFunction(Problem, Home);
      if (Guess != Home)
        Search->learn(buildParts(
            candidate(std::move(Guess), Origin::Functions, Extent::Parts)));
      else
        for (Plan &Candidate : Search->propose(1, double(Try) / Count, Rng))
          Search->learn(buildParts(std::move(Candidate)));
    }
    // After a harm, the search takes back the edits that are to blame.
    constexpr unsigned MaxCombinations = 5;
    for (unsigned I = 0; I != MaxCombinations; ++I)
      if (std::optional<Plan> Combination = Search->untriedBest())
        Search->learn(buildWhole(std::move(*Combination)));
  }
  explain();
  ResolvedPlan Result = Winner ? planWith(Winner->first) : Start;
  Builder.shareStockInlining(Result);
  return Result;
}

Error poset::improveByTries(const Rehearsal &Stage, unsigned Count,
                            bool HostEmitsCode, ResolvedPlan &Own) {
  if (none_of(Stage.M, isOpenToTries))
    return Error::success();
  if (!Stage.TM)
    return createStringError("the module names no target");
  if (const Triple &Target = Stage.TM->getTargetTriple();
      !Target.isOSBinFormatELF() && !Target.isWasm())
    return createStringError(
        "only ELF and WebAssembly objects can be measured");
  TrySearch Search(Stage, Count, HostEmitsCode, Own);
  // The functions now carry new keys, so the old plan no longer fits.
  Own = Search.start();
  return Search.run().moveInto(Own);
}
