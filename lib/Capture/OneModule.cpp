//===- OneModule.cpp - Link a program's files before optimising -----------===//

#include "Poset/Capture/OneModule.h"
#include "Poset/Measure/Emit.h"
#include "Poset/Pipeline/Optimize.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace poset;

static Expected<std::string> linkUnits(ArrayRef<Unit> Units) {
  LLVMContext Context;
  Diagnostics Reported;
  collectDiagnostics(Context, Reported);
  std::unique_ptr<Module> Whole;
  for (const Unit &U : Units) {
    SMDiagnostic Trouble;
    std::unique_ptr<Module> Part = parseIRFile(U.Bitcode, Trouble, Context);
    if (!Part)
      return createStringError("'" + U.Source + "': " + Trouble.getMessage());
    if (!Whole)
      Whole = std::move(Part);
    else if (Linker::linkModules(*Whole, std::move(Part)))
      return createStringError("cannot link '" + U.Source +
                               "': " + Reported.Errors);
  }
  return bitcodeOf(*Whole);
}

Expected<Project> poset::linkIntoOneModule(const Project &P, StringRef Path,
                                           StringRef Scratch,
                                           CommandRunner Run) {
  Expected<Program> Captured = captureProgram(P, Scratch, Run);
  if (!Captured)
    return Captured.takeError();
  Expected<std::string> Bitcode = linkUnits(Captured->Units);
  if (!Bitcode)
    return Bitcode.takeError();
  if (Error E = replaceFile(Path, *Bitcode))
    return E;

  Command Flags = P.Flags;
  if (!P.Links.empty() &&
      is_contained(P.Links.front().Line, "--driver-mode=g++"))
    Flags.emplace_back("--driver-mode=g++");
  return listedProject(P.Compilations.front().Line.front(), Path.str(),
                       std::move(Flags), Captured->Level);
}
