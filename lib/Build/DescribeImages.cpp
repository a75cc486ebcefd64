//===- DescribeImages.cpp - Read a build into an image --------------------===//

#include "Poset/Build/DescribeImages.h"
#include "Poset/Build/LinkMap.h"
#include "Poset/Capture/LinkerScript.h"
#include "Poset/Image/ObjectReader.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace poset;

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
  bool IsPlain =
      Written ? !(Written->Promises & promise::Frame) : isOutlined(First.Name);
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

static void addLibraryParts(ArrayRef<Placement> Parts, Image &Built) {
  for (const Placement &Part : Parts) {
    auto [Library, Member] = StringRef(Part.Origin).rsplit('(');
    if (Part.Size && !Part.isOwn() && !Member.empty() &&
        any_of(Built.Sections, [&](const SectionExtent &S) {
          return S.LoadAddress && S.Name == Part.OutputSection;
        }))
      Built.LibraryParts[Part.Address] = {
          (sys::path::filename(Library) + "(" + Member).str(), Part.Size};
  }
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

  std::string Path = within(Output, L.Output);
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  auto Pointers = readObject(**File, Triple(P.triple()), Built);
  if (!Pointers)
    return Pointers.takeError();
  auto Parts = findPlacements(P, L, Objects, Output, /*WithZeroed=*/true);
  if (!Parts)
    return Parts.takeError();
  addLibraryParts(*Parts, Built);
  LayoutReader(Source, Script, *Pointers, Built).run(std::move(*Parts));
  return Built;
}

static Expected<Image> describeUnlinked(const Program &P,
                                        ArrayRef<std::string> Paths) {
  Command Contents(Paths.size());
  std::vector<MemoryBufferRef> Objects;
  for (auto [Path, Bytes] : zip(Paths, Contents)) {
    if (Error E = readFile(Path).moveInto(Bytes))
      return E;
    Objects.emplace_back(Bytes, Path);
  }
  return describeObjects(Objects, Triple(P.triple()), P.isBareMetal());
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
    append_range(Paths, P.OtherObjects);
    for (const Unit &U : P.Units)
      if (!U.hasFlag("-flto="))
        Paths.push_back(within(Objects, U.Object));
    if (Error E = describeUnlinked(P, Paths).moveInto(All.emplace_back()))
      return E;
  }
  for (Image &Built : All)
    markStartUp(Source, Built);
  return All;
}

Error poset::addSourceFacts(ArrayRef<std::string> Bitcode, SourceFacts &Facts) {
  for (const std::string &Path : Bitcode) {
    LLVMContext Context;
    SMDiagnostic Problem;
    std::unique_ptr<Module> M = parseIRFile(Path, Problem, Context);
    if (!M)
      return createFileError(Path, createStringError(Problem.getMessage()));
    Facts.add(*M);
  }
  return Error::success();
}

Expected<SourceFacts> poset::readSourceFacts(const Program &P) {
  Command Bitcode;
  for (const Unit &U : P.Units)
    Bitcode.push_back(U.Bitcode);
  append_range(Bitcode, P.OtherIR);
  SourceFacts Facts;
  if (Error E = addSourceFacts(Bitcode, Facts))
    return E;
  return Facts;
}
