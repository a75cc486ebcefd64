//===- CodeGenGate.cpp - The back end, for each function ------------------===//
//
// Each optional pass of the code generator first asks its context's gate
// whether to run on a function. Nearly all passes run on one function before
// any runs on the next, so that is also the moment to give it options of its
// own.
//
//===----------------------------------------------------------------------===//

#include "CodeGenGate.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/GlobalOptions.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/ValueHandle.h"

using namespace llvm;
using namespace poset;

namespace {
struct CodeGenSettings {
  SmallVector<StringRef> Skipped;
  FunctionOptions Options;
};

/// What a thread is compiling.
class CodeGenState {
public:
  void add(Function &F, CodeGenSettings Settings);
  bool shouldRun(StringRef Pass, StringRef Unit);

private:
  void enter(const CodeGenSettings *Next);

  /// In the order in which they are compiled, unless they are deleted first.
  std::vector<std::pair<WeakVH, CodeGenSettings>> Functions;
  StringMap<size_t> Indices;
  const CodeGenSettings *Current = nullptr;
  /// The function that the next loop is in, if it has any.
  size_t OwnerOfLoops = 0;
};

/// A context does not own its gate, so one serves them all.
struct CodeGenGate : OptPassGate {
  bool shouldRunPass(StringRef Pass, StringRef Unit) SINCE(21, const) override;
  bool isEnabled() const override { return true; }
};
} // namespace

static thread_local CodeGenState Compiling;

void CodeGenState::add(Function &F, CodeGenSettings Settings) {
  Indices[F.getName()] = Functions.size();
  Functions.emplace_back(&F, std::move(Settings));
}

void CodeGenState::enter(const CodeGenSettings *Next) {
  if (Next == Current)
    return;
  if (Current)
    Current->Options.leave();
  if (Next)
    Next->Options.enter();
  Current = Next;
}

bool CodeGenState::shouldRun(StringRef Pass, StringRef Unit) {
  // Strength reduction may be the first pass to ask about a function, and names
  // only a loop. But memcmp is always expanded right after it.
  if (Pass == "Loop Strength Reduction") {
    while (OwnerOfLoops < Functions.size() && !Functions[OwnerOfLoops].first)
      ++OwnerOfLoops;
    enter(OwnerOfLoops < Functions.size() ? &Functions[OwnerOfLoops].second
                                          : nullptr);
  } else if (Unit.consume_front("function (") && Unit.consume_back(")")) {
    auto It = Indices.find(Unit);
    enter(It == Indices.end() ? nullptr : &Functions[It->second].second);
    if (It != Indices.end() &&
        (Pass == "expand-memcmp" || Pass.starts_with("Expand memcmp")))
      OwnerOfLoops = It->second + 1;
  } else if (!Unit.starts_with("loop")) {
    enter(nullptr);
  }
  return !Current || !is_contained(Current->Skipped, Pass);
}

bool CodeGenGate::shouldRunPass(StringRef Pass, StringRef Unit)
    SINCE(21, const) {
  // The user's -opt-bisect-limit still counts.
  OptPassGate &Users = getGlobalPassGate();
  bool IsAllowed = !Users.isEnabled() || Users.shouldRunPass(Pass, Unit);
  return Compiling.shouldRun(Pass, Unit) && IsAllowed;
}

/// Whether the back end would make a tail call of a call in \p Block that
/// shares a return with others.
static bool mayEndInTailCall(const BasicBlock &Block) {
  const BasicBlock *Next = Block.getSingleSuccessor();
  const auto *Call = dyn_cast_or_null<CallInst>(Block.back().getPrevNode());
  return Call && Call->isTailCall() && Next && isa<ReturnInst>(Next->back());
}

/// A function in another file may call back, so it need not be marked
/// recursive.
static bool needsPreparation(const Function &F) {
  return any_of(F, mayEndInTailCall) || F.hasProfileData() ||
         F.hasFnAttribute(Attribute::Hot) || F.hasFnAttribute(Attribute::Cold);
}

static CodeGenSettings settingsOf(const Function &F, const ResolvedPlan &R,
                                  bool MaySetOptions) {
  CodeGenSettings Settings;
  unsigned Promises = promisesOf(F);
  const Point &X = R.pointFor(F);
  for (auto [P, Number] : zip(R.Vocab.Parameters, X.Values))
    if (Number && infoOf(P).Means == Mechanism::SkipPass &&
        !(Promises && (infoOf(P).Risks & risk::Guarded)) &&
        !((infoOf(P).Risks & risk::Stack) && needsPreparation(F)))
      append_range(Settings.Skipped, split(infoOf(P).PassNames, '|'));
  if (MaySetOptions)
    Settings.Options = {R.Vocab, X, R.Orderings.Module};
  return Settings;
}

void poset::steerCodeGen(Module &M, const ResolvedPlan &R, bool MaySetOptions) {
  static CodeGenGate Gate;
  Compiling = CodeGenState();
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    CodeGenSettings Own = settingsOf(F, R, MaySetOptions);
    if (!Own.Skipped.empty() || !Own.Options.empty())
      M.getContext().setOptPassGate(Gate);
    Compiling.add(F, std::move(Own));
  }
}
