//===- Guards.cpp - Keep levers from breaking promises --------------------===//

#include "Guards.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/MergeFunctions.h"
#include <set>

using namespace llvm;
using namespace poset;

/// mergefunc compares attributes, so only functions that have this one with the
/// same value can be merged.
static constexpr StringLiteral MergeClass = "poset-merge-class";

/// All that lets later passes assume something, and that mergefunc overlooks:
/// it would merge stores of long and of long long, which alias differently.
static std::vector<uintptr_t> assumptionsOf(const Function &F) {
  std::vector<uintptr_t> Assumptions;
  for (const Instruction &I : instructions(F)) {
    if (I.isDebugOrPseudoInst())
      continue;
    Assumptions.push_back(I.getRawSubclassOptionalData());
    SmallVector<std::pair<unsigned, MDNode *>> Metadata;
    I.getAllMetadataOtherThanDebugLoc(Metadata);
    for (auto [Kind, Node] : Metadata)
      if (Kind != LLVMContext::MD_loop && Kind != LLVMContext::MD_prof &&
          Kind != LLVMContext::MD_DIAssignID)
        Assumptions.insert(Assumptions.end(),
                           {Kind, reinterpret_cast<uintptr_t>(Node)});
    // Its own address would become that of its twin.
    if (is_contained(I.operands(), &F) &&
        !(isa<CallBase>(I) && !cast<CallBase>(I).hasArgument(&F)))
      Assumptions.push_back(reinterpret_cast<uintptr_t>(&F));
  }
  return Assumptions;
}

PreservedAnalyses MergePlainFunctionsPass::run(Module &M,
                                               ModuleAnalysisManager &AM) {
  std::map<std::vector<uintptr_t>, size_t> Classes;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    std::vector<uintptr_t> Key =
        promisesOf(F) || (holdsOf(F) & hold::PlacedByScript)
            ? std::vector{reinterpret_cast<uintptr_t>(&F)}
            : assumptionsOf(F);
    size_t Next = Classes.size();
    F.addFnAttr(
        MergeClass,
        utostr(Classes.try_emplace(std::move(Key), Next).first->second));
  }
  PreservedAnalyses Preserved = MergeFunctionsPass().run(M, AM);
  for (Function &F : M) {
    F.removeFnAttr(MergeClass);
    // A thunk's call has the attributes of its callee.
    for (CallBase *Call : numberedCalls(F))
      Call->setAttributes(
          Call->getAttributes().removeFnAttribute(M.getContext(), MergeClass));
  }
  return Preserved;
}

PreservedAnalyses PlainStackOnlyPass::run(Function &F,
                                          FunctionAnalysisManager &AM) {
  if (promisesOf(F) &
      (promise::Setjmp | promise::DynamicStack | promise::Frame))
    return PreservedAnalyses::all();
  return Passes.run(F, AM);
}
