//===- CatalogueTest.cpp - Which rows no longer fit this LLVM -------------===//

#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Capture/Program.h"
#include "Poset/Measure/Emit.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Pipeline/Splice.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "gtest/gtest.h"

#define GET_COMPAT_BACKEND
#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {

struct GateLog : OptPassGate {
  explicit GateLog(StringSet<> &Asked) : Asked(Asked) {}
  bool shouldRunPass(StringRef Pass, StringRef) SINCE(21, const) override {
    Asked.insert(Pass);
    return true;
  }
  bool isEnabled() const override { return true; }

  StringSet<> &Asked;
};

std::unique_ptr<Module> loopModule(LLVMContext &Context) {
  SMDiagnostic Problem;
  return parseAssemblyString(R"(
    define void @wait(ptr %flag) {
    entry:
      br label %again
    again:
      %set = load volatile i1, ptr %flag
      br i1 %set, label %done, label %again
    done:
      ret void
    })",
                             Problem, Context);
}

const OptimizationLevel AllLevels[] = {
    OptimizationLevel::O2, OptimizationLevel::O3, OptimizationLevel::Os,
    OptimizationLevel::Oz};

TEST(CatalogueTest, SlotsAreTheStockPipelineAndEachExtraRuns) {
  for (OptimizationLevel Level : AllLevels) {
    ResolvedPlan R = stockPlan(Level);
    for (auto [Index, S] : enumerate(R.Vocab.Slots)) {
      if (!S.Optional)
        continue;
      LLVMContext Context;
      auto Own = std::make_shared<ResolvedPlan>(R);
      Own->Orderings.Module.Slots = {SlotIndex(Index)};
      EXPECT_EQ(toString(optimizeModule(
                    *loopModule(Context), Own,
                    {TargetLibraryInfoImpl(Triple()), defaultTuning(Level)})),
                "")
          << S.Id << " at -" << levelName(Level);
    }
  }
}

TEST(CatalogueTest, EachOptionTakesItsValues) {
  initializeTargets();
  std::vector<Parameter> All =
      stockVocabulary(OptimizationLevel::Oz).Parameters;
  append_range(All, stockVocabulary(OptimizationLevel::O3).Parameters);
  for (const Parameter &P : All) {
    if (!infoOf(P).isOption())
      continue;
    cl::Option *Option = cl::getRegisteredOptions().lookup(P.Name);
    if (!Option) {
      ADD_FAILURE() << "LLVM has no option " << P.Name;
      continue;
    }
    for (const json::Value &Value : P.Values) {
      EXPECT_FALSE(Option->addOccurrence(0, P.Name, plainText(Value)))
          << P.Name;
      Option->reset();
    }
  }
}

TEST(CatalogueTest, EachPassToSkipAsksTheGate) {
  initializeTargets();
  StringSet<> Asked;
  for (const char *Name : {"x86_64-linux-gnu", "aarch64-linux-gnu",
                           "thumbv7em-none-eabi", "riscv32-unknown-elf"}) {
    Triple Machine(Name);
    std::string Unknown;
    std::unique_ptr<TargetMachine> TM(
        TargetRegistry::lookupTarget(compat::machineName(Machine), Unknown)
            ->createTargetMachine(compat::machineName(Machine), "", "", {},
                                  {}));
    GateLog Gate(Asked);
    LLVMContext Context;
    Context.setOptPassGate(Gate);
    std::unique_ptr<Module> M = loopModule(Context);
    M->setDataLayout(TM->createDataLayout());
    cantFail(emitObject(*M, *TM, TargetLibraryInfoImpl(Machine)));
  }
  for (OptimizationLevel Level : {OptimizationLevel::O3, OptimizationLevel::Oz})
    for (const Parameter &P : stockVocabulary(Level).Parameters)
      EXPECT_TRUE(infoOf(P).Means != Mechanism::SkipPass ||
                  any_of(split(infoOf(P).PassNames, '|'),
                         [&](StringRef Pass) { return Asked.contains(Pass); }))
          << "no back end has a pass for " << P.Name;
}

} // namespace
