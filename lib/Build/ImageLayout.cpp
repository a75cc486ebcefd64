//===- ImageLayout.cpp - What lies where in a binary ----------------------===//

#include "Poset/Build/Binary.h"
#include "Poset/Build/Linker.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;
using namespace llvm::object;
using namespace poset;

template <typename ELFT>
static uint64_t loadAddressOf(const ELFObjectFile<ELFT> &File,
                              ELFSectionRef Section) {
  if (auto Segments = expectedToOptional(File.getELFFile().program_headers()))
    for (const auto &Segment : *Segments)
      if (uint64_t Offset = Section.getOffset() - Segment.p_offset;
          Segment.p_type == ELF::PT_LOAD && Offset < Segment.p_filesz)
        return Segment.p_paddr + Offset;
  return Section.getAddress();
}

static uint64_t loadAddressOf(const ObjectFile &File, ELFSectionRef Section) {
  if (const auto *Typed = dyn_cast<ELF32LEObjectFile>(&File))
    return loadAddressOf(*Typed, Section);
  if (const auto *Typed = dyn_cast<ELF32BEObjectFile>(&File))
    return loadAddressOf(*Typed, Section);
  if (const auto *Typed = dyn_cast<ELF64LEObjectFile>(&File))
    return loadAddressOf(*Typed, Section);
  return loadAddressOf(cast<ELF64BEObjectFile>(File), Section);
}

static std::string textOf(Expected<StringRef> Name) {
  StringRef Text = expectedToOptional(std::move(Name)).value_or("");
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

Expected<std::vector<SectionExtent>> poset::readSections(StringRef Path) {
  auto File = ObjectFile::createObjectFile(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  std::vector<SectionExtent> Extents;
  if (!File->getBinary()->isELF())
    return Extents;
  for (ELFSectionRef Section : File->getBinary()->sections()) {
    if (!(Section.getFlags() & ELF::SHF_ALLOC) || !Section.getSize())
      continue;
    Extents.push_back(
        {textOf(Section.getName()), Section.getAddress(), Section.getSize()});
    if (Section.getType() != ELF::SHT_NOBITS)
      Extents.back().LoadAddress = loadAddressOf(*File->getBinary(), Section);
  }
  return Extents;
}

/// Whether a compiler or a linker would choose this name itself.
static bool isOrdinarySection(StringRef Name) {
  static constexpr StringLiteral Stems[] = {".ARM.",     ".bss",
                                            ".data",     ".dyn",
                                            ".eh_frame", ".gcc_except_table",
                                            ".gnu.",     ".got",
                                            ".hash",     ".igot",
                                            ".iplt",     ".note",
                                            ".plt",      ".rel",
                                            ".rodata",   ".sbss",
                                            ".sdata",    ".srodata",
                                            ".tbss",     ".tdata",
                                            ".text",     ".tm_clone_table",
                                            "COMMON"};
  return any_of(Stems, [&](StringRef Stem) { return Name.starts_with(Stem); });
}

namespace {
/// The output section of each function, and of each input section with a name
/// of its own. An output section that has code stands for itself.
struct Places {
  std::map<std::string, std::string> Functions, Sections;
};
} // namespace

static Expected<Places> findPlaces(const Program &P, StringRef Directory) {
  Places Found;
  auto Placed = findPlacements(P, P.Links.front(), Directory,
                               relinkedDirectory(Directory));
  if (!Placed)
    return Placed.takeError();
  for (const Placement &Part : *Placed)
    if (Part.Size && !isOrdinarySection(Part.Section))
      Found.Sections[Part.Section] = Part.OutputSection;

  auto File =
      ObjectFile::createObjectFile(within(Directory, P.Links.front().Output));
  if (!File)
    return File.takeError();
  const ObjectFile &Binary = *File->getBinary();
  for (SymbolRef Symbol : Binary.symbols()) {
    auto Home = expectedToOptional(Symbol.getSection());
    if (!Home || *Home == Binary.section_end() || !(*Home)->isText() ||
        expectedToOptional(Symbol.getType()) != SymbolRef::ST_Function)
      continue;
    std::string Section = textOf((*Home)->getName());
    // A profile sorts functions into these.
    if (is_contained({".text.hot", ".text.unlikely", ".text.startup"},
                     StringRef(Section)))
      Section = ".text";
    Found.Functions[textOf(Symbol.getName())] = Section;
    Found.Sections[Section] = Section;
  }
  return Found;
}

Expected<std::string> poset::findDisplacement(const Program &Before,
                                              StringRef Baseline,
                                              const Program &After,
                                              StringRef Changed) {
  if (Before.Links.front().isForWasm())
    return "";
  Places Old, New;
  if (Error E = joinErrors(findPlaces(Before, Baseline).moveInto(Old),
                           findPlaces(After, Changed).moveInto(New)))
    return E;
  for (const auto &[Name, Output] : Old.Sections)
    if (New.Sections[Name] != Output)
      return "it drops or moves section '" + Name + "'";
  for (const auto &[Name, Output] : Old.Functions)
    if (auto It = New.Functions.find(Name);
        It != New.Functions.end() && It->second != Output)
      return "it moves '" + Name + "' to another section";
  return "";
}
