//===- CompareStack.cpp - How far the stack may grow ----------------------===//

#include "CallChains.h"
#include "ImagePair.h"
#include "Poset/Pipeline/CallSites.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// What a recursive frame, and the chain from a handler, may always grow by.
static constexpr uint64_t SlackOfFrame = 16, SlackOfChain = 32;

static uint64_t limitOf(uint64_t Before, uint64_t Slack) {
  return Before + std::max(Slack, Before / 10);
}

namespace {

class StackComparer {
public:
  explicit StackComparer(ImagePair &Pair)
      : Pair(Pair), Old(Pair.Old.Built), New(Pair.New.Built) {}

  void compareRecursion(const ImageSymbol &Now);
  void compareChains();
  void compareExits();

private:
  /// The largest frame that the baseline has for \p Now.
  unsigned frameBefore(const ImageSymbol &Now) const;
  bool anyOnCycle(const ImageSymbol &Now,
                  function_ref<bool(const ImageSymbol *)> Test) const;
  /// Whether \p Now holds more stack than before while it calls \p Callee, as
  /// when it has lost a tail call.
  bool holdsMoreDuring(const ImageSymbol &Now, StringRef Callee) const;
  /// Blames the functions of \p Chain that hold more than before. The last of
  /// them calls \p Exit, if that is given.
  void reportChain(ArrayRef<int> Chain, const Twine &What, StringRef Exit = "");

  ImagePair &Pair;
  CallChains Old, New;
};

} // namespace

unsigned StackComparer::frameBefore(const ImageSymbol &Now) const {
  unsigned Bytes = 0;
  for (const ImageSymbol *Same : Pair.Old.matches(Now))
    Bytes = std::max(Bytes, Same->Code->Frame);
  return Bytes;
}

bool StackComparer::anyOnCycle(
    const ImageSymbol &Now,
    function_ref<bool(const ImageSymbol *)> Test) const {
  return Test(&Now) ||
         any_of(Pair.New.reach(Now,
                               [&](const ImageSymbol &Next) {
                                 return New.shareCycle(Pair.New.indexOf(Now),
                                                       Pair.New.indexOf(Next));
                               }),
                Test);
}

void StackComparer::compareRecursion(const ImageSymbol &Now) {
  const ImageSymbol *Before = Pair.Old.match(Now);
  // An interpreter's handlers may jump to each other for ever.
  if (Before && Before->IsAddressTaken &&
      Before->Code->has(trait::JumpsIndirectly) &&
      !Before->Code->has(trait::CallsIndirectly) &&
      Now.Code->has(trait::CallsIndirectly) &&
      !Now.Code->has(trait::JumpsIndirectly))
    Pair.report(Now, "has lost its tail call through a pointer");
  if (!New.isRecursive(Pair.New.indexOf(Now)) ||
      (Pair.Source.HasChoices && anyOnCycle(Now, [&](const ImageSymbol *F) {
         return Pair.Source.chooses(F->Name);
       })))
    return;

  auto WasRecursive = [&](const ImageSymbol *F) {
    return any_of(Pair.Old.matches(*F), [&](const ImageSymbol *Same) {
      return Old.isRecursive(Pair.Old.indexOf(*Same));
    });
  };
  if (!anyOnCycle(Now, WasRecursive))
    Pair.report(Now,
                "is now recursive, where it was a loop or made tail calls");
  else if (unsigned Frame = Now.Code->Frame;
           Frame > Pair.Allowed.Frame &&
           Frame > limitOf(frameBefore(Now), SlackOfFrame))
    Pair.report(
        Now, formatv("is recursive, and its frame grew from {0} to {1} bytes",
                     frameBefore(Now), Frame));
}

/// Nothing if \p F does not call \p Callee.
static std::optional<unsigned> heldDuring(const ImageSymbol &F,
                                          StringRef Callee) {
  std::optional<unsigned> Most;
  for (const ImageCall &Call : F.Code->Calls)
    if (stemOf(Call.Name) == stemOf(Callee))
      Most = std::max(Most.value_or(0), Call.Depth);
  return Most;
}

bool StackComparer::holdsMoreDuring(const ImageSymbol &Now,
                                    StringRef Callee) const {
  const ImageSymbol *Same = Pair.Old.match(Now);
  std::optional<unsigned> Before =
      Same ? heldDuring(*Same, Callee) : std::nullopt;
  return Before && heldDuring(Now, Callee) > Before;
}

void StackComparer::reportChain(ArrayRef<int> Chain, const Twine &What,
                                StringRef Exit) {
  Harm &Added = Pair.Harms.emplace_back(Harm{What.str()});
  const ImageSymbol *Caller = nullptr;
  for (auto [Place, Index] : enumerate(Chain)) {
    ArrayRef<ImageSymbol> Symbols = Pair.New.Built.Symbols;
    const ImageSymbol &Now = Symbols[Index];
    StringRef Callee =
        Place + 1 == Chain.size() ? Exit : Symbols[Chain[Place + 1]].Name;
    bool Grew =
        Now.Code->Frame > frameBefore(Now) || holdsMoreDuring(Now, Callee);
    // Outlined code, or the call of it, may have to save the return address.
    if (isOutlined(Now.Name)) {
      if (Caller && Grew)
        Added.Outlined.push_back(Caller->Name);
    } else if (Grew && any_of(Now.Code->Calls, [](const ImageCall &Call) {
                 return isOutlined(Call.Name);
               })) {
      Added.Outlined.push_back(Now.Name);
    } else if (Grew) {
      Added.Functions.push_back(Now.Name);
    }
    // Either of the two may be why a function is no longer inlined.
    if (Caller && !isOutlined(Now.Name) && Pair.Old.matches(Now).empty())
      Added.Functions.push_back(Caller->Name);
    Caller = &Now;
  }
}

void StackComparer::compareChains() {
  if (Old.deepest() == NoSymbol || New.deepest() == NoSymbol)
    return;
  if (uint64_t Before = Old.depthOf(Old.deepest()),
      After = New.depthOf(New.deepest());
      After > std::max(Before, Pair.Allowed.Stack))
    return reportChain(
        New.chainFrom(New.deepest()),
        formatv("its deepest chain of calls grew from {0} to {1} "
                "bytes of stack",
                Before, After));

  for (const ImageSymbol &Now : Pair.New.Built.Symbols) {
    const ImageSymbol *Same = Now.Code ? Pair.Old.match(Now) : nullptr;
    if (!Same || !(Same->IsStartUp || Same->IsAddressTaken))
      continue;
    uint64_t Before = Old.depthOf(Pair.Old.indexOf(*Same)),
             After = New.depthOf(Pair.New.indexOf(Now));
    // Code that nothing calls may have the deepest chain, and hide this one.
    bool IsEntry = Same->Name == Pair.Old.Built.Entry;
    if (After > Pair.Allowed.Stack &&
        After > (IsEntry ? Before : limitOf(Before, SlackOfChain)))
      reportChain(
          New.chainFrom(Pair.New.indexOf(Now)),
          formatv("the deepest chain of calls from '{0}' grew from {1} to "
                  "{2} bytes of stack",
                  Now.Name, Before, After));
  }
}

void StackComparer::compareExits() {
  std::vector<CallChains::Exits> Before = Old.findExits(),
                                 After = New.findExits();
  for (const ImageSymbol &Now : Pair.New.Built.Symbols) {
    const ImageSymbol *Same = Now.Code ? Pair.Old.match(Now) : nullptr;
    if (!Same || !(Same->IsGlobal || Same->IsAddressTaken))
      continue;
    CallChains::Exits &Known = Before[Pair.Old.indexOf(*Same)];
    for (const auto &[Name, Way] : After[Pair.New.indexOf(Now)]) {
      bool IsNew = !Known.count(Name);
      uint64_t Took = IsNew ? 0 : Known[Name].Depth;
      // A compiler makes no pointer of its own, other than to a known callee.
      if (Way.Depth <= Took || (IsNew && Name == CallChains::AnyPointer))
        continue;
      std::vector<int> Chain;
      for (int Index = Pair.New.indexOf(Now); Index != NoSymbol;
           Index = After[Index].at(Name).Next)
        Chain.push_back(Index);
      reportChain(
          Chain,
          formatv(
              "the calls from '{0}'{1} take {2} bytes of stack, and took {3}",
              Now.Name, Name.empty() ? "" : " to '" + Name.str() + "'",
              Way.Depth, Took),
          Name);
      // A new call is its maker's doing. A lost tail call could be anyone's.
      if (Harm &Own = Pair.Harms.back();
          Own.Functions.empty() && Own.Outlined.empty())
        for (int Index : ArrayRef(Chain).take_back(IsNew ? 1 : Chain.size()))
          Own.Functions.push_back(Pair.New.Built.Symbols[Index].Name);
    }
  }
}

void poset::compareStack(ImagePair &Pair) {
  StackComparer Comparer(Pair);
  size_t Others = Pair.Harms.size();
  for (const ImageSymbol &Now : Pair.New.Built.Symbols)
    if (Now.Code)
      Comparer.compareRecursion(Now);
  if (Pair.Old.Built.IsBareMetal && Pair.Allowed.IsFragment)
    Comparer.compareExits();
  else if (Pair.Old.Built.IsBareMetal)
    Comparer.compareChains();
  for (Harm &Own : drop_begin(Pair.Harms, Others))
    Own.IsOfStack = true;
}

StringMap<uint64_t> poset::findRoomInFrames(const Image &Built,
                                            const Allowances &Allowed) {
  StringMap<uint64_t> Room;
  CallChains Chains(Built);
  // The stack that is left for each function and all that it calls.
  std::vector<uint64_t> Left(Built.Symbols.size(), UINT32_MAX);
  for (int Index : reverse(Chains.calleesFirst())) {
    const ImageSymbol &F = Built.Symbols[Index];
    uint64_t Depth = Chains.depthOf(Index), &Own = Left[Index];
    if (Built.IsBareMetal) {
      uint64_t Limit =
          F.Name == Built.Entry ? Depth : Chains.depthOf(Chains.deepest());
      if (F.IsStartUp || F.IsAddressTaken)
        Limit = std::min(Limit, limitOf(Depth, SlackOfChain));
      Own = std::min(Own, std::max(Limit, Allowed.Stack));
      Room[stemOf(F.Name)] = std::max(Own, Depth) - Depth;
      for (const ImageCall &Call : F.Code->Calls)
        if (Call.Target != NoSymbol)
          Left[Call.Target] = std::min(
              Left[Call.Target], Own - std::min<uint64_t>(Own, Call.Depth));
    }
    if (uint64_t Frame = F.Code->Frame; Chains.isRecursive(Index)) {
      uint64_t &Least =
          Room.try_emplace(stemOf(F.Name), UINT32_MAX).first->second;
      Least = std::min(
          Least, std::max(limitOf(Frame, SlackOfFrame), Allowed.Frame) - Frame);
    }
  }
  return Room;
}
