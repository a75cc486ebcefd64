//===- CompileModule.cpp - From one module to one object ------------------===//

#include "CompileModule.h"
#include "Poset/Build/Compiler.h"

#include "Poset/Pipeline/Optimize.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace poset;

char CandidateError::ID;

Expected<std::unique_ptr<Module>> poset::readIR(StringRef Path, const Unit &U,
                                                LLVMContext &Context) {
  SMDiagnostic Trouble;
  if (std::unique_ptr<Module> IR = parseIRFile(Path, Trouble, Context))
    return IR;
  return createStringError("cannot read the IR of '" + U.Source +
                           "': " + Trouble.getMessage());
}

Expected<CompiledUnit>
poset::compileModule(const Unit &U, Module &M, ResolvedPlan R,

                     function_ref<void(Module &)> Optimized) {
  if (std::error_code EC = sys::fs::set_current_path(U.Directory))
    return createFileError(U.Directory, EC);
  if (Error E = Backend::applyGlobalOptions(U.Frontend))
    return E;
  Expected<Backend> Target = Backend::create(U);
  if (!Target)
    return Target.takeError();

  Diagnostics Reported;
  std::string &Errors = Reported.Errors;
  collectDiagnostics(M.getContext(), Reported);
  bool StopsEarly = R.Runs == Half::Early;
  if (Error E = Target->optimize(
          M, std::make_shared<const ResolvedPlan>(std::move(R))))
    return E;
  raw_string_ostream OS(Errors);
  if (verifyModule(M, &OS))
    return make_error<CandidateError>(/*InvalidIR=*/true, Errors);
  if (Optimized)
    Optimized(M);
  CompiledUnit Result;
  if (StopsEarly)
    Result.Object = bitcodeOf(M);
  else if (Error E = Target->emitObject(M).moveInto(Result.Object))
    return E;
  if (!Errors.empty())
    return make_error<CandidateError>(/*InvalidIR=*/false, Errors);
  Result.LargeFrames = std::move(Reported.Frames);
  return Result;
}

Error poset::writeObject(Expected<CompiledUnit> &&Compiled, StringRef Path) {
  if (!Compiled)
    return Compiled.takeError();
  if (Error E = makeParent(Path))
    return E;
  return writeScratchFile(Path, Compiled->Object);
}
