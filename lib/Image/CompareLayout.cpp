//===- CompareLayout.cpp - What stays where it is -------------------------===//

#include "ImagePair.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// The memory region that \p Address is in, or null.
static const MemoryRegion *regionAt(uint64_t Address, const ImagePair &Pair) {
  for (const MemoryRegion &R : Pair.Allowed.Regions)
    if (Address - R.Origin < R.Length)
      return &R;
  return nullptr;
}

static const SectionExtent *findSection(const Image &Built, StringRef Name) {
  auto It = find_if(Built.Sections,
                    [&](const SectionExtent &S) { return S.Name == Name; });
  return It == Built.Sections.end() ? nullptr : &*It;
}

static void compareSections(ImagePair &Pair) {
  const Image &Old = Pair.Old.Built, &New = Pair.New.Built;
  for (const SectionExtent &Before : Old.Sections) {
    const SectionExtent *After = findSection(New, Before.Name);
    if (!After || !Old.IsScripted)
      continue;
    for (auto [From, To] : {std::pair(std::optional(Before.Address),
                                      std::optional(After->Address)),
                            std::pair(Before.LoadAddress, After->LoadAddress)})
      if (From && To && regionAt(*From, Pair) && regionAt(*To, Pair) &&
          regionAt(*From, Pair) != regionAt(*To, Pair) &&
          (*To < *From || *To - *From > Before.Size + After->Size))
        Pair.Harms.push_back({"section '" + Before.Name + "' has left region " +
                              regionAt(*From, Pair)->Name});
  }
  // Start-up code neither copies nor clears a section that its script lacks.
  for (const std::string &Name : New.Orphans)
    if (!findSection(Old, Name) && !StringRef(Name).starts_with(".ARM.") &&
        !StringRef(Name).starts_with(".eh_frame"))
      Pair.Harms.push_back({"it has section '" + Name +
                            "', which the linker script does not place"});
}

/// Start-up code may copy neighbouring sections as one block, and a flat image
/// has all that is stored.
static void compareStoredCopies(ImagePair &Pair) {
  const Image &Old = Pair.Old.Built, &New = Pair.New.Built;
  auto Distance = [](const SectionExtent &S) {
    return *S.LoadAddress - S.Address;
  };
  std::map<uint64_t, const SectionExtent *> ByOldDistance;
  for (const SectionExtent &Before : Old.Sections) {
    const SectionExtent *After = findSection(New, Before.Name);
    if (!After || !After->LoadAddress || !Old.IsScripted)
      continue;
    if (!Before.LoadAddress) {
      Pair.Harms.push_back(
          {"it stores section '" + Before.Name + "', which only took up room"});
      continue;
    }
    const SectionExtent &First =
        *ByOldDistance.try_emplace(Distance(Before), After).first->second;
    if (Distance(Before) && Distance(*After) != Distance(First))
      Pair.Harms.push_back({"sections '" + First.Name + "' and '" +
                            Before.Name +
                            "' are no longer stored as they lie"});
  }
}

static void compareAnchors(ImagePair &Pair) {
  const Image &Old = Pair.Old.Built, &New = Pair.New.Built;
  if (!Old.Entry.empty() && Old.IsScripted &&
      none_of(New.Symbols, [&](const ImageSymbol &F) {
        return F.Name == Old.Entry && F.IsStartUp;
      }))
    Pair.Harms.push_back({"its entry point is no longer '" + Old.Entry + "'"});

  for (const auto &[Name, Before] : Old.Anchors) {
    std::optional<uint64_t> Now;
    if (auto It = New.Anchors.find(Name); It != New.Anchors.end())
      Now = It->second.Address;
    for (const ImageSymbol &Own : New.Symbols)
      if (!Now && Own.Name == Name)
        Now = Own.Address;
    // A named section that has gone is reported as such.
    if (!Now && !Old.NamedSections.count(Name))
      Pair.Harms.push_back(
          {"it drops '" + Name + "', with which the image begins"});
    else if (Now && (Before.Alignment ? *Now % Before.Alignment != 0
                                      : *Now != Before.Address))
      Pair.Harms.push_back({formatv("it moves '{0}' from {1:x} to {2:x}", Name,
                                    Before.Address, *Now)});
  }
}

/// How often \p F, with what has been split off it, calls \p Callee.
static unsigned countCallsOf(const Side &Own, const Side &Other,
                             const ImageSymbol &F, const ImageSymbol &Callee) {
  unsigned Count = 0;
  for (const ImageSymbol *Part : Own.reach(F, [&](const ImageSymbol &Next) {
         return Other.matches(Next).empty();
       }))
    Count += count_if(usesOf(*Part), [&](const ImageCall &Use) {
      return Own.target(Use) && Own.target(Use)->Address == Callee.Address;
    });
  return Count;
}

/// The same in the source of \p F, or one if the call came by inlining.
static unsigned countWrittenCalls(const ImageSymbol &F,
                                  const ImageSymbol &Callee,
                                  const SourceFacts &Source) {
  auto Calls = Source.Calls.find(stemOf(F.Name).str());
  if (Calls == Source.Calls.end())
    return 1;
  auto It = Calls->second.find(stemOf(Callee.Name).str());
  return It == Calls->second.end() ? 1 : It->second;
}

/// Inlined code runs from its caller's place, so a call between places must
/// stay a call.
static void compareCallsBetweenPlaces(ImagePair &Pair) {
  const Side &Old = Pair.Old, &New = Pair.New;
  std::vector<Place> Places;
  Places.reserve(Old.Built.Symbols.size());
  for (const ImageSymbol &F : Old.Built.Symbols)
    Places.push_back(F.Code ? Old.placeOf(F) : Place());
  auto Crosses = [&](const ImageSymbol &F, const ImageCall &Call) {
    return Call.Target != NoSymbol &&
           Places[Call.Target] != Places[Old.indexOf(F)];
  };
  if (none_of(Old.Built.Symbols, [&](const ImageSymbol &F) {
        return F.Code && any_of(usesOf(F), [&](const ImageCall &Use) {
                 return Crosses(F, Use);
               });
      }))
    return;

  for (const ImageSymbol &F : Old.Built.Symbols) {
    const ImageSymbol *Now = F.Code ? New.match(F) : nullptr;
    if (!Now)
      continue;
    Side::Functions Callees;
    for (const ImageSymbol *Part : Old.reach(F, [&](const ImageSymbol &Next) {
           return New.matches(Next).empty();
         }))
      for (const ImageCall &Use : usesOf(*Part))
        if (Crosses(*Part, Use) &&
            Pair.Source.Calls.count(stemOf(Use.Name).str()))
          Callees.insert(Old.target(Use));
    for (const ImageSymbol *Callee : Callees) {
      // The baseline may have copied a call, which is then no loss.
      unsigned Wanted = std::min(countCallsOf(Old, New, F, *Callee),
                                 countWrittenCalls(F, *Callee, Pair.Source));
      if (none_of(New.matches(*Callee), [&](const ImageSymbol *Same) {
            return countCallsOf(New, Old, *Now, *Same) >= Wanted;
          }))
        Pair.report(*Now, "has taken the code of '" + Callee->Name +
                              "' out of " + Old.placeOf(*Callee).describe());
    }
  }
}

/// Of the symbols that the user has marked or, unless \p AreKept, of the
/// others.
static void compareSymbols(ImagePair &Pair, bool AreKept) {
  for (const ImageSymbol &Now : Pair.New.Built.Symbols) {
    // A label moves with the assembly that it is in.
    if (!Now.Size || Pair.Source.Kept.contains(Now.Name) != AreKept)
      continue;
    auto Before = Pair.Old.matches(Now);
    Place Where = Pair.New.placeOf(Now);
    if (!Before.empty() && none_of(Before, [&](const ImageSymbol *Same) {
          return Pair.Old.placeOf(*Same) == Where;
        }))
      Pair.report(Now,
                  "has left " + Pair.Old.placeOf(*Before.front()).describe());
  }
}

/// Whether \p Own lies in a table that the script marks off with symbols.
static bool isInTable(const ImageSymbol &Own, const Image &Built) {
  const SectionExtent *Home = findSection(Built, Own.Section);
  std::optional<ScriptSymbol> Last;
  for (const ScriptSymbol &Mark : make_second_range(Built.ScriptSymbols))
    if (Mark.Address >= Home->Address && Mark.Address <= Own.Address &&
        (!Last || std::pair(Mark.Address, Last->StartsTable) >
                      std::pair(Last->Address, Mark.StartsTable)))
      Last = Mark;
  return Last && Last->StartsTable;
}

/// GCC calls a function's static variable "count.0", and clang "tick.count".
static bool hasStaticVariable(const Image &Built, const ImageSymbol &ByGcc) {
  auto [Name, Number] = StringRef(ByGcc.Name).split('.');
  return !Number.empty() && all_of(Number, isDigit) &&
         any_of(Built.Symbols, [&, Name = Name](const ImageSymbol &Own) {
           return !Own.Code && Own.Section == ByGcc.Section &&
                  Own.Size == ByGcc.Size &&
                  (stemOf(StringRef(Own.Name).split('.').second) == Name);
         });
}

static void comparePresence(ImagePair &Pair) {
  const Image &Old = Pair.Old.Built, &New = Pair.New.Built;
  for (const auto &[Name, Before] : Old.NamedSections) {
    auto It = New.NamedSections.find(Name);
    if (It == New.NamedSections.end() ||
        It->second.OutputSection != Before.OutputSection)
      Pair.Harms.push_back({"it drops or moves section '" + Name + "'"});
    else if (!Before.IsCode && It->second.Size < Before.Size)
      Pair.Harms.push_back({"it drops a part of section '" + Name + "'"});
  }
  for (const ImageSymbol &Own : Old.Symbols)
    if (Own.Size && Pair.New.matches(Own).empty() && !isOutlined(Own.Name) &&
        (Pair.Source.Kept.contains(Own.Name) ||
         (!Own.Code && isInTable(Own, Old) && !hasStaticVariable(New, Own))))
      Pair.Harms.push_back({"it drops '" + Own.Name + "'", {Own.Name}});
}

void poset::comparePlacement(ImagePair &Pair) {
  // The user hears of the first harm, so what they have placed comes first.
  compareSymbols(Pair, /*AreKept=*/true);
  compareCallsBetweenPlaces(Pair);
  comparePresence(Pair);
  compareSymbols(Pair, /*AreKept=*/false);
  compareAnchors(Pair);
  compareSections(Pair);
  compareStoredCopies(Pair);
}

namespace {

/// What a function that is outside the main code needs from elsewhere.
struct Needs {
  Needs(const ImageSymbol &F, const Side &Own, const Side &Other,
        const ImagePair &Pair);

  /// Each callee's name, by one that is the same in both builds.
  std::map<StringRef, StringRef> Callees;
  std::map<StringRef, unsigned> DataUses;
};

} // namespace

Needs::Needs(const ImageSymbol &F, const Side &Own, const Side &Other,
             const ImagePair &Pair) {
  const MemoryRegion *Region = regionAt(F.Address, Pair);
  auto IsNear = [&](const ImageSymbol &Next) {
    return Next.Section == F.Section;
  };
  // A function that both builds have answers for itself.
  for (const ImageSymbol *Part : Own.reach(F, [&](const ImageSymbol &Next) {
         return IsNear(Next) && Other.matches(Next).empty();
       })) {
    for (const ImageCall &Use : usesOf(*Part))
      if (const ImageSymbol *Callee = Own.target(Use);
          Callee ? !IsNear(*Callee) : !Pair.Source.Variables.contains(Use.Name))
        Callees[isOutlined(Use.Name) ? "" : stemOf(Use.Name)] = Use.Name;
    for (const auto &[Name, Count] : Part->Code->DataUses) {
      const SectionExtent *Data = findSection(Own.Built, Name);
      // Without regions, variables are taken to be in reach, and constants not.
      bool IsWritable = StringRef(Name).contains("data")
                            ? !StringRef(Name).contains("rodata")
                            : !Data->LoadAddress;
      if (Name != F.Section &&
          (Region ? regionAt(Data->Address, Pair) != Region : !IsWritable))
        DataUses[Own.Built.IsLinked ? StringRef(Name) : stemOf(Name)] += Count;
    }
  }
}

void poset::compareReferences(ImagePair &Pair) {
  Place Main = Pair.Old.findMainPlace();
  for (const ImageSymbol &Now : Pair.New.Built.Symbols) {
    const ImageSymbol *Before = Now.Code ? Pair.Old.match(Now) : nullptr;
    if (!Before || Pair.Old.placeOf(*Before).Section == Main.Section)
      continue;
    Needs Old(*Before, Pair.Old, Pair.New, Pair),
        New(Now, Pair.New, Pair.Old, Pair);
    // It may have taken in a neighbour, with that neighbour's needs.
    for (const ImageCall &Call : Before->Code->Calls)
      if (const ImageSymbol *Near = Pair.Old.target(Call);
          Near && Near->Section == Before->Section &&
          none_of(Now.Code->Calls, [&](const ImageCall &Still) {
            return Still.Name == Call.Name;
          }))
        Old.Callees.merge(Needs(*Near, Pair.Old, Pair.New, Pair).Callees);

    for (const auto &[Key, Name] : New.Callees)
      if (!Old.Callees.count(Key))
        Pair.report(Now, "calls '" + Name +
                             "', which is outside its section '" +
                             Before->Section + "'");
    for (const auto &[Section, Count] : New.DataUses)
      if (Count > Old.DataUses[Section])
        Pair.report(Now, "reads more from section '" + Section +
                             "', which is outside its section '" +
                             Before->Section + "'");
  }
}
