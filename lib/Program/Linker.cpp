//===- Linker.cpp - Link with lld as a library ----------------------------===//

#include "Linker.h"
#include "ObjectSummary.h"
#include "Poset/Program/Compiler.h"
#include "Poset/Support/Files.h"
#include "lld/Common/Driver.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace poset;

/// Sums the input sections that the link map lists under loaded sections. After
/// address, load address, size and alignment, a line has an output section, an
/// input section or a symbol, each indented further than the last.
static LinkedBytes readMap(StringRef Map, const StringSet<> &Loaded,
                           StringRef OwnPrefix) {
  LinkedBytes Bytes;
  bool InLoaded = false;
  for (StringRef Line : split(Map, '\n')) {
    StringRef Columns[4];
    for (StringRef &Column : Columns)
      std::tie(Column, Line) = Line.ltrim().split(' ');
    uint64_t Size = 0;
    if (!to_integer(Columns[2], Size, 16))
      continue;
    if (!Line.starts_with(" "))
      InLoaded = Loaded.contains(Line);
    else if (InLoaded && Line.ltrim().starts_with(OwnPrefix))
      Bytes.Own += Size;
    else if (InLoaded && Line.ltrim().starts_with("<internal>:(.rodata"))
      Bytes.Merged += Size;
  }
  return Bytes;
}

Expected<LinkedBytes> poset::linkInProcess(const Program &P,
                                           StringRef Directory,
                                           StringRef Binary,
                                           ArrayRef<std::string> Extra) {
  StringRef Placeholder = "/poset-unit-";
  std::string MapPath = (Binary + ".map").str();
  Command Line{"ld.lld"};
  for (StringRef Word : P.LinkLine)
    Line.push_back(
        ((Word.starts_with(Placeholder) ? Directory : "") + Word).str());
  append_range(Line, Extra);
  // Later options win. Writing through a mapping would turn a full disk into a
  // crash, which would be blamed on the candidate.
  Line.insert(Line.end(), {"-o", Binary.str(), "-Map=" + MapPath, "--threads=1",
                           "--no-mmap-output-file"});
  auto Arguments = to_vector(map_range(Line, std::mem_fn(&std::string::c_str)));

  std::string Messages;
  raw_string_ostream OS(Messages);
  if (lld::lldMain(Arguments, OS, OS, {{lld::Gnu, &lld::elf::link}}).retCode) {
    if (StringRef(Messages).contains("failed to write") ||
        StringRef(Messages).contains("failed to open"))
      return createStringError(Messages);
    return make_error<CandidateError>(/*InvalidIR=*/false, Messages);
  }

  auto File = object::ObjectFile::createObjectFile(Binary);
  if (!File)
    return createFileError(Binary, File.takeError());
  StringSet<> Loaded;
  for (object::SectionRef Section : File->getBinary()->sections())
    if (isLoaded(Section))
      Loaded.insert(cantFail(Section.getName()));
  Expected<std::string> Map = readFile(MapPath);
  if (!Map)
    return Map.takeError();
  return readMap(*Map, Loaded, (Directory + Placeholder).str());
}
