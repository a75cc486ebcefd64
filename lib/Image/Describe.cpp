//===- Describe.cpp - Read a build into an image --------------------------===//

#include "ObjectReader.h"
#include "Poset/Capture/LinkerScript.h"
#include "Poset/Image/Image.h"
#include "Poset/Image/LinkMap.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

bool poset::hasOrdinaryName(StringRef Section) {
  static constexpr StringLiteral Stems[] = {
      ".ARM.",     ".bss",          ".ctors",
      ".data",     ".dtors",        ".dyn",
      ".eh_frame", ".fini_array",   ".gcc_except_table",
      ".glue_7",   ".gnu.",         ".got",
      ".hash",     ".igot",         ".init_array",
      ".interp",   ".iplt",         ".lbss",
      ".ldata",    ".lrodata",      ".ltext",
      ".note",     ".plt",          ".rel",
      ".rodata",   ".sbss",         ".sdata",
      ".sframe",   ".srodata",      ".tbss",
      ".tdata",    ".text",         ".tm_clone_table",
      ".v4_bx",    ".vfp11_veneer", "CODE",
      "COMMON"};
  return any_of(Stems,
                [&](StringRef Stem) { return Section.starts_with(Stem); });
}

namespace {

/// Adds to an image what only its link's map and scripts tell.
class LayoutReader {
public:
  LayoutReader(const SourceFacts &Source, const ScriptFacts &Script,
               ArrayRef<FunctionPointer> Pointers, Image &Built)
      : Source(Source), Script(Script), Pointers(Pointers), Built(Built) {}

  void run(std::vector<Placement> Parts);

private:
  bool isNamedByUser(const Placement &Part) const;
  ArrayRef<ImageSymbol> symbolsIn(const Placement &Part) const;
  bool anchorFirstSymbol(const Placement &Part);
  void markHandlers(const Placement &Table);

  const SourceFacts &Source;
  const ScriptFacts &Script;
  ArrayRef<FunctionPointer> Pointers;
  Image &Built;
};

} // namespace

bool LayoutReader::isNamedByUser(const Placement &Part) const {
  StringRef Name = Part.Section;
  if (Source.Sections.contains(Name))
    return true;
  if (Part.Origin == "<internal>" || Part.Origin == "linker stubs")
    return false;
  // Assembly has no IR, but a script that spells out .text.vectors tells as
  // much.
  auto [Stem, Suffix] = Name.drop_front().split('.');
  return !hasOrdinaryName(Name) ||
         (Script.Words.contains(Name) &&
          is_contained({"text", "rodata", "data", "bss"}, Stem) &&
          !is_contained({"", "exit", "hot", "rel", "startup", "unlikely"},
                        Suffix.split('.').first) &&
          !Suffix.starts_with("str") && !Suffix.starts_with("cst"));
}

ArrayRef<ImageSymbol> LayoutReader::symbolsIn(const Placement &Part) const {
  auto From = [&](uint64_t Address) {
    return partition_point(ArrayRef(Built.Symbols), [&](const ImageSymbol &S) {
      return S.Address < Address;
    });
  };
  return {From(Part.Address), From(Part.Address + Part.Size)};
}

/// A flat image is entered at its first byte, and a vector table may be there
/// in an ordinary section. Only a plain function is first by chance.
bool LayoutReader::anchorFirstSymbol(const Placement &Part) {
  ArrayRef<ImageSymbol> Symbols = symbolsIn(Part);
  if (Symbols.empty())
    return false;
  const ImageSymbol &First = Symbols.front();
  const SourceFunction *Written = Source.function(First.Name, First.File);
  bool IsPlain = Written ? !(Written->Promises & promise::Frame)
                         : First.Name.find("OUTLINED_FUNCTION") == 0;
  if (First.Code && IsPlain && !First.IsStartUp && !Built.Entry.empty())
    return false;
  Built.Anchors[First.Name] = {First.Address, 0};
  return true;
}

void LayoutReader::markHandlers(const Placement &Table) {
  DenseSet<uint64_t> Targets;
  for (const FunctionPointer &P : Pointers)
    if (P.Place - Table.Address < Table.Size)
      Targets.insert(P.Target);
  for (ImageSymbol &F : Built.Symbols)
    F.IsStartUp |= F.Code && F.Name != "main" && Targets.contains(F.Address);
}

void LayoutReader::run(std::vector<Placement> Parts) {
  erase_if(Parts, [](const Placement &Part) { return !Part.Size; });
  sort(Parts, [](const Placement &A, const Placement &B) {
    return std::tie(A.Address, A.OutputSection, A.Section) <
           std::tie(B.Address, B.OutputSection, B.Section);
  });
  auto FirstCode = find_if(
      Built.Symbols, [](const ImageSymbol &S) { return S.Code.has_value(); });

  // Only a script leaves a gap this wide.
  constexpr uint64_t BetweenRegions = 1 << 16;
  uint64_t End = 0;
  bool FollowsFixed = false, HasCodeRegion = false;
  for (const Placement &Part : Parts) {
    uint64_t Gap = Part.Address - std::min(End, Part.Address);
    bool StartsRegion = &Part == Parts.data() || Gap >= BetweenRegions;
    Anchor Start{Part.Address, NextPowerOf2(Gap)};
    if (StartsRegion || FollowsFixed || Part.Address % Start.Alignment)
      Start.Alignment = 0;
    End = Part.Address + Part.Size;

    bool IsCode = any_of(symbolsIn(Part), [](const ImageSymbol &S) {
      return S.Code.has_value();
    });
    bool IsNamed = isNamedByUser(Part), IsFixed = false;
    if (IsNamed) {
      NamedSection &Named = Built.NamedSections[Part.Section];
      Named = {Part.OutputSection, Named.Size + Part.Size,
               Named.IsCode || IsCode};
      if (Built.IsScripted)
        IsFixed = !Built.Anchors.try_emplace(Part.Section, Start)
                       .first->second.Alignment;
    } else if (Built.IsScripted && StartsRegion && !HasCodeRegion &&
               FirstCode != Built.Symbols.end() &&
               FirstCode->Address - Part.Address < BetweenRegions) {
      IsFixed = anchorFirstSymbol(Part);
    }
    HasCodeRegion |= IsCode;

    // What comes after the program's own code moves as that changes size.
    bool IsTunable = IsCode && Part.isOwn();
    FollowsFixed = IsFixed && IsNamed && !IsTunable;
    if ((IsFixed && !IsTunable) || (IsNamed && namesVectorTable(Part.Section)))
      markHandlers(Part);
  }

  for (const SectionExtent &Section : Built.Sections)
    if (Built.IsScripted && !Script.Words.contains(Section.Name))
      Built.Orphans.push_back(Section.Name);
}

static Expected<Image> describeBinary(const Program &P, const Link &L,
                                      const SourceFacts &Source,
                                      StringRef Objects, StringRef Output) {
  ScriptFacts Script(L);
  Image Built{/*IsLinked=*/true};
  Built.IsScripted = Script.laysOutImage();
  Built.IsBareMetal =
      P.isBareMetal() || (Built.IsScripted && P.hasFlag("-ffreestanding"));
  for (const auto &[Name, StartsTable] : Script.Symbols)
    Built.ScriptSymbols[Name] = {0, StartsTable};

  auto Pointers =
      readObject(within(Output, L.Output), Triple(P.triple()), Built);
  if (!Pointers)
    return Pointers.takeError();
  auto Parts = findPlacements(P, L, Objects, Output, /*WithZeroed=*/true);
  if (!Parts)
    return Parts.takeError();
  LayoutReader(Source, Script, *Pointers, Built).run(std::move(*Parts));
  return Built;
}

static Expected<Image> describeObjects(const Program &P,
                                       ArrayRef<std::string> Paths) {
  Image Built{/*IsLinked=*/false, P.isBareMetal()};
  for (const std::string &Path : Paths)
    if (Error E = readObject(Path, Triple(P.triple()), Built).takeError())
      return E;

  StringMap<int> Globals;
  for (auto [Index, S] : enumerate(Built.Symbols))
    if (S.IsGlobal && S.Code)
      Globals.try_emplace(S.Name, Index);
  for (ImageSymbol &F : Built.Symbols)
    if (F.Code)
      for (ImageCall &Use : concat<ImageCall>(F.Code->Calls, F.Code->Mentions))
        if (auto It = Globals.find(Use.Name);
            Use.Target == NoSymbol && It != Globals.end())
          Use.Target = It->second;
  return Built;
}

Expected<Images> poset::describeImages(const Program &P,
                                       const SourceFacts &Source,
                                       StringRef Objects, StringRef Output) {
  Images All;
  // A WebAssembly module has no addresses to keep, and its objects tell more.
  if (P.isLinked() && !P.Links.front().isForWasm()) {
    for (const Link &L : P.Links)
      if (Error E = describeBinary(P, L, Source, Objects, Output)
                        .moveInto(All.emplace_back()))
        return E;
  } else {
    Command Paths = listLTOObjects(Output);
    for (const Unit &U : P.Units)
      if (!U.hasFlag("-flto="))
        Paths.push_back(within(Objects, U.Object));
    if (Error E = describeObjects(P, Paths).moveInto(All.emplace_back()))
      return E;
  }
  StringSet<> StartUp = Source.findStartUp();
  for (Image &Built : All)
    for (ImageSymbol &F : Built.Symbols)
      F.IsStartUp |= F.Code && StartUp.contains(F.Name);
  return All;
}
