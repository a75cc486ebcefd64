//===- ObjectSummary.cpp - What an object file loads ----------------------===//

#include "Poset/Measure/ObjectSummary.h"
#include "Poset/Model/Versions.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Object/Wasm.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace llvm::object;
using namespace poset;

namespace {
/// A place in an object: a section's index and an offset into it.
using Place = std::pair<uint64_t, uint64_t>;

/// LLVM has just written these objects, so they are well formed.
class Summarizer {
public:
  explicit Summarizer(const ELFObjectFileBase &Object) : Object(Object) {}
  ObjectSummary run();

private:
  Place placeOf(const SymbolRef &Symbol) const;
  void addSection(ELFSectionRef Section);
  void addRelocations(SectionRef Relocations, SectionRef Target);

  const ELFObjectFileBase &Object;
  ObjectSummary Summary;
  std::string Essence;
  raw_string_ostream OS{Essence};
  std::multimap<Place, StringRef> FunctionsAt;
};
} // namespace

/// ThinLTO appends a hash of its module to the name of a local that it exports.
/// A function's second table for switches gets a number, which counts the names
/// that clashed before it, in the front end too.
static StringRef plainName(Expected<StringRef> Name) {
  StringRef Plain = cantFail(std::move(Name)).split(".llvm.").first;
  for (StringRef Mark : {".Lswitch.table.", ".Lreltable."})
    if (size_t At = Plain.find(Mark); At != StringRef::npos)
      return Plain.take_front(Plain.find('.', At + Mark.size()));
  return Plain;
}

Place Summarizer::placeOf(const SymbolRef &Symbol) const {
  section_iterator Section = cantFail(Symbol.getSection());
  return {Section == Object.section_end() ? 0 : Section->getIndex(),
          cantFail(Symbol.getValue())};
}

void Summarizer::addSection(ELFSectionRef Section) {
  OS << plainName(Section.getName()) << ' ' << Section.getAlignment().value()
     << ' ' << Section.getSize() << ' ';
  if (!isLoaded(Section))
    return;
  OS << cantFail(Section.getContents());
  Summary.LoadedBytes += Section.getSize();
  if ((Section.getFlags() & ELF::SHF_MERGE) ||
      plainName(Section.getName()).starts_with(".ARM.exidx"))
    Summary.MergeableBytes += Section.getSize();

  StringRef Name = plainName(Section.getName());
  // Most of these only say that there is no unwinding, and a link merges those.
  if (Name.consume_front(".ARM.exidx.text."))
    Summary.BytesSavedByLink[Name] += Section.getSize();
  else if (!Name.consume_front(".ARM.extab.text.") &&
           !Name.consume_front(".gcc_except_table.") &&
           !Name.consume_front(".rodata."))
    return;
  Summary.TableBytes[Name] += Section.getSize();
}

void Summarizer::addRelocations(SectionRef Relocations, SectionRef Target) {
  bool IsUnwindTable = cantFail(Target.getName()) == ".eh_frame";

  DataExtractor Bytes(cantFail(Target.getContents()), Object.isLittleEndian(),
                      Object.getBytesInAddress());
  for (ELFRelocationRef Relocation : Relocations.relocations()) {
    int64_t Addend = expectedToOptional(Relocation.getAddend()).value_or(0);
    OS << Relocation.getOffset() << ' ' << Relocation.getType() << ' ' << Addend
       << ' ';
    // A call in two instructions becomes one.
    if (StringRef Owner = cantFail(Target.getName());
        Object.getEMachine() == ELF::EM_RISCV &&
        Relocation.getType() == ELF::R_RISCV_CALL_PLT &&
        Owner.consume_front(".text."))
      Summary.BytesSavedByLink[Owner] += 4;
    symbol_iterator Symbol = Relocation.getSymbol();
    if (Symbol == Object.symbol_end())
      continue;
    // Temporary labels are numbered differently with debug information.
    StringRef Name = plainName(Symbol->getName());
    auto [Section, Offset] = placeOf(*Symbol);
    if (Name.starts_with(".L") && Section)
      Name = plainName(cantFail(Symbol->getSection())->getName());
    OS << Name << ' ' << Offset << ' ';

    // A function's unwind record is a length, a link and then its address.
    if (!IsUnwindTable || Relocation.getOffset() < 8)
      continue;
    uint64_t Record = Relocation.getOffset() - 8;
    unsigned Padded = Bytes.getU32(&Record);
    // The last record has the padding of the whole table.
    unsigned Length =
        4 + alignTo(Bytes.getBytes(&Record, Padded).rtrim('\0').size(), 4);

    for (const auto &[Where, Function] :
         make_range(FunctionsAt.equal_range({Section, Offset + Addend})))
      Summary.FunctionBytes[Function] += Length;
  }
}

ObjectSummary Summarizer::run() {
  // Of local functions with one name, the last counts.
  StringSet<> Symbols;
  for (ELFSymbolRef Symbol : Object.symbols())
    if (Symbol.getELFType() == ELF::STT_FUNC && Symbol.getSize()) {
      // A function's versions count as parts of the function.
      StringRef Name = withoutVersion(plainName(Symbol.getName()));
      if (!Symbols.insert(plainName(Symbol.getName())).second) {
        Summary.CodeBytes.erase(Name);
        Summary.CodeHashes.erase(Name);
      }
      Summary.FunctionBytes[Name] = Summary.CodeBytes[Name] += Symbol.getSize();
      FunctionsAt.emplace(placeOf(Symbol), Name);
      if (section_iterator Section = cantFail(Symbol.getSection());
          Section != Object.section_end() && Object.isRelocatableObject())
        Summary.CodeHashes[Name] += xxHash64(
            cantFail(Section->getContents())
                .substr(cantFail(Symbol.getValue()), Symbol.getSize()));
    }
  for (ELFSectionRef Section : Object.sections()) {
    section_iterator Target = cantFail(Section.getRelocatedSection());
    if (Section.getFlags() & ELF::SHF_ALLOC)
      addSection(Section);
    else if (Target != Object.section_end() && isLoaded(*Target))
      addRelocations(Section, *Target);
  }
  Summary.Digest = digest(Essence);
  return std::move(Summary);
}

static ObjectSummary summarizeWasm(const WasmObjectFile &Object) {
  ObjectSummary Summary;
  std::string Essence;
  for (SectionRef Section : Object.sections()) {
    if (!Section.isText() && !Section.isData())
      continue;
    Essence += cantFail(Section.getContents());
    for (RelocationRef Relocation : Section.relocations())
      if (Relocation.getSymbol() != Object.symbol_end())
        Essence += cantFail(Relocation.getSymbol()->getName());
  }
  for (const wasm::WasmFunction &F : Object.functions()) {
    Summary.FunctionBytes[F.SymbolName] = F.Size;
    Summary.CodeHashes[F.SymbolName] = xxHash64(F.Body);
    Summary.LoadedBytes += F.Size;
  }
  for (const WasmSegment &Segment : Object.dataSegments()) {
    if (Segment.Data.Name.starts_with(".bss"))
      continue;
    Summary.LoadedBytes += Segment.Data.Content.size();
    if (Segment.Data.LinkingFlags & wasm::WASM_SEG_FLAG_STRINGS)
      Summary.MergeableBytes += Segment.Data.Content.size();
  }
  Summary.Digest = digest(Essence);
  return Summary;
}

Expected<ObjectSummary> poset::summarize(StringRef Path) {
  Expected<std::string> Contents = readFile(Path);
  return Contents ? summarize(MemoryBufferRef(*Contents, Path))
                  : Contents.takeError();
}

Expected<ObjectSummary> poset::summarize(MemoryBufferRef File) {
  auto Opened = ObjectFile::createObjectFile(File);
  if (!Opened)
    return createFileError(File.getBufferIdentifier(), Opened.takeError());
  const ObjectFile &Object = **Opened;
  ObjectSummary Summary =
      Object.isWasm() ? summarizeWasm(cast<WasmObjectFile>(Object))
                      : Summarizer(cast<ELFObjectFileBase>(Object)).run();
  for (SymbolRef Symbol : Object.symbols())
    if (cantFail(Symbol.getFlags()) & SymbolRef::SF_Undefined)
      Summary.Imports.push_back(plainName(Symbol.getName()).str());
  return Summary;
}
