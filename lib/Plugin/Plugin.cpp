//===- Plugin.cpp - Entry point for the new pass manager ------------------===//
//
//   clang -O3 $(llvm-poset-train flags codec.poset) codec.c
//   opt -load-pass-plugin=LLVMPoset.so -passes='tuned-pipeline<model=F>' x.bc
//
//===----------------------------------------------------------------------===//

#include "ModelSource.h"
#include "Poset/Pipeline/Splice.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/PassPlugin.h"

using namespace llvm;
using namespace poset;

namespace {

/// There is no context to report to while a pipeline is being built, so the
/// report waits until it runs.
class ReportPass : public PassInfoMixin<ReportPass> {
public:
  ReportPass(StringRef Path, Error E) : Diagnostic(Path, std::move(E)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    M.getContext().diagnose(Diagnostic);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

private:
  ModelDiagnostic Diagnostic;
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

  /// Set while tuned-pipeline has a stock pipeline built to splice into.
  std::shared_ptr<const Recipe> Requested;
  std::string RequestedPath;
};

} // namespace

Error Plugin::request(StringRef Arguments) {
  RequestedPath = defaultModelPath();
  bool Minimize = false;
  for (StringRef Argument : split(Arguments, ';')) {
    if (Argument.consume_front("model="))
      RequestedPath = Argument.str();
    else if (Argument == "minimize")
      Minimize = true;
    else if (!Argument.empty())
      return createStringError("tuned-pipeline takes 'model=FILE' and "
                               "'minimize', not '" +
                               Argument + "'");
  }
  return loadRecipe(RequestedPath, Minimize).moveInto(Requested);
}

void Plugin::addTunedPipeline(PassBuilder &PB, ModulePassManager &MPM,
                              StringRef Arguments) {
  if (Error E = request(Arguments))
    return MPM.addPass(ReportPass(RequestedPath, std::move(E)));
  MPM.addPass(PB.buildPerModuleDefaultPipeline(Requested->Level));
  Requested.reset();
}

void Plugin::replace(StockPipeline Stock) {
  std::string Path = Requested ? RequestedPath : defaultModelPath();
  Expected<std::shared_ptr<const Recipe>> R =
      Requested ? Requested : loadRecipe(Path);
  if (Error E = R ? Stock.replace(*R, /*VectorizeAsClang=*/Requested != nullptr)
                  : R.takeError())
    Stock.Late.addPass(ReportPass(Path, std::move(E)));
}

static void registerCallbacks(PassBuilder &PB) {
  auto State = std::make_shared<Plugin>();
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
  return {LLVM_PLUGIN_API_VERSION, "llvm-poset", POSET_VERSION,
          registerCallbacks};
}
