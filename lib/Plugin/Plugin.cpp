//===- Plugin.cpp - Entry point for the new pass manager ------------------===//
//
//   clang -O3 $(llvm-poset-train flags codec.poset) codec.c
//   opt -load-pass-plugin=LLVMPoset.so -passes='tuned-pipeline<model=F>' x.bc
//
//===----------------------------------------------------------------------===//

#include "HostVersion.h"
#include "ModelSource.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Splice.h"
#include "Poset/Tries/Tries.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"
#include "Poset/Model/Builtin.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace poset;

namespace {

/// There is no context to report to while a pipeline is being built, so the
/// report waits until it runs.
class ReportPass : public PassInfoMixin<ReportPass> {
public:
  /// Is silent in the files that \p R, if given, does not cover.
  ReportPass(StringRef Path, Error E,
             std::shared_ptr<const ResolvedPlan> R = nullptr)
      : Diagnostic(Path, std::move(E)), R(std::move(R)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!R || R->covers(M))
      M.getContext().diagnose(Diagnostic);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

private:
  ModelDiagnostic Diagnostic;
  std::shared_ptr<const ResolvedPlan> R;
};

/// The plugin's state for one PassBuilder.
class Plugin {
public:
  /// Handles tuned-pipeline<Arguments>.
  void addTunedPipeline(PassBuilder &PB, ModulePassManager &MPM,
                        StringRef Arguments);
  void replace(StockPipeline Stock);

private:
  Error request(StringRef Arguments);
  void addStockPipeline(PassBuilder &PB, ModulePassManager &MPM);

  /// Set while tuned-pipeline has a stock pipeline built to splice into.
  std::shared_ptr<const ResolvedPlan> Requested;
  std::string RequestedPath;
  bool KeepingStock = false, HasSeenCompile = false;
};

} // namespace

static Hooks makeHooks(bool HostEmitsCode) {
  auto Warn = [](Module &M, const Twine &Message) {
    M.getContext().diagnose(ModelDiagnostic(Message));
  };
  return {nullptr, Warn,
          [=](const Rehearsal &Stage, unsigned Tries, ResolvedPlan &Own) {
            if (Error E = improveByTries(Stage, Tries, HostEmitsCode, Own))
              Warn(Stage.M,
                   "tries cannot work in this file: " + toString(std::move(E)));
          }};
}

Error Plugin::request(StringRef Arguments) {
  RequestedPath = defaultModelPath();
  std::string Tries = defaultTries();
  bool Minimize = false;
  for (StringRef Argument : split(Arguments, ';')) {
    if (Argument.consume_front("model="))
      RequestedPath = Argument.str();
    else if (Argument.consume_front("tries="))
      Tries = Argument.str();
    else if (Argument == "minimize")
      Minimize = true;
    else if (!Argument.empty())
      return createStringError(
          "tuned-pipeline takes 'model=FILE', 'tries=N' and 'minimize', not '" +
          Argument + "'");
  }
  return loadResolvedPlan(RequestedPath, Tries, Minimize).moveInto(Requested);
}

void Plugin::addStockPipeline(PassBuilder &PB, ModulePassManager &MPM) {
  SaveAndRestore Keep(KeepingStock, true);
  if (std::optional<Model> M = expectedToOptional(readModel(RequestedPath)))
    MPM.addPass(
        PB.buildPerModuleDefaultPipeline(cantFail(parseLevel(M->Level))));
}

void Plugin::addTunedPipeline(PassBuilder &PB, ModulePassManager &MPM,
                              StringRef Arguments) {
  if (Error E = request(Arguments)) {
    bool KeepStock = E.isA<NotApplicableError>();
    MPM.addPass(ReportPass(RequestedPath, std::move(E)));
    if (KeepStock)
      addStockPipeline(PB, MPM);
    return;
  }
  MPM.addPass(PB.buildPerModuleDefaultPipeline(Requested->Level));
  Requested.reset();
}

void Plugin::replace(StockPipeline Stock) {
  std::string Path = Requested ? RequestedPath : defaultModelPath();
  // A linker loads the plugin only for the plans that its inputs carry. A fat
  // object's machine code is made from bitcode that has had the plan.
  HasSeenCompile |= Stock.Top != nullptr;
  if (KeepingStock || (!Stock.Top && (Path.empty() || HasSeenCompile)))
    return;
  // Of the forms of a built-in model, only the target's need be read.
  const TargetMachine *TM = compat::machineOf(Stock.PB);
  std::string Form =
      builtinFor(Path, TM ? TM->getTargetTriple().str() : "").value_or(Path);
  Expected<std::shared_ptr<const ResolvedPlan>> R =
      Requested ? Requested : loadResolvedPlan(Form, defaultTries());
  if (!R)
    return Stock.Late.addPass(ReportPass(Path, R.takeError()));
  Hooks Told = makeHooks(/*HostEmitsCode=*/!Requested);
  Told.OnStart = [R = *R, Path](Module &M) { warnOfMisfit(M, *R, Path); };
  if (Error E =
          Stock.replace(*R, Told, /*VectorizeAsClang=*/Requested != nullptr))
    Stock.Late.addPass(ReportPass(Path, std::move(E), *R));
}

static void registerCallbacks(PassBuilder &PB) {
  auto State = std::make_shared<Plugin>();
  spliceLinkPipelines(PB, makeHooks(/*HostEmitsCode=*/true));
  onStockPipeline(PB, [State](StockPipeline Stock) { State->replace(Stock); });
  PB.registerPipelineParsingCallback(
      [&PB, State](StringRef Name, ModulePassManager &MPM,
                   ArrayRef<PassBuilder::PipelineElement> Inner) {
        if (!Inner.empty() || !Name.consume_front("tuned-pipeline") ||
            !(Name.empty() ||
              (Name.consume_front("<") && Name.consume_back(">"))))
          return false;
        State->addTunedPipeline(PB, MPM, Name);
        return true;
      });
}

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo llvmGetPassPluginInfo() {
  // No host accepts this version, so it fails before it can crash.
  constexpr uint32_t NoVersion = 0;
  return {hostMatches() ? LLVM_PLUGIN_API_VERSION : NoVersion, "llvm-poset",
          POSET_VERSION, registerCallbacks};
}
