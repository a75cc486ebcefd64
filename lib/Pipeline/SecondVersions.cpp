//===- SecondVersions.cpp - Use a newer processor -------------------------===//
//
// Most x86-64 programs are built for the processors of 2003. Here a hot
// function, with all that has been inlined into it, becomes three:
//
// - f jumps to one of the other two. Its first call asks the processor.
// - f.x86_64 is the body as it was, and gets the module's ordering.
// - f.x86_64_v3 is a copy that may use AVX2 and BMI, and gets f's override.
//
// An ifunc would save the jump, but it needs glibc's loader, and changes the
// function's address. This way needs no library, relocation or constructor, so
// it also works in code that runs before them.
//
//===----------------------------------------------------------------------===//

#include "SecondVersions.h"
#include "Poset/Model/Versions.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {
/// A feature of the second version, and the bit by which CPUID tells of it.
struct Feature {
  enum Register : uint8_t { EAX, EBX, ECX };
  StringLiteral Name;
  uint32_t Leaf;
  Register Answer;
  unsigned Bit;
};

struct Versions {
  Function *First, *Second;
};
} // namespace

/// x86-64-v3 has more. But FMA and F16C can change results, and CX16 changes
/// how atomics take their locks.
static constexpr Feature Features[] = {
    {"sse3", 1, Feature::ECX, 0},          {"ssse3", 1, Feature::ECX, 9},
    {"sse4.1", 1, Feature::ECX, 19},       {"sse4.2", 1, Feature::ECX, 20},
    {"movbe", 1, Feature::ECX, 22},        {"popcnt", 1, Feature::ECX, 23},
    {"avx", 1, Feature::ECX, 28},          {"bmi", 7, Feature::EBX, 3},
    {"avx2", 7, Feature::EBX, 5},          {"bmi2", 7, Feature::EBX, 8},
    {"lzcnt", 0x80000001, Feature::ECX, 5}};

static constexpr StringLiteral FeaturesAttribute = "target-features";

static StringRef featuresOf(const Function &F) {
  return F.getFnAttribute(FeaturesAttribute).getValueAsString();
}

/// Whether \p F runs in an ordinary process, and its flags neither ask for the
/// newer instructions nor forbid them.
static bool isOpenToNewInstructions(const Function &F) {
  const Module &M = *F.getParent();
  Triple Target = compat::tripleOf(M);
  auto IsSettled = [](StringRef Given) {
    return is_contained({"+avx2", "+fma", "+fma4", "-sse", "-sse2"}, Given) ||
           (Given.consume_front("-") &&
            any_of(Features,
                   [&](const Feature &Own) { return Own.Name == Given; }));
  };
  return Target.getArch() == Triple::x86_64 && Target.isOSBinFormatELF() &&
         !isBareMetal(M) && M.getCodeModel() != CodeModel::Kernel &&
         !F.hasFnAttribute(Attribute::NoImplicitFloat) &&
         !F.hasFnAttribute("no-builtins") &&
         none_of(split(featuresOf(F), ','), IsSettled);
}

/// AVX passes such a value in other registers.
static bool hasWideVector(Type *T) {
  constexpr unsigned SSEBits = 128;
  return T->isVectorTy() ? T->getPrimitiveSizeInBits() > SSEBits
                         : any_of(T->subtypes(), hasWideVector);
}

/// Whether the source lets wider vectors change a floating-point result at \p
/// I, by a flag, a pragma or a library of vector functions.
static bool mayRoundDifferently(const Instruction &I,
                                const TargetLibraryInfo &Libraries) {
  if (isa<FPMathOperator>(I)) {
    FastMathFlags Flags = I.getFastMathFlags();
    // There is no instruction to contract to.
    Flags.setAllowContract(false);
    if (Flags.any())
      return true;
  }
  if (MDNode *Loop = I.getMetadata(LLVMContext::MD_loop);
      Loop && (findOptionMDForLoopID(Loop, "llvm.loop.vectorize.enable") ||
               findOptionMDForLoopID(Loop, "llvm.loop.vectorize.width")))
    return true;
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->getCalledFunction() &&
         (Call->hasFnAttr("vector-function-abi-variant") ||
          Libraries.isFunctionVectorizable(
              Call->getCalledFunction()->getName()));
}

static bool mayHaveVersions(const Function &F,
                            const TargetLibraryInfo &Libraries) {
  // The function's own address keeps its alignment.
  if ((promisesOf(F) & ~promise::Alignment) || holdsOf(F) || F.isVarArg() ||
      F.hasFnAttribute(Attribute::StrictFP) || !isOpenToNewInstructions(F) ||
      hasWideVector(F.getFunctionType()) ||
      any_of(F.args(), std::mem_fn(&Argument::hasPassPointeeByValueCopyAttr)) ||
      any_of(F, std::mem_fn(&BasicBlock::hasAddressTaken)))
    return false;
  return none_of(instructions(F), [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return mayRoundDifferently(I, Libraries) ||
           (Call && (Call->cannotDuplicate() ||
                     (!Call->getIntrinsicID() &&
                      hasWideVector(Call->getFunctionType()))));
  });
}

namespace {
/// The choice between the versions, which all functions of a module share.
class VersionChooser {
public:
  explicit VersionChooser(Module &M);

  /// Gives \p F, which has no body, one that jumps to the chosen version.
  void dispatch(Function &F, Versions To) const;

private:
  void defineChoose();
  /// It is volatile so that no pass parts the byte from its marker.
  Value *loadChoice(IRBuilder<> &B) const {
    LoadInst *Load = B.CreateLoad(B.getInt8Ty(), Choice, /*isVolatile=*/true);
    Load->setAtomic(AtomicOrdering::Monotonic);
    return Load;
  }

  Constant *Choice;
  Function *Choose;
};
} // namespace

static ConstantInt *constantFor(VersionChoice Value, IRBuilder<> &B) {
  return B.getInt8(static_cast<uint8_t>(Value));
}

VersionChooser::VersionChooser(Module &M) {
  IRBuilder<> B(M.getContext());
  // The string's terminator is the choice, which is not yet made.
  Constant *Bytes = ConstantDataArray::getString(M.getContext(), VersionMarker);
  auto *State =
      new GlobalVariable(M, Bytes->getType(), /*isConstant=*/false,
                         GlobalValue::InternalLinkage, Bytes, "poset.version");
  Choice = cast<Constant>(
      B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), State, VersionMarker.size()));

  Choose = Function::Create(FunctionType::get(B.getVoidTy(), false),
                            GlobalValue::InternalLinkage, "poset.choose", M);
  // Its callers still have their arguments in registers.
  Choose->setCallingConv(CallingConv::PreserveAll);
  for (auto Kind : {Attribute::NoInline, Attribute::NoUnwind})
    Choose->addFnAttr(Kind);
  Choose->addFnAttr("target-cpu", "x86-64");
  Choose->addFnAttr(FeaturesAttribute, "");
  defineChoose();
}

void VersionChooser::defineChoose() {
  LLVMContext &Context = Choose->getContext();
  auto *Entry = BasicBlock::Create(Context, "", Choose),
       *AskSystem = BasicBlock::Create(Context, "", Choose),
       *Done = BasicBlock::Create(Context, "", Choose);
  IRBuilder<> B(Entry);
  Type *Word = B.getInt32Ty();
  auto Ask = [&](uint32_t Leaf, Feature::Register Answer) {
    auto *CPUID = InlineAsm::get(
        FunctionType::get(StructType::get(Word, Word, Word, Word), {Word, Word},
                          false),
        "cpuid", "={ax},={bx},={cx},={dx},0,2", /*hasSideEffects=*/false);
    return B.CreateExtractValue(
        B.CreateCall(CPUID, {B.getInt32(Leaf), B.getInt32(0)}), Answer);
  };
  auto HasBits = [&](Value *Bits, uint32_t Mask) {
    return B.CreateICmpEQ(B.CreateAnd(Bits, Mask), B.getInt32(Mask));
  };

  constexpr uint32_t LastLeaf = 7, HasXGETBV = 1U << 27, SavesAVX = 0b110;
  std::map<std::pair<uint32_t, Feature::Register>, uint32_t> Masks{
      {{1, Feature::ECX}, HasXGETBV}};
  for (const Feature &Own : Features)
    Masks[{Own.Leaf, Own.Answer}] |= 1U << Own.Bit;
  Value *HasAll = B.CreateICmpUGE(Ask(0, Feature::EAX), B.getInt32(LastLeaf));
  for (auto [Question, Mask] : Masks)
    HasAll = B.CreateAnd(HasAll,
                         HasBits(Ask(Question.first, Question.second), Mask));
  B.CreateCondBr(HasAll, AskSystem, Done);

  // The operating system must also save the wide registers.
  B.SetInsertPoint(AskSystem);
  auto *XGETBV = InlineAsm::get(FunctionType::get(Word, Word, false), "xgetbv",
                                "={ax},{cx},~{dx}", /*hasSideEffects=*/true);
  Value *Answer =
      B.CreateSelect(HasBits(B.CreateCall(XGETBV, B.getInt32(0)), SavesAVX),
                     constantFor(VersionChoice::Second, B),
                     constantFor(VersionChoice::First, B));
  B.CreateBr(Done);

  B.SetInsertPoint(Done);
  PHINode *Chosen = B.CreatePHI(B.getInt8Ty(), 2);
  Chosen->addIncoming(constantFor(VersionChoice::First, B), Entry);
  Chosen->addIncoming(Answer, AskSystem);
  B.CreateStore(Chosen, Choice, /*isVolatile=*/true)
      ->setAtomic(AtomicOrdering::Monotonic);
  B.CreateRetVoid();
}

void VersionChooser::dispatch(Function &F, Versions To) const {
  LLVMContext &Context = F.getContext();
  auto NewBlock = [&] { return BasicBlock::Create(Context, "", &F); };
  BasicBlock *Entry = NewBlock(), *Second = NewBlock(), *First = NewBlock(),
             *FirstCall = NewBlock();
  IRBuilder<> B(Entry);
  SwitchInst *Switch = B.CreateSwitch(
      loadChoice(B), First, 2,
      MDBuilder(Context).createBranchWeights({1000, 1000000, 1}));
  Switch->addCase(constantFor(VersionChoice::Second, B), Second);
  Switch->addCase(constantFor(VersionChoice::NotYetMade, B), FirstCall);

  B.SetInsertPoint(FirstCall);
  B.CreateCall(Choose)->setCallingConv(Choose->getCallingConv());
  B.CreateCondBr(
      B.CreateICmpEQ(loadChoice(B), constantFor(VersionChoice::Second, B)),
      Second, First);

  auto Arguments = to_vector_of<Value *>(make_pointer_range(F.args()));
  for (auto [Block, Version] :
       {std::pair(First, To.First), std::pair(Second, To.Second)}) {
    B.SetInsertPoint(Block);
    CallInst *Jump = B.CreateCall(Version, Arguments);
    Jump->setCallingConv(F.getCallingConv());
    Jump->setAttributes(F.getAttributes().removeFnAttributes(Context));
    Jump->setTailCallKind(CallInst::TCK_MustTail);
    if (F.getReturnType()->isVoidTy())
      B.CreateRetVoid();
    else
      B.CreateRet(Jump);
  }
  // It now reads and writes the choice.
  for (auto Kind : {Attribute::Memory, Attribute::NoSync,
                    Attribute::Speculatable, Attribute::AlwaysInline})
    F.removeFnAttr(Kind);
}

/// Moves the body of \p F to a first version, and copies it to a second.
static Versions makeVersions(Function &F, const ResolvedPlan &R) {
  FunctionKey Key;
  const Point &Own = R.overrideFor(F);
  for (const auto &[Other, X] : R.Orderings.Functions)
    if (&X == &Own)
      Key = Other;

  ValueToValueMapTy Copies;
  Function *Second = CloneFunction(&F, Copies),
           *First = Function::Create(F.getFunctionType(), F.getLinkage(), "",
                                     F.getParent());
  First->copyAttributesFrom(&F);
  First->copyMetadata(&F, /*Offset=*/0);
  First->splice(First->end(), &F);
  for (auto [Old, New] : zip(F.args(), First->args()))
    Old.replaceAllUsesWith(&New);
  F.setSubprogram(nullptr);
  F.setPersonalityFn(nullptr);
  for (auto [Version, Suffix] : {std::pair(First, FirstVersionSuffix),
                                 std::pair(Second, SecondVersionSuffix)}) {
    Version->setName(F.getName() + Suffix);
    Version->setLinkage(GlobalValue::InternalLinkage);
    Version->setComdat(F.getComdat());
    Version->removeFnAttr(Attribute::AlwaysInline);
  }

  std::string All = featuresOf(F).str();
  for (const Feature &Added : Features)
    All += ((All.empty() ? "+" : ",+") + Added.Name).str();
  Second->addFnAttr(FeaturesAttribute, All);
  // The override was measured on the second version alone.
  carryKey(*Second, Key);
  carryKey(*First, {});
  carryKey(F, {});
  return {First, Second};
}

/// A version need not ask again which version of a callee to run.
static void callDirectly(const MapVector<Function *, Versions> &All) {
  for (Function *Versions::*Level : {&Versions::First, &Versions::Second})
    for (const auto &[Caller, Own] : All)
      for (Instruction &I : instructions(*(Own.*Level))) {
        auto *Call = dyn_cast<CallBase>(&I);
        Function *Callee = Call ? Call->getCalledFunction() : nullptr;
        // The linker or the loader could choose another definition.
        if (All.count(Callee) && Callee->isDSOLocal() &&
            Callee->isStrongDefinitionForLinker() && !Callee->hasComdat())
          Call->setCalledFunction(All.lookup(Callee).*Level);
      }
}

PreservedAnalyses AddSecondVersionsPass::run(Module &M,
                                             ModuleAnalysisManager &AM) {
  auto &OfFunctions =
      AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  MapVector<Function *, Versions> All;
  for (Function &F : M)
    if (!F.isDeclarationForLinker() &&
        valueOf(Mechanism::SecondVersion, R->Vocab, R->pointFor(F)) !=
            nullptr &&
        mayHaveVersions(F, OfFunctions.getResult<TargetLibraryAnalysis>(F)))
      All[&F];
  if (All.empty())
    return PreservedAnalyses::all();

  VersionChooser Choice(M);
  for (auto &[F, Own] : All) {
    OfFunctions.clear(*F, F->getName());
    Own = makeVersions(*F, *R);
    Choice.dispatch(*F, Own);
  }
  callDirectly(All);
  return PreservedAnalyses::none();
}
