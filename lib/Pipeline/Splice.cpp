//===- Splice.cpp - Replace the stock passes ------------------------------===//

#include "Poset/Pipeline/Splice.h"
#include "ApplyRules.h"
#include "Builder.h"
#include "LinkPlan.h"
#include "PassList.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ChoiceCalls.h"
#include "Poset/Pipeline/GlobalOptions.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Support/Files.h"
#include "StockInlining.h"
#include "llvm/ADT/StringExtras.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {
/// The stock passes that stay at the head, after what must come first of all:
/// nothing may have inlined the program's choices, or changed what the check
/// for drift sees.
struct HeadPass : PassInfoMixin<HeadPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    if (Told.OnStart)
      Told.OnStart(M);
    *Chosen = {};
    if (R->covers(M))
      markHolds(M, R->Roles);
    if ((!R->Rules.empty() || R->Tries) && !R->Sources.empty() && R->covers(M))
      Chosen->Unseen = findUnseen(M, R->Sources);
    if (R->Tries && R->covers(M))
      for (Function &F : M)
        if (!F.isDeclaration() &&
            (!Chosen->Unseen || Chosen->Unseen->contains(F.getName())))
          openToTries(F);
    if (!R->Choices.empty() && R->covers(M)) {
      std::string Misfits = toString(foldChoices(M, R->Choices));
      if (!Misfits.empty() && Told.Warn)
        Told.Warn(M, Misfits + "; keeping the default");
      AM.invalidate(M, PreservedAnalyses::none());
    }
    return Stock.run(M, AM);
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> Map) {
    Stock.printPipeline(OS, Map);
  }
  static bool isRequired() { return true; }

  std::shared_ptr<const ResolvedPlan> R;
  Hooks Told;
  ModulePassManager Stock;
  std::shared_ptr<RuleChoices> Chosen;
};

/// Stands in for the stock passes, and keeps them for files that the plan
/// does not cover. A plan's global options must reach neither those files nor
/// the passes that come before, and some are read when a pass is made, so its
/// passes are made only when they are due.
struct TunedPass : PassInfoMixin<TunedPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    if (!R->covers(M))
      return Stock.run(M, AM);
    if (Error E = tune(M, AM))
      M.getContext().emitError("llvm-poset: " + toString(std::move(E)));
    return PreservedAnalyses::none();
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> Map) {
    auto Own = std::make_shared<const ResolvedPlan>(
        cantFail(R->forFile(Level, [](StringRef) { return false; })));
    if (auto Tuned = expectedToOptional(buildPasses(*PB, Own, Host, nullptr)))
      Tuned->printPipeline(OS, Map);
  }
  static bool isRequired() { return true; }

  Expected<ResolvedPlan> planFor(const Module &M) const;
  Error tune(Module &M, ModuleAnalysisManager &AM) const;
  Error follow(ResolvedPlan Own, Module &M, ModuleAnalysisManager &AM) const;
  Error rehearse(ResolvedPlan Own, Module &M, ModuleAnalysisManager &AM) const;

  PassBuilder *PB;
  std::shared_ptr<const ResolvedPlan> R;
  OptimizationLevel Level;
  HostOptions Host;
  ModulePassManager Stock;
  std::shared_ptr<RuleChoices> Chosen;
  Hooks Told;
  /// Other plugins' passes, which come next.
  std::vector<PassList::Pass *> Following = {};
};
} // namespace

/// While this is set, a stock pipeline is built only for what follows our place
/// in it. A VisitPass marks that place.
static thread_local bool BuildsTail = false;

Expected<ResolvedPlan> TunedPass::planFor(const Module &M) const {
  // Tries begin where nothing can be lost.
  if (R->Tries && !R->Builtin.empty()) {
    ResolvedPlan Own = stockPlan(Level);
    if (Host.Phase == ThinOrFullLTOPhase::FullLTOPreLink)
      setAtom(*settingOf(Mechanism::LinkPasses, "stock", Own.Vocab), true,
              Own.Orderings.Module);
    return Own;
  }
  std::optional<ResolvedPlan> ForTarget;
  if (auto Form = builtinFor(R->Builtin, compat::tripleOf(M).str());
      Form && *Form != R->Builtin)
    if (Error E = readResolvedPlan(*Form).moveInto(ForTarget))
      return E;
  return (ForTarget ? *ForTarget : *R).forFile(Level, [&](StringRef Symbol) {
    const Function *F = M.getFunction(Symbol);
    return F && !F->isDeclaration();
  });
}

Error TunedPass::follow(ResolvedPlan Own, Module &M,
                        ModuleAnalysisManager &AM) const {
  std::optional<LinkPlan> ForLinker;
  if (Host.isPreLink()) {
    // The facts are of code that the linker will inline again.
    Own.Rules.clear();
    ForLinker = splitForLTO(Own, Host);
  }
  if (Own.isStock() && !ForLinker && Own.Runs == Half::Both && !Own.AtMidpoint)
    clearHolds(M);
  pinInlining(M, Own, Host, AM);
  if (Error E = setGlobalOptions(Own.optionsFor(M)))
    return E;
  Expected<ModulePassManager> Tuned = buildPasses(
      *PB, std::make_shared<const ResolvedPlan>(std::move(Own)), Host, &M);
  if (!Tuned)
    return Tuned.takeError();
  Tuned->run(M, AM);
  if (Host.Phase == ThinOrFullLTOPhase::FullLTOPreLink && R->OnlySources)
    attachLinkOptions(M, R->LinkOptions);
  if (ForLinker) {
    ForLinker->OnlySources = R->OnlySources;
    ForLinker->Tries = Host.isThin() ? 0 : R->Tries;
    attachLinkPlan(M, *ForLinker);
  }
  return Error::success();
}

Error TunedPass::rehearse(ResolvedPlan Own, Module &M,
                          ModuleAnalysisManager &AM) const {
  bool StopsEarly = Own.Runs == Half::Early;
  if (Error E = follow(std::move(Own), M, AM); E || StopsEarly)
    return E;
  clearTries(M);
  AM.invalidate(M, PreservedAnalyses::none());
  for (PassList::Pass *Pass : Following)
    AM.invalidate(M, Pass->run(M, AM));

  BuildsTail = true;
  ModulePassManager Tail = PB->buildPerModuleDefaultPipeline(Level);
  auto &Passes = PassList::of(Tail);
  Passes.erase(Passes.begin(), std::next(find_if(Passes, [](const auto &Pass) {
                 return Pass->name() == VisitPass::name();
               })));
  Tail.run(M, AM);
  return Error::success();
}

Error TunedPass::tune(Module &M, ModuleAnalysisManager &AM) const {
  Expected<ResolvedPlan> Own = planFor(M);
  if (!Own)
    return Own.takeError();
  Own->Chosen = Chosen;
  bool TriesHere = R->Tries && !Host.isPreLink();
  if (TriesHere)
    Told.Improve({M, AM, Host, compat::machineOf(*PB),
                  [&](ResolvedPlan Candidate) {
                    return rehearse(std::move(Candidate), M, AM);
                  }},
                 R->Tries, *Own);
  else if (R->Tries && Host.isThin())
    Told.Warn(M, "tries cannot work under ThinLTO; use -flto=full");
  else if (R->Tries && !Own->reachesLinker())
    Told.Warn(M, "under LTO, tries need a model that was trained with LTO");
  if (Error E = follow(std::move(*Own), M, AM))
    return E;
  if (TriesHere)
    clearTries(M);
  return Error::success();
}

static std::string canonicalText(ArrayRef<std::string> Passes) {
  std::string Text = join(Passes, ",");
  for (auto [Long, Short] : compat::Synonyms)
    Text = replaceAll(Text, Long, Short);
  return Text;
}

static HostOptions readHostOptions(const StockPipeline &Stock, StringRef Text) {
  HostOptions Host;
  Host.Matrix = Text.contains("LowerMatrixIntrinsicsPass");
  Host.Profile =
      Text.contains("PGOInstrumentationUse")    ? HostOptions::UseCounts
      : Text.contains("PGOInstrumentationGen,") ? HostOptions::Generate
      : Text.contains("SampleProfileLoader")    ? HostOptions::UseSamples
                                                : HostOptions::NoProfile;
  std::string LinkText;
  if (Stock.Top == &Stock.Late) {
    Host.Phase = ThinOrFullLTOPhase::ThinLTOPreLink;
    // The flags show only in the vectorisers, which this pipeline lacks.
    ModulePassManager Link =
        Stock.PB.buildLTODefaultPipeline(Stock.Level, nullptr);
    Text = LinkText = join(printPasses(Link), ",");
  } else if (!Text.contains("EliminateAvailableExternallyPass")) {
    Host.Phase = ThinOrFullLTOPhase::FullLTOPreLink;
  }
  Host.Unroll = Text.contains("<no-interleave-forced-only;");
  Host.Vectorize = Text.contains(";no-vectorize-forced-only;");
  Host.SLP = Text.contains("SLPVectorizerPass");
  return Host;
}

/// The first of \p Passes that a plan replaces.
static size_t findAnchor(ArrayRef<std::string> Passes,
                         const HostOptions &Host) {
  auto Last = [&](StringRef Part) -> size_t {
    auto It = find_if(reverse(Passes),
                      [&](StringRef Pass) { return Pass.contains(Part); });
    return It == Passes.rend() ? 0 : Passes.rend() - It - 1;
  };
  if (!Host.Profile)
    return Last("InferFunctionAttrsPass");
  return Last(compat::HasOldInliner ? "devirt<" : "AlwaysInlinerPass");
}

static Error unexpectedShape(StringRef Stock, StringRef Known) {
  size_t Same =
      std::mismatch(Stock.begin(), Stock.end(), Known.begin(), Known.end())
          .first -
      Stock.begin();
  StringRef Rest = Stock.substr(Stock.find_last_of(",(", Same + 1) + 1);
  return make_error<NotApplicableError>(
      "the stock pipeline has an unexpected shape near '" +
      Rest.take_front(Rest.find_first_of(",()<")) + "'");
}

Error StockPipeline::replace(std::shared_ptr<const ResolvedPlan> R, Hooks Told,
                             bool VectorizeAsClang) {
  if (!Top)
    return make_error<NotApplicableError>(
        "it applies when compiling, not in the linker");
  if (Level != R->Level && !is_contained(R->OtherLevels, Level))
    return make_error<NotApplicableError>("it was trained at -" +
                                          levelName(R->Level) + ", not -" +
                                          levelName(Level));
  std::vector<std::string> Stock = printPasses(*Top);
  size_t InTop = Stock.size();
  if (Top != &Late)
    append_range(Stock, printPasses(Late));
  HostOptions Host = readHostOptions(*this, join(Stock, ","));
  if (Host.Profile == HostOptions::UseSamples && Host.isPreLink())
    return make_error<NotApplicableError>(
        "sample profiles are not supported under LTO");
  size_t First = findAnchor(ArrayRef(Stock).take_front(InTop), Host);

  // Replacing is safe only if the reference ordering rebuilds exactly what
  // goes. Anything else in there could be instrumentation.
  Expected<ModulePassManager> Rebuilt = buildPasses(
      PB, std::make_shared<ResolvedPlan>(stockPlan(Level)), Host, nullptr);
  if (!Rebuilt)
    return Rebuilt.takeError();
  std::string Known = canonicalText(printPasses(*Rebuilt));
  auto TextUpTo = [&](size_t End) {
    return canonicalText(ArrayRef(Stock).take_front(End).drop_front(First));
  };
  size_t End = Stock.size();
  while (TextUpTo(End).size() > Known.size())
    --End;
  if (TextUpTo(End) != Known || (Top != &Late && End < InTop))
    return unexpectedShape(TextUpTo(Stock.size()), Known);

  if (VectorizeAsClang) {
    Host.Vectorize = defaultTuning(Level).LoopVectorization;
    Host.SLP = defaultTuning(Level).SLPVectorization;
  }
  ModulePassManager All = std::exchange(*Top, ModulePassManager()), Head,
                    Replaced, Rest;
  All.addPass(std::exchange(Late, ModulePassManager()));

  // The rest came from plugins that were loaded earlier.
  for (auto [Index, Pass] : enumerate(PassList::of(All)))
    PassList::of(Index < First ? Head
                 : Index < End ? Replaced
                               : Rest)
        .push_back(std::move(Pass));
  auto Chosen = std::make_shared<RuleChoices>();
  Top->addPass(HeadPass{{}, R, Told, std::move(Head), Chosen});
  TunedPass Tuned{{},           &PB,
                  std::move(R), Level,
                  Host,         std::move(Replaced),
                  Chosen,       std::move(Told)};
  for (const auto &Pass : PassList::of(Rest))
    Tuned.Following.push_back(Pass.get());
  Late.addPass(std::move(Tuned));
  Late.addPass(std::move(Rest));
  return Error::success();
}

void poset::onStockPipeline(PassBuilder &PB,
                            std::function<void(StockPipeline)> Callback) {
  auto Top = std::make_shared<ModulePassManager *>();
  PB.registerPipelineStartEPCallback(
      [Top](ModulePassManager &MPM, OptimizationLevel) { *Top = &MPM; });
  PB.registerOptimizerLastEPCallback(
      [&PB, Top, Callback = std::move(Callback)](
          ModulePassManager &Late, OptimizationLevel Level, auto...) {
        if (BuildsTail)
          Late.addPass(VisitPass());
        else
          Callback({PB, Level, std::exchange(*Top, nullptr), Late});
      });
}

PipelineTuningOptions poset::defaultTuning(OptimizationLevel Level) {
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Level != OptimizationLevel::Oz;
  Tuning.SLPVectorization = true;
  return Tuning;
}
