//===- Splice.cpp - Replace the stock passes ------------------------------===//

#include "Poset/Pipeline/Splice.h"
#include "Builder.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Settings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"

using namespace llvm;
using namespace poset;

char NotApplicableError::ID;

namespace {
/// Reaches the protected list of a pass manager's passes.
struct PassList : ModulePassManager {
  static auto &of(ModulePassManager &MPM) { return MPM.*&PassList::Passes; }
};

struct MidpointPass : PassInfoMixin<MidpointPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Skipping = false;
    if (!Halfway.Visit)
      return PreservedAnalyses::all();
    Halfway.Visit(M);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  const Midpoint &Halfway;
  bool &Skipping;
};
} // namespace

/// Each pass of \p MPM as text, with all that is nested in it.
static std::vector<std::string> describe(ModulePassManager &MPM) {
  std::vector<std::string> Texts;
  for (auto &Pass : PassList::of(MPM)) {
    raw_string_ostream OS(Texts.emplace_back());
    Pass->printPipeline(OS, [](StringRef ClassName) { return ClassName; });
  }
  return Texts;
}

static HostOptions readHostOptions(StringRef Text) {
  HostOptions Host;
  Host.Unroll = Text.contains("<no-interleave-forced-only;");
  Host.Vectorize = Text.contains(";no-vectorize-forced-only;");
  Host.SLP = Text.contains("SLPVectorizerPass");
  Host.Matrix = Text.contains("LowerMatrixIntrinsicsPass");
  return Host;
}

static Error unexpectedShape(StringRef Stock, StringRef Known) {
  if (Stock.contains("PGOInstrumentation") || Stock.contains("SampleProfile"))
    return make_error<NotApplicableError>(
        "profile-guided pipelines are not supported");
  if (Stock.contains(";prepare-for-lto"))
    return make_error<NotApplicableError>("LTO pipelines are not supported");
  size_t Same =
      std::mismatch(Stock.begin(), Stock.end(), Known.begin(), Known.end())
          .first -
      Stock.begin();
  StringRef Rest = Stock.substr(Stock.find_last_of(",(", Same + 1) + 1);
  return make_error<NotApplicableError>(
      "the stock pipeline has an unexpected shape near '" +
      Rest.take_front(Rest.find_first_of(",()<")) + "'");
}

Error StockPipeline::replace(std::shared_ptr<const Recipe> R,
                             bool VectorizeAsClang) {
  if (Level != R->Level)
    return make_error<NotApplicableError>("it was trained at -" +
                                          levelName(R->Level) + ", not -" +
                                          levelName(Level));
  if (!Top || Top == &Late)
    return make_error<NotApplicableError>("LTO pipelines are not supported");

  std::vector<std::string> Stock = describe(*Top);
  auto Anchor = find(reverse(Stock), "InferFunctionAttrsPass");
  Stock.erase(Stock.begin(), Anchor == Stock.rend() ? Stock.begin()
                                                    : std::prev(Anchor.base()));
  size_t InTop = Stock.size();
  append_range(Stock, describe(Late));
  HostOptions Host = readHostOptions(join(Stock, ","));

  // Erasing is safe only if the reference ordering rebuilds exactly what goes.
  // Anything else in there could be instrumentation.
  Vocabulary Words = stockVocabulary(Level);
  Phase Reference{Words.reference(), {}};
  Expected<ModulePassManager> Rebuilt =
      buildPasses(PB,
                  std::make_shared<Recipe>(
                      Recipe{Level, std::move(Words), std::move(Reference)}),
                  Host);
  if (!Rebuilt)
    return Rebuilt.takeError();
  std::vector<std::string> Known = describe(*Rebuilt);
  if (Known.size() < InTop ||
      ArrayRef(Stock).take_front(Known.size()) != ArrayRef(Known))
    return unexpectedShape(join(Stock, ","), join(Known, ","));

  if (VectorizeAsClang) {
    Host.Vectorize = defaultTuning(Level).LoopVectorization;
    Host.SLP = defaultTuning(Level).SLPVectorization;
  }
  if (Error E = setGlobalOptions(*R))
    return E;
  Expected<ModulePassManager> Tuned = buildPasses(PB, std::move(R), Host);
  if (!Tuned)
    return Tuned.takeError();

  // What is left of Late came from plugins that were loaded earlier.
  for (auto &Pass : drop_begin(PassList::of(Late), Known.size() - InTop))
    PassList::of(*Tuned).push_back(std::move(Pass));
  Late = std::move(*Tuned);
  PassList::of(*Top).resize(PassList::of(*Top).size() - InTop);
  return Error::success();
}

void poset::onStockPipeline(PassBuilder &PB,
                            std::function<void(StockPipeline)> Callback) {
  auto Top = std::make_shared<ModulePassManager *>();
  PB.registerPipelineStartEPCallback(
      [Top](ModulePassManager &MPM, OptimizationLevel) { *Top = &MPM; });
  PB.registerOptimizerLastEPCallback(
      [&PB, Top, Callback = std::move(Callback)](ModulePassManager &Late,
                                                 OptimizationLevel Level) {
        Callback({PB, Level, std::exchange(*Top, nullptr), Late});
      });
}

PipelineTuningOptions poset::defaultTuning(OptimizationLevel Level) {
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Level != OptimizationLevel::Oz;
  Tuning.SLPVectorization = true;
  return Tuning;
}

Error poset::optimizeModule(Module &M, std::shared_ptr<const Recipe> R,
                            TargetMachine *TM,
                            const TargetLibraryInfoImpl &Libraries,
                            const PipelineTuningOptions &Tuning,
                            const Midpoint &Halfway) {
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation SkipOptNone(/*DebugLogging=*/false);
  SkipOptNone.registerCallbacks(Callbacks);
  bool Skipping = Halfway.Resume;
  Callbacks.registerShouldRunOptionalPassCallback(
      [&](StringRef, const Any &) { return !Skipping; });
  PassBuilder PB(TM, Tuning, std::nullopt, &Callbacks);
  PB.registerOptimizerEarlyEPCallback(
      [&](ModulePassManager &MPM, OptimizationLevel) {
        MPM.addPass(MidpointPass{{}, Halfway, Skipping});
      });

  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  FAM.registerPass([&] { return TargetLibraryAnalysis(Libraries); });
  PB.registerModuleAnalyses(MAM);
  PB.registerCGSCCAnalyses(CGAM);
  PB.registerFunctionAnalyses(FAM);
  PB.registerLoopAnalyses(LAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);

  Error Failure = Error::success();
  onStockPipeline(PB, [&](StockPipeline Stock) {
    Failure = joinErrors(std::move(Failure), Stock.replace(R));
  });
  ModulePassManager MPM = PB.buildPerModuleDefaultPipeline(R->Level);
  if (!Failure)
    MPM.run(M, MAM);
  return Failure;
}
