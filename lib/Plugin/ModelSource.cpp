//===- ModelSource.cpp - Find the model and report trouble ----------------===//

#include "ModelSource.h"
#include "Poset/Pipeline/Splice.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace poset;

static cl::opt<std::string>
    ModelPath("poset-model", cl::value_desc("file"),
              cl::desc("The llvm-poset model to apply"));

static cl::opt<bool>
    Strict("poset-strict",
           cl::desc("Fail if the llvm-poset model cannot be applied"));

static cl::opt<std::string>
    Digest("poset-digest", cl::Hidden,
           cl::desc("Ignored; shows compiler caches that the model changed"));

std::string poset::defaultModelPath() {
  if (!ModelPath.empty())
    return ModelPath;
  return sys::Process::GetEnv("POSET_MODEL").value_or("");
}

Expected<std::shared_ptr<const Recipe>> poset::loadRecipe(StringRef Path,
                                                          bool Minimize) {
  if (Path.empty())
    return createStringError(
        "no model given; name one with -poset-model or POSET_MODEL");
  Expected<Model> M = readModel(Path);
  if (!M)
    return M.takeError();
  Expected<Recipe> R = makeRecipe(std::move(*M), Minimize);
  if (!R)
    return createFileError(Path, R.takeError());
  return std::make_shared<const Recipe>(std::move(*R));
}

static int diagnosticKind() {
  static const int Kind = getNextAvailablePluginDiagnosticKind();
  return Kind;
}

ModelDiagnostic::ModelDiagnostic(StringRef Path, Error E)
    : DiagnosticInfo(diagnosticKind(), E.isA<NotApplicableError>() && !Strict
                                           ? DS_Warning
                                           : DS_Error) {
  if (E.isA<NotApplicableError>())
    Message = ("cannot apply '" + Path + "': ").str();
  Message += toString(std::move(E));
  if (getSeverity() == DS_Warning)
    Message += "; keeping the stock pipeline";
}

void ModelDiagnostic::print(DiagnosticPrinter &Printer) const {
  Printer << "llvm-poset: " << Message;
}
