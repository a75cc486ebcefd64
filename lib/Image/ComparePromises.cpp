//===- ComparePromises.cpp - What the attributes of a function ask --------===//

#include "ImagePair.h"
#include "Poset/Pipeline/Promises.h"

using namespace llvm;
using namespace poset;

namespace {

/// Holds one function to the promises that its source makes.
class PromiseComparer {
public:
  PromiseComparer(const ImagePair &Pair, const SourceFunction &Written,
                  const ImageSymbol &Before, const ImageSymbol &Now)
      : Pair(Pair), Written(Written), Before(Before), Now(Now),
        Body(Pair.New.reach(Now, wasOutlined)) {}

  // Each returns what is broken, in words, or else the empty string.
  std::string checkEntryAndReturn() const;
  std::string checkCalls() const;
  std::string checkSharing(
      DenseMap<const ImageSymbol *, const ImageSymbol *> &Sharers) const;
  std::string checkStackProtector() const;

private:
  static bool wasOutlined(const ImageSymbol &F) { return isOutlined(F.Name); }
  bool baselineReaches(StringRef Name) const;

  const ImagePair &Pair;
  const SourceFunction &Written;
  const ImageSymbol &Before, &Now;
  /// The function, and all that has been outlined from it.
  Side::Functions Body;
};

} // namespace

static constexpr unsigned OwnFrame =
    promise::Frame | promise::Setjmp | promise::DynamicStack;

static bool usesSymbol(const Side::Functions &Body,
                       function_ref<bool(StringRef)> IsWanted) {
  return any_of(Body, [&](const ImageSymbol *F) {
    return any_of(usesOf(*F),
                  [&](const ImageCall &Use) { return IsWanted(Use.Name); });
  });
}

bool PromiseComparer::baselineReaches(StringRef Name) const {
  return usesSymbol(
      Pair.Old.reach(Before, [](const ImageSymbol &) { return true; }),
      [&](StringRef Used) { return stemOf(Used) == stemOf(Name); });
}

std::string PromiseComparer::checkEntryAndReturn() const {
  const FunctionCode &Old = *Before.Code, &New = *Now.Code;
  unsigned Lost = Old.Traits & ~New.Traits;
  if (Now.Alignment < std::min(Written.Alignment, Before.Alignment))
    return "has lost its alignment of " + std::to_string(Written.Alignment);
  if (Written.NeedsLandingPad && (Now.IsGlobal || Now.IsAddressTaken) &&
      (Lost & trait::LandingPad))
    return "does not begin with its landing pad";
  if (New.Nops < std::min<uint64_t>(Written.Nops, Old.Nops) ||
      (Lost & trait::StartsWithFentry))
    return "has lost its patchable entry";
  // A leaf need not sign.
  if ((Lost & trait::SignsReturn) &&
      any_of(New.Calls, [](const ImageCall &Call) {
        return Call.Returns && !isOutlined(Call.Name);
      }))
    return "does not sign its return address";

  auto ReturnsSo = [&](const ImageSymbol *F) {
    return F->Code->SpecialReturn == Old.SpecialReturn;
  };
  if (Written.IsHandler && !Old.SpecialReturn.empty() &&
      (none_of(Body, ReturnsSo) ||
       (New.Traits & ~Old.Traits & trait::PlainReturn)))
    return "does not return with " + Old.SpecialReturn;
  auto IsBare = [](const ImageSymbol *F) {
    return F->Code->has(trait::PlainReturn);
  };
  if (Written.ThunksReturns && any_of(Body, IsBare) &&
      none_of(Pair.Old.reach(Before, wasOutlined), IsBare))
    return "returns without its return thunk";
  return "";
}

std::string PromiseComparer::checkSharing(
    DenseMap<const ImageSymbol *, const ImageSymbol *> &Sharers) const {
  for (const ImageSymbol *Part : Body) {
    if (!StringRef(Part->Name).starts_with("outlined_ir_func_"))
      continue;
    if (Written.Promises & OwnFrame)
      return "needs its own frame, but runs '" + Part->Name + "'";
    const ImageSymbol &Other = *Sharers.try_emplace(Part, &Now).first->second;
    if (Pair.Source.function(Other.Name, Other.File)->InstructionSet !=
        Written.InstructionSet)
      return "shares '" + Part->Name + "' with '" + Other.Name +
             "', which has another instruction set";
  }
  return "";
}

std::string PromiseComparer::checkCalls() const {
  const CallCounts &Source = Pair.Source.Calls;
  auto IsCalledBy = [](StringRef Name, const auto &Caller) {
    return Caller.second.count(stemOf(Name).str());
  };
  for (const ImageSymbol *Part : Body)
    for (const ImageCall &Call : Now.Code->has(trait::Decoded)
                                     ? Part->Code->Calls
                                     : Part->Code->Mentions) {
      const ImageSymbol *Callee = Pair.New.target(Call);
      const SourceFunction *Its =
          Callee ? Pair.Source.function(Callee->Name, Callee->File) : nullptr;
      if (!Its || (!Its->IsHandler && !(Written.Promises & OwnFrame)) ||
          IsCalledBy(Call.Name, *Source.find(stemOf(Now.Name).str())) ||
          baselineReaches(Call.Name))
        continue;
      bool IsThunk = Now.Code->Calls.size() + Now.Code->Mentions.size() == 1 &&
                     Its->Promises == Written.Promises;
      if (Its->IsHandler &&
          (IsThunk || none_of(Source, [&](const auto &Caller) {
             return IsCalledBy(Call.Name, Caller);
           })))
        return "calls '" + Call.Name +
               "', an interrupt handler or secure entry";
      if (IsThunk && (Written.Promises & OwnFrame))
        return "needs its own frame, but is a thunk for '" + Call.Name + "'";
    }
  return "";
}

/// The check rightly goes if the buffer does, and moves with the buffer into a
/// function that is merged or no longer inlined.
std::string PromiseComparer::checkStackProtector() const {
  auto Fails = [](StringRef Name) {
    return Name.starts_with("__stack_chk_fail");
  };
  auto GetsBuffer = [&](StringRef Name) {
    return Written.GivenBuffer.contains(Name);
  };
  if (!(Written.Promises & promise::StackProtector) ||
      none_of(usesOf(Before),
              [&](const ImageCall &Use) { return Fails(Use.Name); }) ||
      (!Written.AlwaysProtected && !usesSymbol(Body, GetsBuffer)))
    return "";
  auto IsPartOfIt = [&](const ImageSymbol &F) {
    return wasOutlined(F) || none_of(usesOf(Before), [&](const ImageCall &Use) {
             return Use.Name == F.Name;
           });
  };
  return usesSymbol(Pair.New.reach(Now, IsPartOfIt), Fails)
             ? ""
             : "has lost its stack protector";
}

void poset::comparePromises(ImagePair &Pair) {
  // The first function that was seen to run each outlined one.
  DenseMap<const ImageSymbol *, const ImageSymbol *> Sharers;
  for (const ImageSymbol &Now : Pair.New.Built.Symbols) {
    const ImageSymbol *Before = Now.Code ? Pair.Old.match(Now) : nullptr;
    const SourceFunction *Written =
        Before ? Pair.Source.function(Before->Name, Before->File) : nullptr;
    if (!Written || !Pair.Source.function(Now.Name, Now.File))
      continue;
    PromiseComparer Comparer(Pair, *Written, *Before, Now);
    Pair.report(Now, Comparer.checkSharing(Sharers));
    Pair.report(Now, Comparer.checkCalls());
    Pair.report(Now, Comparer.checkStackProtector());
    Pair.report(Now, Comparer.checkEntryAndReturn());
  }
}
