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
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"

using namespace llvm;
using namespace poset;

namespace {
struct CodeGenSettings {
  SmallVector<StringRef> Skipped;
  FunctionOptions Options;
};

/// What a thread is compiling.
struct CodeGenState {
  void enter(const CodeGenSettings *Next);

  StringMap<CodeGenSettings> ByFunction;
  const CodeGenSettings *Current = nullptr;
};

/// A context does not own its gate, so one serves them all.
struct CodeGenGate : OptPassGate {
  bool shouldRunPass(StringRef Pass, StringRef Unit) SINCE(22, const) override;
  bool isEnabled() const override { return true; }
};
} // namespace

static thread_local CodeGenState Compiling;

void CodeGenState::enter(const CodeGenSettings *Next) {
  if (Next == Current)
    return;
  if (Current)
    Current->Options.leave();
  if (Next)
    Next->Options.enter();
  Current = Next;
}

bool CodeGenGate::shouldRunPass(StringRef Pass, StringRef Unit)
    SINCE(22, const) {
  // The user's -opt-bisect-limit still counts.
  if (OptPassGate &Users = getGlobalPassGate();
      Users.isEnabled() && !Users.shouldRunPass(Pass, Unit))
    return false;
  // A loop belongs to the function that was named last.
  if (Unit.consume_front("function (") && Unit.consume_back(")")) {
    auto It = Compiling.ByFunction.find(Unit);
    Compiling.enter(It == Compiling.ByFunction.end() ? nullptr : &It->second);
  } else if (!Unit.starts_with("loop")) {
    Compiling.enter(nullptr);
  }
  return !Compiling.Current || !is_contained(Compiling.Current->Skipped, Pass);
}

static CodeGenSettings settingsOf(const Function &F, const ResolvedPlan &R,
                                  bool MaySetOptions) {
  CodeGenSettings Settings;
  unsigned Promises = promisesOf(F);
  // Other code might call a library routine outside its section.
  if (Promises & promise::Section)
    return Settings;
  const Point &X = R.pointFor(F);
  for (auto [P, Number] : zip(R.Vocab.Parameters, X.Values))
    if (Number && infoOf(P).Means == Mechanism::SkipPass &&
        !(Promises && (infoOf(P).Risks & risk::Guarded)))
      append_range(Settings.Skipped, split(infoOf(P).PassNames, '|'));
  if (MaySetOptions)
    Settings.Options = {R.Vocab, X, R.Orderings.Module};
  return Settings;
}

void poset::steerCodeGen(Module &M, const ResolvedPlan &R, bool MaySetOptions) {
  static CodeGenGate Gate;
  Compiling = {};
  for (const Function &F : M) {
    if (F.isDeclaration() || F.hasOptNone())
      continue;
    if (CodeGenSettings Own = settingsOf(F, R, MaySetOptions);
        !Own.Skipped.empty() || !Own.Options.empty())
      Compiling.ByFunction[F.getName()] = std::move(Own);
  }
  if (!Compiling.ByFunction.empty())
    M.getContext().setOptPassGate(Gate);
}
