//===- CompareCode.cpp - Start-up and constant-time code ------------------===//

#include "ImagePair.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static constexpr unsigned RegisterKinds = trait::UsesFloat | trait::UsesVectors;

/// What \p F calls directly, however deeply, until the program proper begins.
static Side::Functions calledFrom(const ImageSymbol &F, const Side &Own) {
  Side::Functions Reached;
  Reached.insert(&F);
  for (size_t I = 0; I != Reached.size(); ++I)
    for (const ImageCall &Call : Reached[I]->Code->Calls)
      if (Own.target(Call) && Call.Name != "main")
        Reached.insert(Own.target(Call));
  return Reached;
}

static unsigned registersOf(const Side::Functions &Functions) {
  unsigned Kinds = 0;
  for (const ImageSymbol *F : Functions)
    Kinds |= F->Code->Traits & RegisterKinds;
  return Kinds;
}

static StringRef nameRegisters(unsigned Kinds) {
  return Kinds & trait::UsesVectors ? "vector" : "floating-point";
}

void poset::compareStartUp(ImagePair &Pair) {
  const Side &Old = Pair.Old, &New = Pair.New;
  // A linker can shorten the very load of gp into a use of it.
  if (Old.Built.SetsGlobalPointer && !New.Built.SetsGlobalPointer)
    Pair.Harms.push_back(
        {"its start-up code no longer sets gp before using it"});
  if (none_of(New.Built.Symbols, [](const ImageSymbol &F) {
        return F.Code && F.Code->has(RegisterKinds);
      }))
    return;
  Side::Functions Early;
  for (const ImageSymbol &Before : Old.Built.Symbols) {
    const ImageSymbol *Now = Before.IsStartUp ? New.match(Before) : nullptr;
    if (!Now)
      continue;
    unsigned Gained = Now->Code->Traits & ~Before.Code->Traits;
    if (Gained & RegisterKinds)
      Pair.report(*Now, "is start-up code, and now uses " +
                            nameRegisters(Gained) + " registers");
    else if (Gained & trait::UsesThemFirst)
      Pair.report(*Now, "is start-up code, and now begins with " +
                            nameRegisters(Now->Code->Traits) + " instructions");
    else if (Old.Built.IsBareMetal)
      Early.set_union(calledFrom(*Now, New));
  }

  for (const ImageSymbol *Now : Early)
    if (const ImageSymbol *Before = Old.match(*Now))
      if (unsigned Gained = registersOf(calledFrom(*Now, New)) &
                            ~registersOf(calledFrom(*Before, Old)))
        Pair.report(*Now, "is called by start-up code, and now uses " +
                              nameRegisters(Gained) + " registers");
}

namespace {

using Calls = std::map<std::string, unsigned>;

/// Counts the conditional branches of functions that may have been inlined
/// differently.
class BranchCounter {
public:
  /// Those of \p F, and of each of its calls that \p Kept does not have.
  unsigned inImage(const ImageSymbol &F, const Side &Own, const Calls &Kept);
  /// The same for the source of the function \p Name.
  unsigned asWritten(StringRef Name, const SourceFacts &Source,
                     const Calls &Kept);

private:
  /// Whether a call of \p Callee is to be counted as if it were inlined.
  bool enter(StringRef Callee, const Calls &Kept);

  /// A function with a vast tree of calls is not followed to its end.
  unsigned StepsLeft = 10'000;
  SmallVector<StringRef> Path;
};

} // namespace

bool BranchCounter::enter(StringRef Callee, const Calls &Kept) {
  if (Kept.count(Callee.str()) || !StepsLeft || is_contained(Path, Callee))
    return false;
  --StepsLeft;
  return true;
}

unsigned BranchCounter::inImage(const ImageSymbol &F, const Side &Own,
                                const Calls &Kept) {
  unsigned Count = F.Code->Branches;
  Path.push_back(stemOf(F.Name));
  for (const ImageCall &Call : F.Code->Calls)
    if (Own.target(Call) && enter(stemOf(Call.Name), Kept))
      Count += inImage(*Own.target(Call), Own, Kept);
  Path.pop_back();
  return Count;
}

unsigned BranchCounter::asWritten(StringRef Name, const SourceFacts &Source,
                                  const Calls &Kept) {
  auto Written = Source.Calls.find(Name.str());
  if (Written == Source.Calls.end())
    return 0;
  unsigned Count = Source.Branches.lookup(Name);
  Path.push_back(Name);
  for (const auto &[Callee, Times] : Written->second)
    if (enter(Callee, Kept))
      Count += Times * asWritten(Callee, Source, Kept);
  Path.pop_back();
  return Count;
}

/// The calls of \p F, with those that the outliner has moved out of it.
static Calls callsOf(const ImageSymbol &F, const Side &Own) {
  Calls Counts;
  for (const ImageCall &Call : F.Code->Calls)
    if (!isOutlined(Call.Name))
      ++Counts[stemOf(Call.Name).str()];
    else if (const ImageSymbol *Part = Own.target(Call))
      for (const ImageCall &Inner : Part->Code->Calls)
        ++Counts[stemOf(Inner.Name).str()];
  return Counts;
}

/// Those of \p Ours whose callees \p Theirs has too.
static Calls sharedCalls(const Calls &Ours, const Calls &Theirs) {
  Calls Shared;
  for (const auto &[Name, Count] : Ours)
    if (Theirs.count(Name))
      Shared[Name] = Count;
  return Shared;
}

void poset::compareBranches(ImagePair &Pair) {
  const SourceFacts &Source = Pair.Source;
  if (Source.ConstantTime.empty())
    return;
  CallCounts AllLeft;
  for (const ImageSymbol &Now : Pair.New.Built.Symbols)
    if (Now.Code)
      AllLeft[stemOf(Now.Name).str()].merge(callsOf(Now, Pair.New));
  for (const ImageSymbol &Now : Pair.New.Built.Symbols) {
    if (!Now.Code || !Now.Code->has(trait::Decoded))
      continue;
    Calls Left = callsOf(Now, Pair.New);
    std::vector<StringRef> Parts =
        findInlined(stemOf(Now.Name), Source.Calls, AllLeft, Left);
    auto Secret = find_if(Parts, [&](StringRef Part) {
      return Source.ConstantTime.contains(Part);
    });
    if (Secret == Parts.end() || !Source.Calls.count(Parts.front().str()) ||
        any_of(Parts, [&](StringRef Part) { return Source.chooses(Part); }))
      continue;

    const ImageSymbol *Before = Pair.Old.match(Now);
    unsigned Allowed = 0, Count = Now.Code->Branches;
    if (Before) {
      Calls Shared = sharedCalls(Left, callsOf(*Before, Pair.Old));
      Allowed = BranchCounter().inImage(*Before, Pair.Old, Shared);
      Count = BranchCounter().inImage(Now, Pair.New, Shared);
    }
    // At another level, a loop that is no longer unrolled would hide a new
    // branch.
    unsigned Written = BranchCounter().asWritten(Parts.front(), Source, Left);
    if (Before ? Count > Allowed || (Pair.Allowed.OtherLevel && Written &&
                                     Now.Code->Branches > Written)
               : Count > Written)
      Pair.report(
          Now, (Secret == Parts.begin()
                    ? std::string("is")
                    : "has the code of '" + Secret->str() + "', which is") +
                   " written to take constant time, and has gained a branch");
  }
}
