//===- ModelSource.cpp - Find the model and report trouble ----------------===//

#include "ModelSource.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Pipeline/Splice.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

static cl::opt<std::string>
    ModelPath("poset-model", cl::value_desc("file"),
              cl::desc("The llvm-poset model to apply"));

static cl::opt<std::string> HexModelPath(
    "poset-model-hex", cl::Hidden,
    cl::desc("The same in hexadecimal, for a path that a shell would split"));

static cl::opt<std::string>
    TriesOption("poset-tries", cl::value_desc("count"),
                cl::desc("Build this many candidates for each file, and keep "
                         "the smallest code"));

static cl::opt<bool>
    Strict("poset-strict",
           cl::desc("Fail if the llvm-poset model cannot be applied"));

static cl::opt<std::string>
    Digest("poset-digest", cl::Hidden,
           cl::desc("Ignored; shows compiler caches that the model changed"));

std::string poset::defaultModelPath() {
  if (!ModelPath.empty())
    return ModelPath;
  if (std::string Path;
      !HexModelPath.empty() && tryGetFromHex(HexModelPath, Path))
    return Path;
  return sys::Process::GetEnv("POSET_MODEL").value_or("");
}

std::string poset::defaultTries() {
  return TriesOption.empty() ? sys::Process::GetEnv("POSET_TRIES").value_or("")
                             : TriesOption.getValue();
}

Expected<std::shared_ptr<const ResolvedPlan>>
poset::loadResolvedPlan(StringRef Path, StringRef Tries, bool Minimize) {
  if (Path.empty())
    return createStringError(
        "no model given; name one with -poset-model or POSET_MODEL");
  Expected<ResolvedPlan> R = readResolvedPlan(Path, Minimize);
  if (!R)
    return R.takeError();
  unsigned Count = 0;
  if (!Tries.empty() && !to_integer(Tries, Count, 10))
    return createStringError("'" + Tries + "' is not a number of tries");
  if (Error E = R->allowTries(Count))
    return createFileError(Path, std::move(E));
  return std::make_shared<const ResolvedPlan>(std::move(*R));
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

ModelDiagnostic::ModelDiagnostic(const Twine &Warning)
    : DiagnosticInfo(diagnosticKind(), DS_Warning), Message(Warning.str()) {}

void poset::warnOfMisfit(Module &M, const ResolvedPlan &R, StringRef Path) {
  std::string Target = compat::tripleOf(M).str();
  if (!R.Builtin.empty() && !R.covers(M))
    M.getContext().diagnose(
        ModelDiagnostic(Path, make_error<NotApplicableError>(
                                  "it has not been trained for " + Target)));
  if (!R.Builtin.empty() || !R.covers(M))
    return;
  if (R.isForAnotherTarget(M))
    return M.getContext().diagnose(ModelDiagnostic(
        "'" + Path + "' was trained for " + R.Target + ", not " + Target +
        "; applying it, although nothing was measured for this target"));
  // Tries tune the functions that have changed.
  if (Drift Found = R.Tries ? Drift() : measureDrift(M, R.Sources);
      Found.Changed)
    M.getContext().diagnose(ModelDiagnostic(formatv(
        "{0} of the {1} that '{2}' was trained on in this file no longer "
        "match; retrain with --from",
        Found.Changed, counted(Found.Total, "function"), Path)));
}

void ModelDiagnostic::print(DiagnosticPrinter &Printer) const {
  Printer << "llvm-poset: " << Message;
}
