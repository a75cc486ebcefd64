//===- SourceFacts.cpp - What the compiler knew ---------------------------===//

#include "Poset/Image/SourceFacts.h"
#include "Poset/Pipeline/ConstantTime.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

static SourceFunction describeFunction(Function &F) {
  auto IsOn = [&](StringRef Name) {
    auto *Flag = mdconst::dyn_extract_or_null<ConstantInt>(
        F.getParent()->getModuleFlag(Name));
    return Flag && !Flag->isZero();
  };
  SourceFunction Own{
      promisesOf(F), instructionSetOf(F), F.getAlign().valueOrOne().value(),
      F.getFnAttributeAsParsedInteger("patchable-function-entry")};
  Own.IsHandler = (Own.Promises & promise::Interrupt) ||
                  F.hasFnAttribute("cmse_nonsecure_entry");
  Attribute BTI = F.getFnAttribute("branch-target-enforcement");
  Own.NeedsLandingPad = BTI.isValid() ? BTI.getValueAsString() != "false"
                                      : IsOn("branch-target-enforcement") ||
                                            IsOn("cf-protection-branch");
  Own.ThunksReturns = F.hasFnAttribute(Attribute::FnRetThunkExtern);
  Own.AlwaysProtected = F.hasFnAttribute(Attribute::StackProtectReq);
  for (CallBase *Call : numberedCalls(F))
    for (const Value *Argument : Call->args())
      if (auto *Buffer = dyn_cast<AllocaInst>(getUnderlyingObject(Argument)))
        if (Buffer->isArrayAllocation() ||
            Buffer->getAllocatedType()->isArrayTy())
          Own.GivenBuffer.insert(Call->getCalledFunction()->getName());
  return Own;
}

static unsigned countBranches(const Function &F) {
  unsigned Count = 0;
  for (const Instruction &I : instructions(F))
    if (isa<BranchInst, SwitchInst>(I))
      Count += I.getNumSuccessors() - 1;
    else
      Count += isa<SelectInst>(I);
  return Count;
}

/// The sections that an attribute or a pragma gives \p Object.
static SmallVector<StringRef> sectionsOf(const GlobalObject &Object) {
  SmallVector<StringRef> Names;
  if (const auto *F = dyn_cast<Function>(&Object)) {
    if (!(promisesOf(*F) & promise::Section))
      return Names;
    Names.push_back(
        F->getFnAttribute("implicit-section-name").getValueAsString());
  } else if (const auto *Variable = dyn_cast<GlobalVariable>(&Object)) {
    for (Attribute Own : Variable->getAttributes())
      if (Own.isStringAttribute() &&
          Own.getKindAsString().ends_with("-section"))
        Names.push_back(Own.getValueAsString());
  }
  Names.push_back(Object.getSection());
  erase(Names, "");
  return Names;
}

void SourceFacts::add(Module &M) {
  for (auto &[Caller, Callees] : countCalls(M))
    Calls[Caller].merge(Callees);
  for (Function *F : findStartUpCode(M))
    StartUp.insert(F->getName());
  Files.insert(sys::path::filename(M.getSourceFileName()));
  SmallVector<GlobalValue *> Used;
  for (bool OnlyForCompiler : {false, true})
    collectUsedGlobalVariables(M, Used, OnlyForCompiler);
  for (const GlobalValue *Value : Used)
    Kept.insert(Value->getName());
  for (const GlobalVariable &Variable : M.globals())
    Variables.insert(Variable.getName());
  for (const GlobalObject &Object : M.global_objects())
    if (!Object.isDeclarationForLinker())
      for (StringRef Section : sectionsOf(Object)) {
        Sections.insert(Section);
        Kept.insert(Object.getName());
      }

  for (Function &F : M) {
    if (F.isDeclarationForLinker())
      continue;
    StringRef Stem = stemOf(F.getName());
    Branches[Stem] = std::max(Branches[Stem], countBranches(F));
    if (isBareMetal(M) && enablesRegisters(F))
      EnablesRegisters.insert(Stem);
    HasChoices |= chooses(Stem);
    if (isWrittenForConstantTime(F))
      ConstantTime.insert(Stem);
    SourceFunction Own = describeFunction(F);
    if (F.hasLocalLinkage())
      Functions[(sys::path::filename(M.getSourceFileName()) + ":" + F.getName())
                    .str()] = Own;
    // After LTO there is no telling which of two such functions has the name.
    if (auto [It, IsNew] = Functions.try_emplace(F.getName(), Own);
        !IsNew && (It->second.Promises != Own.Promises ||
                   It->second.InstructionSet != Own.InstructionSet))
      It->second = {};
  }
}

const SourceFunction *SourceFacts::function(StringRef Name,
                                            StringRef File) const {
  for (StringRef Spelling : {Name, stemOf(Name)})
    for (const std::string &Key :
         {(File + ":" + Spelling).str(), Spelling.str()})
      if (auto It = Functions.find(Key); It != Functions.end())
        return It->second.InstructionSet.empty() ? nullptr : &It->second;
  return nullptr;
}

bool SourceFacts::chooses(StringRef Name) const {
  auto It = Calls.find(stemOf(Name).str());
  return It != Calls.end() &&
         any_of(make_first_range(It->second), [](StringRef Callee) {
           return Callee.starts_with("__poset_");
         });
}

StringSet<> SourceFacts::findStartUp() const {
  StringSet<> Found = EnablesRegisters;
  for (bool Grew = !Found.empty(); std::exchange(Grew, false);)
    for (const auto &[Caller, Callees] : Calls)
      if (any_of(make_first_range(Callees),
                 [&](StringRef Callee) { return Found.contains(Callee); }))
        Grew |= Found.insert(Caller).second;
  for (StringRef Name : StartUp.keys())
    Found.insert(Name);
  return Found;
}
