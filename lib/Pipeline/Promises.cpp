//===- Promises.cpp - What tuning must not change in a function -----------===//

#include "Poset/Pipeline/Promises.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

/// By their spelling, which stays when LLVM makes an enumerator of a string.
static constexpr std::pair<StringLiteral, unsigned> PromisingAttributes[] = {
    {"implicit-section-name", promise::Section},
    {"no_caller_saved_registers", promise::CallingConvention},
    {"no_callee_saved_registers", promise::CallingConvention},
    {"aarch64_pstate_sm_enabled", promise::CallingConvention},
    {"aarch64_pstate_sm_compatible", promise::CallingConvention},
    {"aarch64_pstate_sm_body", promise::CallingConvention},
    {"interrupt", promise::Interrupt},
    {"signal", promise::Interrupt},
    {"cmse_nonsecure_entry", promise::Security},
    {"zero-call-used-regs", promise::Security},
    {"speculative_load_hardening", promise::Security},
    {"safestack", promise::Security},
    {"shadowcallstack", promise::Security},
    {"branch-target-enforcement", promise::ControlFlow},
    {"sign-return-address", promise::ControlFlow},
    {"guarded-control-stack", promise::ControlFlow},
    {"ptrauth-returns", promise::ControlFlow},
    {"hw-shadow-stack", promise::ControlFlow},
    {"fn_ret_thunk_extern", promise::ControlFlow},
    {"nocf_check", promise::ControlFlow},
    {"sspreq", promise::StackProtector},
    {"patchable-function", promise::PatchableEntry},
    {"patchable-function-entry", promise::PatchableEntry},
    {"patchable-function-prefix", promise::PatchableEntry},
    {"fentry-call", promise::PatchableEntry},
    {"function-instrument", promise::PatchableEntry},
    {"xray-instruction-threshold", promise::PatchableEntry},
    {"instrument-function-entry-inlined", promise::PatchableEntry},
    {"naked", promise::Frame},
    {"alignstack", promise::Frame},
    {"stackrealign", promise::Frame},
    {"split-stack", promise::Frame},
    {"returns_twice", promise::Setjmp}};

static constexpr StringLiteral ControlFlowModuleFlags[] = {
    "branch-target-enforcement",
    "cf-protection-branch",
    "cf-protection-return",
    "cfguard",
    "kcfi",
    "sign-return-address"};

static constexpr StringLiteral ControlFlowFeatures[] = {"+harden-sls", "+lvi-",
                                                        "+retpoline", "+seses"};

static unsigned promisesOfAttribute(Attribute Own) {
  StringRef Name = Own.isStringAttribute()
                       ? Own.getKindAsString()
                       : Attribute::getNameFromAttrKind(Own.getKindAsEnum());
  if (Own.isStringAttribute() &&
      is_contained({"false", "none", "skip"}, Own.getValueAsString()))
    return 0;
  for (auto [Spelling, Promise] : PromisingAttributes)
    if (Name == Spelling)
      return Promise;
  return 0;
}

static unsigned promisesOfInstruction(const Instruction &I) {
  if (const auto *Alloca = dyn_cast<AllocaInst>(&I)) {
    unsigned Promises =
        Alloca->isStaticAlloca() ? 0 : unsigned(promise::DynamicStack);
    if (I.getFunction()->hasStackProtectorFnAttr() &&
        (Alloca->isArrayAllocation() ||
         Alloca->getAllocatedType()->isAggregateType()))
      Promises |= promise::StackProtector;
    return Promises;
  }
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return 0;
  if (Call->isInlineAsm())
    return promise::InlineAssembly;
  if (Call->hasFnAttr(Attribute::ReturnsTwice))
    return promise::Setjmp;
  if (Call->hasFnAttr("cmse_nonsecure_call"))
    return promise::Security;
  switch (Call->getIntrinsicID()) {
  case Intrinsic::addressofreturnaddress:
  case Intrinsic::eh_dwarf_cfa:
  case Intrinsic::eh_return_i32:
  case Intrinsic::eh_return_i64:
  case Intrinsic::eh_unwind_init:
  case Intrinsic::frameaddress:
  case Intrinsic::read_register:
  case Intrinsic::read_volatile_register:
  case Intrinsic::returnaddress:
  case Intrinsic::sponentry:
  case Intrinsic::write_register:
    return promise::Frame;
  case Intrinsic::eh_sjlj_longjmp:
  case Intrinsic::eh_sjlj_setjmp:
    return promise::Setjmp;
  case Intrinsic::stackrestore:
  case Intrinsic::stacksave:
    return promise::DynamicStack;
  default:
    return 0;
  }
}

static bool protectsControlFlow(const Function &F) {
  auto IsOn = [&](StringRef Name) {
    auto *Flag = mdconst::dyn_extract_or_null<ConstantInt>(
        F.getParent()->getModuleFlag(Name));
    return Flag && !Flag->isZero();
  };
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  return F.hasMetadata(LLVMContext::MD_type) ||
         any_of(ControlFlowModuleFlags, IsOn) ||
         any_of(ControlFlowFeatures,
                [&](StringRef Name) { return Features.contains(Name); });
}

unsigned poset::promisesOf(const Function &F) {
  unsigned Promises = 0;
  // Clang puts C++'s initialisers there, as a hint to the linker.
  if (F.hasSection() && F.getSection() != ".text.startup")
    Promises |= promise::Section;
  // Every C++ method is aligned to two bytes.
  if (F.getAlign().valueOrOne() > 2)
    Promises |= promise::Alignment;
  // The optimiser gives the last two to functions that nobody else can call.
  if (!is_contained<std::array<CallingConv::ID, 5>>(
          {CallingConv::C, CallingConv::ARM_AAPCS, CallingConv::ARM_AAPCS_VFP,
           CallingConv::Fast, CallingConv::Cold},
          F.getCallingConv()))
    Promises |= promise::CallingConvention;
  if (F.getCallingConv() == CallingConv::X86_INTR)
    Promises |= promise::Interrupt;
  if (protectsControlFlow(F))
    Promises |= promise::ControlFlow;
  if (F.hasPrefixData() || F.hasPrologueData() ||
      F.hasMetadata(LLVMContext::MD_func_sanitize))
    Promises |= promise::PatchableEntry;
  for (Attribute Own : F.getAttributes().getFnAttrs())
    Promises |= promisesOfAttribute(Own);
  for (const Instruction &I : instructions(F))
    Promises |= promisesOfInstruction(I);
  return Promises;
}

std::string poset::instructionSetOf(const Function &F) {
  return (F.getFnAttribute("target-cpu").getValueAsString() + " " +
          F.getFnAttribute("target-features").getValueAsString())
      .str();
}
