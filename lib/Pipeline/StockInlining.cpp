//===- StockInlining.cpp - Inline as clang would --------------------------===//

#include "StockInlining.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace poset;

/// always_inline overrides the inliner's check that caller and callee agree on
/// such things as target features, so it goes only on calls where they do.
void poset::forceInlining(CallBase &Call) {
  const Function &Caller = *Call.getCaller(),
                 &Callee = *Call.getCalledFunction();
  if (!Call.isNoInline() && !Callee.isInterposable() &&
      !Callee.isPresplitCoroutine() && !Caller.hasOptNone() &&
      instructionSetOf(Caller) == instructionSetOf(Callee) &&
      Caller.getFnAttribute("no-builtins") ==
          Callee.getFnAttribute("no-builtins") &&
      Caller.nullPointerIsDefined() == Callee.nullPointerIsDefined() &&
      AttributeFuncs::areInlineCompatible(Caller, Callee))
    Call.addFnAttr(Attribute::AlwaysInline);
}

/// The direct calls in \p F of functions that have a body here.
static SmallVector<CallBase *> localCalls(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Function *Callee = Call->getCalledFunction();
          Callee && !Callee->isDeclaration())
        Calls.push_back(Call);
  return Calls;
}

HoldHostsPass::HoldHostsPass(Module &M) {
  for (const Function &F : M)
    if (holdsOf(F) & hold::ConstantTime)
      ConstantTime.insert(stemOf(F.getName()));
  if (!ConstantTime.empty())
    Written = countCalls(M);
}

void HoldHostsPass::hold(Module &M, const CallCounts &Left) const {
  for (Function &F : M)
    if (auto It = Left.find(stemOf(F.getName()).str());
        It != Left.end() &&
        any_of(findInlined(It->first, Written, Left, It->second),
               [&](StringRef Part) { return ConstantTime.contains(Part); }))
      addHolds(F, hold::ConstantTime);
}

PreservedAnalyses HoldHostsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!ConstantTime.empty())
    hold(M, countCalls(M));
  return PreservedAnalyses::all();
}

namespace {

struct Silence : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &) override { return true; }
};

/// What a function's code gives up when it is inlined into another.
struct InliningContext {
  explicit InliningContext(const Function &F);

  bool isLostIn(const InliningContext &Caller) const {
    return MustStayApart || Hardening != Caller.Hardening ||
           (!Section.empty() && Section != Caller.Section);
  }

  StringRef Section;
  unsigned Hardening;
  bool MustStayApart;
};

/// Decides the calls of one module as the stock pipeline does.
class Pinner {
public:
  Pinner(Module &M, const ResolvedPlan &R);

  bool isNeeded() const { return !Sensitive.empty() || !Guarded.empty(); }
  void pin(const CallCounts &Stock);

private:
  void findBuffers();
  /// Whether the plan could inline a buffer at \p Call, which ends up in \p
  /// Host.
  bool mayAddBuffer(const CallBase &Call, const Function &Host,
                    const CallCounts &Stock) const;
  /// Decides the calls in \p F and in all that \p Stock inlines into it.
  void follow(Function &F, const CallCounts &Stock);

  Module &M;
  /// The calls whose inlining could break a promise.
  SmallVector<CallBase *> Sensitive;
  /// The functions that may take in only what the stock pipeline gives them.
  SetVector<Function *> Guarded;
  /// Those that have a buffer on the stack, or call one that has.
  SetVector<Function *> WithBuffers;
  /// Those for which the plan overrules the inliner's own judgement.
  SetVector<const Function *> Steered;
  SmallVector<CallBase *> Blocked;
};

} // namespace

static constexpr unsigned ExactHolds =
    hold::Placed | hold::PlacedByScript | hold::ConstantTime | hold::StartUp;

/// The calls that are left once the stock pipeline has done its inlining.
static CallCounts findStockCalls(const Module &M, const ResolvedPlan &R,
                                 bool IsLink, ModuleAnalysisManager &AM) {
  std::string Bitcode = bitcodeOf(M);
  auto Inline = [&] {
    // In a context of its own, the copy adds nothing to the user's remarks.
    LLVMContext Context;
    Context.setDiagnosticHandler(std::make_unique<Silence>());
    std::unique_ptr<Module> Copy =
        cantFail(parseBitcodeFile({Bitcode, ""}, Context));
    PassBuilder()
        .buildModuleSimplificationPipeline(
            IsLink ? OptimizationLevel::O2 : R.Level, ThinOrFullLTOPhase::None)
        .run(*Copy, AM);
    AM.clear();
    return countCalls(*Copy);
  };
  if (!R.Recall)
    return Inline();
  return readCallCounts(
      R.Recall(Bitcode, [&] { return writeCallCounts(Inline()); }));
}

/// If \p Caller is inlined everywhere itself, any of its callers counts.
static bool inlines(const CallCounts &Stock, const Function &Callee,
                    const Function &Caller) {
  std::string Name = stemOf(Callee.getName()).str();
  auto It = Stock.find(stemOf(Caller.getName()).str());
  if (It != Stock.end())
    return !It->second.count(Name);
  return none_of(make_second_range(Stock),
                 [&](const auto &Calls) { return Calls.count(Name); });
}

InliningContext::InliningContext(const Function &F) {
  unsigned Promises = promisesOf(F);
  if (F.hasSection() && (Promises & promise::Section))
    Section = F.getSection();
  else if (Promises & promise::Section)
    Section = F.getFnAttribute("implicit-section-name").getValueAsString();
  Hardening = Promises & (promise::CallingConvention | promise::Interrupt |
                          promise::Security | promise::ControlFlow |
                          promise::PatchableEntry);
  if (F.hasStackProtectorFnAttr())
    Hardening |= promise::StackProtector;
  MustStayApart = (Promises & promise::Frame) || (holdsOf(F) & ExactHolds);
}

void Pinner::findBuffers() {
  constexpr uint64_t MaxPlainBytes = 16;
  auto IsBuffer = [&](const Instruction &I) {
    const auto *Variable = dyn_cast<AllocaInst>(&I);
    if (!Variable)
      return false;
    auto Bytes = Variable->getAllocationSize(M.getDataLayout());
    return !Bytes || Bytes->getKnownMinValue() > MaxPlainBytes;
  };
  for (Function &F : M)
    if (any_of(instructions(F), IsBuffer))
      WithBuffers.insert(&F);
  for (size_t I = 0; I != WithBuffers.size(); ++I)
    for (User *U : WithBuffers[I]->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        WithBuffers.insert(Call->getFunction());
}

Pinner::Pinner(Module &M, const ResolvedPlan &R) : M(M) {
  // Without a training's check of the whole image, any frame may be on the
  // deepest chain of calls.
  bool GuardsAllFrames = !R.Roles && isBareMetal(M);
  bool SteersAll = R.steersAllInlining();
  for (const Function &F : M)
    if (!F.isDeclaration() && (SteersAll || R.steersInlining(R.overrideFor(F))))
      Steered.insert(&F);
  if (!Steered.empty())
    findBuffers();
  DenseMap<const Function *, InliningContext> Contexts;
  for (const Function &F : M)
    Contexts.try_emplace(&F, F);

  for (Function &F : M)
    for (CallBase *Call : localCalls(F)) {
      Function *Callee = Call->getCalledFunction();
      if (Call->isNoInline())
        continue;
      if (Contexts.find(Callee)->second.isLostIn(Contexts.find(&F)->second))
        Sensitive.push_back(Call);
      if ((holdsOf(F) & ExactHolds) ||
          ((GuardsAllFrames || (holdsOf(F) & hold::Recursive)) &&
           WithBuffers.contains(Callee)))
        Guarded.insert(&F);
    }
}

bool Pinner::mayAddBuffer(const CallBase &Call, const Function &Host,
                          const CallCounts &Stock) const {
  Function *Callee = Call.getCalledFunction();
  const Function *Part = Call.getCaller();
  // A call that is blocked in a part is blocked for all the hosts of that part,
  // so no more are blocked than have to be.
  return WithBuffers.contains(Callee) && !inlines(Stock, *Callee, *Part) &&
         (Steered.contains(&Host) || Steered.contains(Part) ||
          Steered.contains(Callee));
}

void Pinner::follow(Function &F, const CallCounts &Stock) {
  unsigned Holds = holdsOf(F) & ExactHolds;
  SetVector<Function *> Parts;
  Parts.insert(&F);
  for (size_t I = 0; I != Parts.size(); ++I)
    for (CallBase *Call : localCalls(*Parts[I])) {
      Function *Callee = Call->getCalledFunction();
      if (!inlines(Stock, *Callee, F)) {
        if (Holds || mayAddBuffer(*Call, F, Stock))
          Blocked.push_back(Call);
        continue;
      }
      if (Holds)
        forceInlining(*Call);
      Parts.insert(Callee);
    }
}

void Pinner::pin(const CallCounts &Stock) {
  HoldHostsPass(M).hold(M, Stock);
  // A function that loses the code of a callee may be inlined in its turn.
  for (size_t I = 0; I != Steered.size(); ++I)
    for (const User *U : Steered[I]->users())
      if (const auto *Call = dyn_cast<CallBase>(U);
          Call && inlines(Stock, *Steered[I], *Call->getCaller()))
        Steered.insert(Call->getCaller());
  for (CallBase *Call : Sensitive) {
    if (inlines(Stock, *Call->getCalledFunction(), *Call->getCaller()))
      forceInlining(*Call);
    else
      Blocked.push_back(Call);
  }
  for (Function &F : M)
    if ((Guarded.contains(&F) || (holdsOf(F) & ExactHolds)) &&
        Stock.count(stemOf(F.getName()).str()))
      follow(F, Stock);

  // Code that has to end up in RAM comes before code that had better not.
  for (CallBase *Call : Blocked)
    if (!Call->hasFnAttr(Attribute::AlwaysInline))
      Call->setIsNoInline();
}

/// The linker's own passes follow no plan, but what they inline depends on the
/// code that a plan gives them. A callee's floating-point code would then have
/// the prologue save FPU registers, perhaps before the FPU is on.
static void keepOtherFilesOutOfStartUp(Module &M, ModuleAnalysisManager &AM) {
  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  for (Function *F : findStartUpCode(M)) {
    const TargetTransformInfo &Costs = FAM.getResult<TargetIRAnalysis>(*F);
    if (Costs.getFPOpCost(Type::getFloatTy(M.getContext())) ==
        TargetTransformInfo::TCC_Expensive)
      continue;
    for (CallBase *Call : numberedCalls(*F))
      if (Call->getCalledFunction()->isDeclaration())
        Call->setIsNoInline();
  }
}

void poset::pinInlining(Module &M, const ResolvedPlan &R,
                        const HostOptions &Host, ModuleAnalysisManager &AM) {
  if (!Host.isLink() && R.inlinesAsStock())
    return;
  Pinner Calls(M, R);
  if (Calls.isNeeded())
    Calls.pin(findStockCalls(M, R, Host.isLink(), AM));
  if (Host.isPreLink())
    keepOtherFilesOutOfStartUp(M, AM);
}
