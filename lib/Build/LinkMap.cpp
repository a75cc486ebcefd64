//===- LinkMap.cpp - Where a linker put its inputs ------------------------===//

#include "ObjectSummary.h"
#include "Poset/Build/Linker.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace poset;

std::string poset::mapPath(StringRef Directory, size_t Index) {
  return (Directory + "/" + Twine(Index) + ".map").str();
}

Expected<std::vector<Placement>> poset::readLinkMap(StringRef Path,
                                                    StringRef Binary) {
  auto File = object::ObjectFile::createObjectFile(Binary);
  if (!File)
    return createFileError(Binary, File.takeError());
  bool IsWasm = File->getBinary()->isWasm();
  StringSet<> Loaded{"CODE", "DATA"};
  if (!IsWasm)
    for (object::SectionRef Section : File->getBinary()->sections())
      if (isLoaded(Section))
        Loaded.insert(cantFail(Section.getName()));
  Expected<std::string> Map = readFile(Path);
  if (!Map)
    return Map.takeError();

  // A line has an address, another, a size and, for ELF, an alignment. Then
  // comes an output section, an input section or a symbol, each indented
  // further than the last.
  constexpr size_t Indent = 8;
  std::vector<Placement> Placed;
  StringRef Output;
  for (StringRef Line : split(*Map, '\n')) {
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
        !Loaded.contains(Output) || (IsWasm && Section.starts_with(".bss")))
      continue;
    to_integer(Columns[0], P.Address, 16);
    P.Origin = Origin.str();
    P.Section = Section.str();
    Placed.push_back(std::move(P));
  }
  return Placed;
}
