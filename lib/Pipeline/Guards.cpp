//===- Guards.cpp - Keep levers from breaking promises --------------------===//

#include "Guards.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/MergeFunctions.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include <set>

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

namespace {

/// The calls that are left once the stock pipeline has done its inlining.
class StockCalls {
public:
  StockCalls(const Module &M, OptimizationLevel Level,
             ModuleAnalysisManager &AM);

  bool has(const Function &F) const { return Callees.count(stemOf(F)); }
  bool inlines(const Function &Callee, const Function &Caller) const {
    auto It = Callees.find(stemOf(Caller));
    return !(It == Callees.end() ? AllCallees : It->second)
                .count(stemOf(Callee));
  }

private:
  /// A specialisation counts as its original.
  static std::string stemOf(const Function &F) {
    return F.getName().split('.').first.str();
  }

  std::map<std::string, std::set<std::string>> Callees;
  std::set<std::string> AllCallees;
};

/// What a function's code gives up when it is inlined into another.
struct InliningContext {
  explicit InliningContext(const Function &F);

  StringRef Section;
  unsigned Hardening;
  bool ReadsFrame;
};

} // namespace

StockCalls::StockCalls(const Module &M, OptimizationLevel Level,
                       ModuleAnalysisManager &AM) {
  // The user asked for no remarks on a copy.
  LLVMContext &Context = M.getContext();
  std::unique_ptr<DiagnosticHandler> Handler = Context.getDiagnosticHandler();
  Context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  std::unique_ptr<Module> Copy = CloneModule(M);
  PassBuilder()
      .buildModuleSimplificationPipeline(Level, ThinOrFullLTOPhase::None)
      .run(*Copy, AM);
  AM.clear();
  Context.setDiagnosticHandler(std::move(Handler));

  for (Function &F : *Copy) {
    std::set<std::string> &Own = Callees[stemOf(F)];
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        if (const Function *Callee = Call->getCalledFunction())
          Own.insert(*AllCallees.insert(stemOf(*Callee)).first);
  }
}

InliningContext::InliningContext(const Function &F) {
  unsigned Promises = promisesOf(F);
  if (Promises & promise::Section)
    Section =
        F.hasSection()
            ? F.getSection()
            : F.getFnAttribute("implicit-section-name").getValueAsString();
  Hardening = Promises & (promise::CallingConvention | promise::Interrupt |
                          promise::Security | promise::ControlFlow |
                          promise::PatchableEntry);
  if (F.hasStackProtectorFnAttr())
    Hardening |= promise::StackProtector;
  ReadsFrame = Promises & promise::Frame;
}

static bool isStock(const ResolvedPlan &R) {
  Vocabulary Stock = stockVocabulary(R.Level);
  return R.Orderings.Functions.empty() &&
         R.Vocab.settings(R.Orderings.Module).empty() &&
         pipelineText(R.Vocab, R.Orderings.Module) ==
             pipelineText(Stock, Stock.reference());
}

void poset::pinInlining(Module &M, const ResolvedPlan &R,
                        ModuleAnalysisManager &AM) {
  DenseMap<const Function *, InliningContext> Contexts;
  for (const Function &F : M)
    Contexts.try_emplace(&F, F);
  auto ContextOf = [&](const Function *F) { return Contexts.find(F)->second; };
  // Each call that matters, and whether inlining it could break a promise.
  SmallVector<std::pair<CallBase *, bool>> Sensitive;
  for (Function &F : M)
    for (CallBase *Call : localCalls(F)) {
      InliningContext Caller = ContextOf(&F),
                      Callee = ContextOf(Call->getCalledFunction());
      bool Loses =
          Callee.ReadsFrame || Callee.Hardening != Caller.Hardening ||
          (!Callee.Section.empty() && Callee.Section != Caller.Section);
      if (!Call->isNoInline() && (Loses || !Caller.Section.empty()))
        Sensitive.emplace_back(Call, Loses);
    }
  if (Sensitive.empty() || isStock(R))
    return;

  StockCalls Stock(M, R.Level, AM);
  for (auto [Call, Loses] : Sensitive) {
    if (!Loses || Call->hasFnAttr(Attribute::AlwaysInline))
      continue;
    if (Stock.inlines(*Call->getCalledFunction(), *Call->getCaller()))
      forceInlining(*Call);
    else
      Call->setIsNoInline();
  }
  // All that the stock pipeline pulls into a section must still end up there.
  for (Function &F : M) {
    if (ContextOf(&F).Section.empty() || !Stock.has(F))
      continue;
    SetVector<Function *> Parts;
    Parts.insert(&F);
    for (size_t I = 0; I != Parts.size(); ++I)
      for (CallBase *Call : localCalls(*Parts[I]))
        if (Function *Callee = Call->getCalledFunction();
            Stock.inlines(*Callee, F)) {
          forceInlining(*Call);
          Parts.insert(Callee);
        }
  }
}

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
        promisesOf(F) ? std::vector{reinterpret_cast<uintptr_t>(&F)}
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
    for (CallBase *Call : localCalls(F))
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
