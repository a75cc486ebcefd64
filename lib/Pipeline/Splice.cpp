//===- Splice.cpp - Replace the stock passes ------------------------------===//

#include "Poset/Pipeline/Splice.h"
#include "ApplyRules.h"
#include "Builder.h"
#include "LinkPlan.h"
#include "PassList.h"
#include "Poset/Model/Builtin.h"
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
    if (!R->Rules.empty() && !R->Sources.empty() && R->covers(M))
      Chosen->Unseen = findUnseen(M, R->Sources);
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

    ModulePassManager Tuned;
    std::optional<LinkPlan> ForLinker;
    if (Error E = prepare(M, AM, ForLinker).moveInto(Tuned))
      M.getContext().emitError("llvm-poset: " + toString(std::move(E)));
    PreservedAnalyses Preserved = Tuned.run(M, AM);
    if (Host.Phase == ThinOrFullLTOPhase::FullLTOPreLink && R->OnlySources)
      attachLinkOptions(M, R->LinkOptions);
    if (ForLinker) {
      ForLinker->OnlySources = R->OnlySources;
      attachLinkPlan(M, *ForLinker);
    }
    return Preserved;
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> Map) {
    auto Own = std::make_shared<const ResolvedPlan>(
        cantFail(R->forFile(Level, [](StringRef) { return false; })));
    if (auto Tuned = expectedToOptional(buildPasses(*PB, Own, Host, nullptr)))
      Tuned->printPipeline(OS, Map);
  }

  Expected<ModulePassManager>
  prepare(Module &M, ModuleAnalysisManager &AM,
          std::optional<LinkPlan> &ForLinker) const {
    std::optional<ResolvedPlan> ForTarget;
    if (!R->Builtin.empty() && R->isForAnotherTarget(M))
      if (Error E = readResolvedPlan(
                        *builtinFor(R->Builtin, compat::tripleOf(M).str()))
                        .moveInto(ForTarget))
        return E;
    const ResolvedPlan &Whole = ForTarget ? *ForTarget : *R;
    Expected<ResolvedPlan> Own = Whole.forFile(Level, [&](StringRef Symbol) {
      const Function *F = M.getFunction(Symbol);
      return F && !F->isDeclaration();
    });
    if (!Own)
      return Own.takeError();
    if (Host.isPreLink()) {
      // The facts are of code that the linker will inline again.
      Own->Rules.clear();
      ForLinker = splitForLTO(*Own, Host);
    }
    Own->Chosen = Chosen;
    if (Own->isStock() && !ForLinker && Own->Runs == Half::Both)
      clearHolds(M);
    pinInlining(M, *Own, Host, AM);
    if (Error E = setGlobalOptions(Own->optionsFor(M)))
      return E;
    return buildPasses(
        *PB, std::make_shared<const ResolvedPlan>(std::move(*Own)), Host, &M);
  }
  static bool isRequired() { return true; }

  PassBuilder *PB;
  std::shared_ptr<const ResolvedPlan> R;
  OptimizationLevel Level;
  HostOptions Host;
  ModulePassManager Stock;
  std::shared_ptr<RuleChoices> Chosen;
};
} // namespace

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
  Top->addPass(HeadPass{{}, R, std::move(Told), std::move(Head), Chosen});
  Late.addPass(TunedPass{
      {}, &PB, std::move(R), Level, Host, std::move(Replaced), Chosen});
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
        Callback({PB, Level, std::exchange(*Top, nullptr), Late});
      });
}

PipelineTuningOptions poset::defaultTuning(OptimizationLevel Level) {
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Level != OptimizationLevel::Oz;
  Tuning.SLPVectorization = true;
  return Tuning;
}
