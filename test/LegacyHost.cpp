//===- LegacyHost.cpp - A program that embeds the legacy pass manager -----===//
//
// legacy-host PLUGIN FILE.ll: prints the module after the tuned pipeline.
//
//===----------------------------------------------------------------------===//

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

int main(int Argc, char **Argv) {
  if (Argc != 3 || sys::DynamicLibrary::LoadLibraryPermanently(Argv[1]))
    return 1;
  LLVMContext Context;
  SMDiagnostic Trouble;
  std::unique_ptr<Module> M = parseIRFile(Argv[2], Trouble, Context);
  legacy::PassManager Passes;
  Passes.add(PassRegistry::getPassRegistry()
                 ->getPassInfo(StringRef("tuned-pipeline"))
                 ->createPass());
  Passes.run(*M);
  outs() << *M;
}
