//===- LinkMap.cpp - Where a linker put its inputs ------------------------===//

#include "Poset/Build/LinkMap.h"
#include "Poset/Image/ObjectReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

static std::vector<Placement> parseLldMap(StringRef Map, bool IsWasm) {
  // A line has an address, another, a size and, for ELF, an alignment. Then
  // comes an output section, an input section or a symbol, each indented
  // further than the last.
  constexpr size_t Indent = 8;
  std::vector<Placement> Placed;
  StringRef Output;
  for (StringRef Line : split(Map, '\n')) {
    StringRef Columns[4];
    for (StringRef &Column : MutableArrayRef(Columns).drop_back(IsWasm))
      std::tie(Column, Line) = Line.ltrim().split(' ');
    Placement P{};
    if (!to_integer(Columns[2], P.Size, 16))
      continue;
    size_t Depth = Line.find_first_not_of(' ');
    auto [Origin, Section] = Line.ltrim().rsplit(":(");
    // A WebAssembly map lists data segments as it does sections.
    if (Depth == 0 && !(IsWasm && Line.starts_with(".")))
      Output = Line;
    if (Depth != Indent || !Section.consume_back(")") ||
        (IsWasm && Section.starts_with(".bss")))
      continue;
    to_integer(Columns[0], P.Address, 16);
    Placed.push_back(
        {Origin.str(), Section.str(), P.Address, P.Size, Output.str()});
  }
  return Placed;
}

/// \p Map starts after the heading of the memory map.
static std::vector<Placement> parseGNUMap(StringRef Map) {
  // An output section starts its line, and an input section follows one space.
  // Its address, size and file come next, on a new line if its name is long.
  std::vector<Placement> Placed;
  StringRef Output, Section;
  for (StringRef Line : split(Map, '\n')) {
    size_t Depth = Line.find_first_not_of(' ');
    if (Depth <= 1)
      std::tie(Depth ? Section : Output, Line) = Line.ltrim().split(' ');
    if (Depth == 0)
      Section = "";
    auto [Address, Rest] = Line.ltrim().split(' ');
    auto [Size, Origin] = Rest.ltrim().split(' ');
    Placement P{Origin.trim().str(), Section.str(), 0, 0, Output.str()};
    if (!Section.empty() && Size.starts_with("0x") &&
        to_integer(Address, P.Address) && to_integer(Size, P.Size) &&
        !Section.starts_with("*") &&
        !StringRef(P.Origin).starts_with("(size before"))
      Placed.push_back(std::move(P));
  }
  return Placed;
}

/// The input sections that are in a loaded part of \p Binary.
static Expected<std::vector<Placement>>
readLinkMap(StringRef Path, StringRef Binary, bool WithZeroed) {
  auto File = object::ObjectFile::createObjectFile(Binary);
  if (!File)
    return createFileError(Binary, File.takeError());
  bool IsWasm = File->getBinary()->isWasm();
  StringSet<> Loaded{"CODE", "DATA"};
  if (!IsWasm)
    for (object::SectionRef Section : File->getBinary()->sections())
      if (WithZeroed
              ? object::ELFSectionRef(Section).getFlags() & ELF::SHF_ALLOC
              : isLoaded(Section))
        Loaded.insert(cantFail(Section.getName()));
  Expected<std::string> Map = readFile(Path);
  if (!Map)
    return Map.takeError();
  StringRef FromGNU = StringRef(*Map).split("emory map\n").second;
  std::vector<Placement> Placed =
      FromGNU.empty() ? parseLldMap(*Map, IsWasm) : parseGNUMap(FromGNU);
  erase_if(Placed, [&](const Placement &P) {
    return !Loaded.contains(P.OutputSection);
  });
  return Placed;
}

/// The partial links of \p P, by what findPlacements would call their outputs.
static StringMap<const Link *> findPartialLinks(const Program &P) {
  StringMap<const Link *> ByName;
  for (const Intermediate &Part : P.Intermediates) {
    if (!Part.isArchive())
      ByName[Part.Path] = &Part.Partial;
    for (StringRef Member : Part.Members)
      if (const Link *Partial = ByName.lookup(Member))
        ByName[Part.Path + "(" + sys::path::filename(Member).str() + ")"] =
            Partial;
  }
  return ByName;
}

Expected<std::vector<Placement>>
poset::findPlacements(const Program &P, const Link &L, StringRef Objects,
                      StringRef Output, bool WithZeroed) {
  auto Placed =
      readLinkMap(L.mapPath(Output), within(Output, L.Output), WithZeroed);
  if (!Placed)
    return Placed;
  StringMap<const Link *> Partials = findPartialLinks(P);
  StringMap<std::string> Names;
  std::map<const Link *, std::multimap<std::string, Placement>> PartsOf;
  std::vector<Placement> Result;
  for (Placement &Whole : *Placed) {
    auto [Name, IsNew] = Names.try_emplace(Whole.Origin, Whole.Origin);
    if (StringRef Origin = Whole.Origin; IsNew) {
      size_t End = Origin.ends_with(")") ? Origin.rfind('(') : Origin.size();
      if (StringRef StandIn = L.standInFor(Origin.take_front(End));
          !StandIn.empty())
        Name->second = (StandIn + Origin.substr(End)).str();
    }
    Whole.Origin = Name->second;
    const Link *Partial = Partials.lookup(Whole.Origin);
    if (!Partial) {
      Result.push_back(std::move(Whole));
      continue;
    }

    auto [Parts, IsUnread] = PartsOf.try_emplace(Partial);
    if (IsUnread) {
      auto Inner = findPlacements(P, *Partial, Objects, Objects, WithZeroed);
      if (!Inner)
        return Inner;
      for (const Placement &Part : *Inner)
        Parts->second.emplace(Part.OutputSection, Part);
    }
    for (const auto &[Section, Part] :
         make_range(Parts->second.equal_range(Whole.Section)))
      if (Part.Address < Whole.Size)
        Result.push_back({Part.Origin, Part.Section,
                          Whole.Address + Part.Address,
                          std::min(Part.Size, Whole.Size - Part.Address),
                          Whole.OutputSection});
  }
  return Result;
}

bool Placement::isOwn() const {
  StringRef File = Origin;
  return File.contains(OwnObjectMark) || File.contains(IntermediateMark) ||
         File.contains(".lto.") || File.contains(".ltrans") ||
         File == "lto.tmp";
}

Command poset::listLTOObjects(StringRef Output) {
  Command Paths = listDirectory(ltoDirectory(Output));
  erase_if(Paths, [](StringRef Path) {
    uint64_t Size = 0;
    return sys::fs::file_size(Path, Size) || !Size;
  });
  return Paths;
}
