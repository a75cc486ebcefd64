//===- PromiseCheck.cpp - Hold a build to the baseline's promises ---------===//

#include "MachineCode.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/Linker.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace poset;

namespace {
/// What the unoptimised IR says of a function.
struct Promised {
  unsigned Promises = 0;
  std::string InstructionSet;
  uint64_t Alignment = 1, Nops = 0;
  bool IsHandler = false, NeedsLandingPad = false, ThunksReturns = false;
  bool AlwaysProtected = false;
  /// What it calls, and which of those it gives a buffer on its stack.
  StringSet<> Callees, GivenBuffer;
};

/// A unit's number and a name. LTO makes one scope of all its units.
using ScopedName = std::pair<size_t, std::string>;
using Code = const ObjectFunction *;
using CodeUse = ObjectFunction::Use;

struct BuiltCode {
  std::vector<std::pair<size_t, std::vector<ObjectFunction>>> Objects;
  std::map<ScopedName, Code> Functions;
  DenseMap<Code, size_t> Scopes;
  StringMap<Code> Visible;

  Error read(const Program &P, StringRef Directory);
  Code targetOf(const CodeUse &U) const {
    return U.Target ? U.Target : Visible.lookup(U.Name);
  }
  /// \p F, and what it reaches by way of functions that \p Enter accepts.
  SetVector<Code> reach(Code F, function_ref<bool(Code)> Enter) const;
  /// Whether \p F has a use that \p Wanted accepts, however indirectly.
  bool leadsTo(Code F, function_ref<bool(const CodeUse &)> Wanted) const;
};

class PromiseChecker {
public:
  Expected<std::string> run(const Program &P, StringRef Baseline,
                            StringRef Tuned);

private:
  void note(const Function &F, size_t Scope);
  const Promised *promised(size_t Scope, StringRef Name) const;
  const Promised *promisedBy(Code F) const;
  bool baselineReaches(Code Old, StringRef Name) const;
  std::string checkSection(const Promised &Own, Code Old, Code New) const;
  std::string checkEntryAndReturn(const Promised &Own, Code Old,
                                  Code New) const;
  std::string checkCalls(const Promised &Own, Code Old, Code New);
  std::string check(Code New);

  std::map<ScopedName, Promised> Sources;
  StringSet<> Variables, Called, InstructionSets;
  unsigned AllPromises = 0;
  BuiltCode Before, After;
  /// The first function that was seen to run each outlined one.
  DenseMap<Code, Code> Sharers;
};
} // namespace

static constexpr size_t LTOScope = -1;
static constexpr unsigned OwnFrame =
    promise::Frame | promise::Setjmp | promise::DynamicStack;

/// The function that \p Name is a renamed copy, a clone or a part of.
static StringRef stemOf(StringRef Name) { return Name.split('.').first; }

static bool isOutlinedIR(Code F) {
  return StringRef(F->Name).starts_with("outlined_ir_func_");
}

/// The partial inliner names a part "function.number.block".
static bool isExtracted(Code F) {
  auto [Number, Block] = StringRef(F->Name).split('.').second.split('.');
  unsigned Value = 0;
  return !Number.getAsInteger(10, Value) && !Block.empty() &&
         !Block.starts_with("llvm.");
}

static bool isMade(Code F) {
  return StringRef(F->Name).starts_with("OUTLINED_FUNCTION_") ||
         isOutlinedIR(F) || isExtracted(F);
}

static bool usesSymbol(const SetVector<Code> &Body,
                       function_ref<bool(const CodeUse &)> Wanted) {
  return any_of(Body, [&](Code F) { return any_of(F->Uses, Wanted); });
}

Error BuiltCode::read(const Program &P, StringRef Directory) {
  std::vector<ScopedName> Paths;
  for (size_t I = 0; I != P.Units.size(); ++I)
    if (!P.Units[I].hasFlag("-flto="))
      Paths.emplace_back(I, within(Directory, P.Units[I].Object));
  for (auto &Path : listDirectory(ltoDirectory(relinkedDirectory(Directory))))
    if (uint64_t Size = 0; !sys::fs::file_size(Path, Size) && Size)
      Paths.emplace_back(LTOScope, Path);
  for (const auto &[Scope, Path] : Paths) {
    auto Object = readMachineCode(Path, P.triple());
    if (!Object)
      return Object.takeError();
    for (auto &F : Objects.emplace_back(Scope, std::move(*Object)).second) {
      // ThinLTO renames a local function that other units come to call.
      Functions[{Scope, F.Name.substr(0, F.Name.find(".llvm."))}] = &F;
      Scopes[&F] = Scope;
      if (F.Escapes)
        Visible[F.Name] = &F;
    }
  }
  return Error::success();
}

SetVector<Code> BuiltCode::reach(Code F, function_ref<bool(Code)> Enter) const {
  SetVector<Code> Reached;
  Reached.insert(F);
  for (size_t I = 0; I != Reached.size(); ++I)
    for (const CodeUse &U : Reached[I]->Uses)
      if (Code Next = targetOf(U); Next && Enter(Next))
        Reached.insert(Next);
  return Reached;
}

bool BuiltCode::leadsTo(Code F,
                        function_ref<bool(const CodeUse &)> Wanted) const {
  return any_of(F->Uses, Wanted) ||
         usesSymbol(reach(F, [](Code) { return true; }), Wanted);
}

void PromiseChecker::note(const Function &F, size_t Scope) {
  auto IsOn = [&](StringRef Name) {
    auto *Flag = mdconst::dyn_extract_or_null<ConstantInt>(
        F.getParent()->getModuleFlag(Name));
    return Flag && !Flag->isZero();
  };
  Promised Own;
  Own.Promises = promisesOf(F);
  Own.InstructionSet = instructionSetOf(F);
  Own.Alignment = F.getAlign().valueOrOne().value();
  Own.Nops = F.getFnAttributeAsParsedInteger("patchable-function-entry");
  Own.IsHandler = (Own.Promises & promise::Interrupt) ||
                  F.hasFnAttribute("cmse_nonsecure_entry");
  Attribute BTI = F.getFnAttribute("branch-target-enforcement");
  Own.NeedsLandingPad = BTI.isValid() ? BTI.getValueAsString() != "false"
                                      : IsOn("branch-target-enforcement") ||
                                            IsOn("cf-protection-branch");
  Own.ThunksReturns = F.hasFnAttribute(Attribute::FnRetThunkExtern);
  Own.AlwaysProtected = F.hasFnAttribute(Attribute::StackProtectReq);
  for (const Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->getCalledFunction()) {
      StringRef Callee = Call->getCalledFunction()->getName();
      Called.insert(Callee);
      Own.Callees.insert(Callee);
      for (const Value *Argument : Call->args())
        if (auto *Buffer = dyn_cast<AllocaInst>(getUnderlyingObject(Argument)))
          if (Buffer->isArrayAllocation() ||
              Buffer->getAllocatedType()->isArrayTy())
            Own.GivenBuffer.insert(Callee);
    }
  AllPromises |= Own.Promises;
  InstructionSets.insert(Own.InstructionSet);
  auto [It, IsNew] = Sources.try_emplace({Scope, F.getName().str()}, Own);
  // After LTO there is no telling which of two such functions has the name.
  if (!IsNew && (F.hasLocalLinkage() || It->second.Promises != Own.Promises))
    It->second = {};
}

const Promised *PromiseChecker::promised(size_t Scope, StringRef Name) const {
  for (StringRef Spelling : {Name, stemOf(Name)})
    if (auto It = Sources.find({Scope, Spelling.str()}); It != Sources.end())
      return &It->second;
  return nullptr;
}

const Promised *PromiseChecker::promisedBy(Code F) const {
  return F ? promised(After.Scopes.lookup(F), F->Name) : nullptr;
}

bool PromiseChecker::baselineReaches(Code Old, StringRef Name) const {
  return Before.leadsTo(
      Old, [&](const CodeUse &U) { return stemOf(U.Name) == stemOf(Name); });
}

std::string PromiseChecker::checkSection(const Promised &Own, Code Old,
                                         Code New) const {
  for (const CodeUse &U : Old->Uses) {
    Code Callee = Before.targetOf(U);
    if (!Callee || !U.Branches || Callee->Section == Old->Section)
      continue;
    const Promised *Its = promised(Before.Scopes.lookup(Callee), Callee->Name);
    if (Its && (Its->Promises & promise::Section) &&
        !After.leadsTo(New, [&](const CodeUse &Now) {
          Code Target = After.targetOf(Now);
          return Target && Target->Section == Callee->Section;
        }))
      return "has taken the code of '" + U.Name + "' out of section '" +
             Callee->Section + "'";
  }
  if (!(Own.Promises & promise::Section))
    return "";
  std::string Section = "section '" + Old->Section + "'";
  if (New->Section != Old->Section)
    return "has left " + Section;
  bool CallsByAddress =
      !New->IsDecoded || StringRef(Own.InstructionSet).contains("+long-calls");
  // A function that the baseline has too answers for itself.
  for (Code Part : After.reach(New, [&](Code F) {
         return F->Section == New->Section &&
                (isMade(F) ||
                 !Before.Functions.count({After.Scopes.lookup(F), F->Name}));
       }))
    for (const CodeUse &U : Part->Uses) {
      Code Callee = After.targetOf(U);
      if ((!U.Branches && !CallsByAddress) || Variables.contains(U.Name) ||
          (Callee && Callee->Section == New->Section))
        continue;
      // Outlined functions are numbered anew in each build.
      if (Callee && isMade(Callee) && !isExtracted(Callee)
              ? none_of(Before.reach(Old, isMade),
                        [&](Code F) { return F->Section != Old->Section; })
              : !baselineReaches(Old, U.Name))
        return "calls '" + U.Name + "', which is outside its " + Section;
    }
  return "";
}

std::string PromiseChecker::checkEntryAndReturn(const Promised &Own, Code Old,
                                                Code New) const {
  if (New->Alignment < std::min(Own.Alignment, Old->Alignment))
    return "has lost its alignment of " + std::to_string(Own.Alignment);
  if (Own.NeedsLandingPad && New->Escapes && Old->HasLandingPad &&
      !New->HasLandingPad)
    return "does not begin with its landing pad";
  if (New->Nops < std::min<uint64_t>(Own.Nops, Old->Nops) ||
      (Old->StartsWithFentry && !New->StartsWithFentry))
    return "has lost its patchable entry";
  // A leaf need not sign.
  if (Old->SignsReturn && !New->SignsReturn &&
      any_of(New->Uses, [](const CodeUse &U) {
        return U.Calls && !(U.Target && isMade(U.Target));
      }))
    return "does not sign its return address";
  SetVector<Code> Body = After.reach(New, isMade);
  auto ReturnsSo = [&](Code F) {
    return F->SpecialReturn == Old->SpecialReturn;
  };
  if (Own.IsHandler && !Old->SpecialReturn.empty() &&
      (none_of(Body, ReturnsSo) || New->HasPlainReturn > Old->HasPlainReturn))
    return "does not return with " + Old->SpecialReturn;
  auto IsBare = std::mem_fn(&ObjectFunction::HasPlainReturn);
  if (Own.ThunksReturns && any_of(Body, IsBare) &&
      none_of(Before.reach(Old, isMade), IsBare))
    return "returns without its return thunk";
  return "";
}

std::string PromiseChecker::checkCalls(const Promised &Own, Code Old,
                                       Code New) {
  SetVector<Code> Body = After.reach(New, isMade);
  for (Code Part : Body) {
    if (isOutlinedIR(Part)) {
      if (Own.Promises & OwnFrame)
        return "needs its own frame, but runs '" + Part->Name + "'";
      Code Other = Sharers.try_emplace(Part, New).first->second;
      if (promisedBy(Other)->InstructionSet != Own.InstructionSet)
        return "shares '" + Part->Name + "' with '" + Other->Name +
               "', which has another instruction set";
    }
    for (const CodeUse &U : Part->Uses) {
      const Promised *Its = promisedBy(After.targetOf(U));
      if (!Its || Own.Callees.contains(stemOf(U.Name)) ||
          (!U.Branches && New->IsDecoded))
        continue;
      bool IsThunk = New->Uses.size() == 1 && Its->Promises == Own.Promises;
      if (Its->IsHandler && (IsThunk || !Called.contains(U.Name)) &&
          !baselineReaches(Old, U.Name))
        return "calls '" + U.Name + "', an interrupt handler or secure entry";
      if (IsThunk && (Own.Promises & OwnFrame) && !baselineReaches(Old, U.Name))
        return "needs its own frame, but is a thunk for '" + U.Name + "'";
    }
  }

  // The check rightly goes if the buffer does, and moves with it into a
  // function that is merged or no longer inlined.
  auto Fails = [](const CodeUse &U) {
    return StringRef(U.Name).starts_with("__stack_chk_fail");
  };
  auto GetsBuffer = [&](const CodeUse &U) {
    return Own.GivenBuffer.contains(U.Name);
  };
  if (!(Own.Promises & promise::StackProtector) || none_of(Old->Uses, Fails) ||
      (!Own.AlwaysProtected && !usesSymbol(Body, GetsBuffer)))
    return "";
  SmallPtrSet<Code, 8> Apart;
  for (const CodeUse &U : Old->Uses)
    if (auto It = After.Functions.find({After.Scopes.lookup(New), U.Name});
        It != After.Functions.end() && !isMade(It->second))
      Apart.insert(It->second);
  bool Checks =
      usesSymbol(Body, Fails) ||
      usesSymbol(After.reach(New, [&](Code F) { return !Apart.contains(F); }),
                 Fails);
  return Checks ? "" : "has lost its stack protector";
}

std::string PromiseChecker::check(Code New) {
  const Promised *Own = promisedBy(New);
  if (!Own || Own->InstructionSet.empty())
    return "";
  auto Find = [&](const BuiltCode &Build, StringRef Name) {
    auto It = Build.Functions.find({After.Scopes.lookup(New), Name.str()});
    return It == Build.Functions.end() ? nullptr : It->second;
  };
  if (isExtracted(New)) {
    Code Whole = Find(Before, stemOf(New->Name));
    if (Own->Promises & OwnFrame)
      return "is split from a function that needs its own frame";
    if ((Own->Promises & promise::Section) && Whole &&
        Whole->Section != New->Section)
      return "has left section '" + Whole->Section + "'";
    return "";
  }
  Code Old = Find(Before, StringRef(New->Name).split(".llvm.").first);
  if (!Old)
    return "";
  std::string Broken = checkCalls(*Own, Old, New);
  if (Broken.empty())
    Broken = checkSection(*Own, Old, New);
  return Broken.empty() ? checkEntryAndReturn(*Own, Old, New) : Broken;
}

Expected<std::string> PromiseChecker::run(const Program &P, StringRef Baseline,
                                          StringRef Tuned) {
  for (size_t I = 0; I != P.Units.size(); ++I) {
    LLVMContext Context;
    SMDiagnostic Problem;
    auto M = parseIRFile(P.Units[I].Bitcode, Problem, Context);
    if (!M)
      return createFileError(P.Units[I].Bitcode,
                             createStringError(Problem.getMessage()));
    for (const GlobalVariable &Variable : M->globals())
      Variables.insert(Variable.getName());
    for (const Function &F : *M)
      if (!F.isDeclarationForLinker())
        note(F, P.Units[I].hasFlag("-flto=") ? LTOScope : I);
  }
  if (!(AllPromises & ~promise::InlineAssembly) && InstructionSets.size() < 2)
    return "";
  if (Error E = Before.read(P, Baseline))
    return E;
  if (Error E = After.read(P, Tuned))
    return E;
  for (const auto &[Scope, Functions] : After.Objects)
    for (const ObjectFunction &F : Functions)
      if (std::string Broken = check(&F); !Broken.empty())
        return "'" + F.Name + "' " + Broken;
  return "";
}

Expected<std::string> poset::findBrokenPromise(const Program &P,
                                               StringRef Baseline,
                                               StringRef Tuned) {
  return PromiseChecker().run(P, Baseline, Tuned);
}
