//===- Emit.cpp - Generate code in memory ---------------------------------===//

#include "Poset/Measure/Emit.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {
struct Collector : DiagnosticHandler {
  explicit Collector(Diagnostics &Into) : Into(Into) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (const auto *Frame = dyn_cast<DiagnosticInfoStackSize>(&Info)) {
      unsigned &Size = Into.Frames[Frame->getFunction().getName().str()];
      Size = std::max<uint64_t>(Size, Frame->getStackSize());
    } else if (Info.getSeverity() == DS_Warning) {
      ++Into.NumWarnings;
    } else if (Info.getSeverity() == DS_Error) {
      raw_string_ostream OS(Into.Errors);
      DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
      OS << '\n';
    }
    return true;
  }

  Diagnostics &Into;
};
} // namespace

void poset::reportFrame(Function &F, uint64_t Bytes) {
  F.addFnAttr("warn-stack-size", std::to_string(Bytes));
}

void poset::collectDiagnostics(LLVMContext &Context, Diagnostics &Into) {
  Context.setDiagnosticHandler(std::make_unique<Collector>(Into));
}

Expected<std::string>
poset::emitObject(Module &M, TargetMachine &TM,
                  const TargetLibraryInfoImpl &Libraries) {
  SmallString<0> Object;
  raw_svector_ostream OS(Object);
  legacy::PassManager Passes;
  Passes.add(createTargetTransformInfoWrapperPass(TM.getTargetIRAnalysis()));
  Passes.add(new TargetLibraryInfoWrapperPass(Libraries));
  if (TM.addPassesToEmitFile(Passes, OS, nullptr, compat::ObjectFile))
    return createStringError("the target cannot emit object files");
  Passes.run(M);
  return std::string(Object);
}
