//===- ObjectReader.cpp - Add a file to an image --------------------------===//

#include "Poset/Image/ObjectReader.h"
#include "FunctionReader.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;
using namespace poset;

using namespace llvm::object;

/// A linker has just written the file, so a field that is unreadable is absent.
template <typename T>
static T orAbsent(Expected<T> Field, const T &Absent = T()) {
  return expectedToOptional(std::move(Field)).value_or(Absent);
}

static std::string textOf(Expected<StringRef> Name) {
  StringRef Text = orAbsent(std::move(Name));
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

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

static std::optional<SectionExtent> extentOf(SectionRef Section) {
  SectionExtent Extent{textOf(Section.getName()), Section.getAddress(),
                       Section.getSize()};
  const ObjectFile &File = *Section.getObject();
  if (!Extent.Size ||
      (File.isELF() ? !(ELFSectionRef(Section).getFlags() & ELF::SHF_ALLOC)
                    : !Section.isText()))
    return std::nullopt;
  if (File.isELF() && ELFSectionRef(Section).getType() != ELF::SHT_NOBITS)
    Extent.LoadAddress = loadAddressOf(File, Section);
  return Extent;
}

Expected<std::vector<SectionExtent>> poset::readSections(StringRef Path) {
  auto File = ObjectFile::createObjectFile(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  std::vector<SectionExtent> Extents;
  for (SectionRef Section : File->getBinary()->sections())
    if (auto Extent = extentOf(Section); Extent && File->getBinary()->isELF())
      Extents.push_back(std::move(*Extent));
  return Extents;
}

namespace {

struct LoadedSection {
  SectionRef Section;
  SectionExtent Extent;
};

struct Reference {
  SmallString<32> Type;
  /// The symbol's, if it is a function or is defined elsewhere.
  std::string Name;
  /// Unset if it is defined elsewhere.
  std::optional<uint64_t> Target;
  const LoadedSection *Home = nullptr;
  bool IsBranch = false, IsCall = false;
};

class ObjectReader : private CodeContext {
public:
  ObjectReader(const ObjectFile &File, const Triple &Target, Image &Built)
      : File(File), Target(Target), Built(Built), Instructions(File, Target) {}

  std::vector<FunctionPointer> run();

private:
  ImageCall functionAt(uint64_t Address) const override;
  ArrayRef<Step> outlinedSteps(const ImageCall &Callee) const override {
    auto It = Outlined.find(Callee.Target);
    return It == Outlined.end() ? ArrayRef<Step>() : ArrayRef(It->second);
  }
  std::optional<uint64_t> wordAt(uint64_t Address) const override;
  bool isThumbAt(uint64_t Address) const override {
    return modeAt(Address) == 't';
  }

  char modeAt(uint64_t Address) const;
  const LoadedSection *homeOf(const SymbolRef &Symbol) const;
  uint64_t addressOf(const SymbolRef &Symbol, const LoadedSection &Home) const;
  void addSections();
  void addSymbols();
  void findFunctions();
  void addRelocation(const RelocationRef &Relocation, uint64_t Place);
  bool setsGlobalPointer(uint64_t Place) const;
  void followBranch(Step &S, uint64_t From);
  std::vector<Step> decode(const ImageSymbol &Function,
                           const LoadedSection &Home);
  void readCode();
  std::vector<FunctionPointer> addReferences();

  const ObjectFile &File;
  const Triple &Target;
  Image &Built;
  Decoder Instructions;
  /// The first of the image's symbols that is of this file.
  size_t First = 0;
  /// By their indices in the file.
  std::map<uint64_t, LoadedSection> Loaded;
  /// By their indices among the image's symbols.
  std::map<int, std::vector<Step>> Outlined;
  /// The rest are by address.
  std::map<uint64_t, char> Mapping;
  std::map<uint64_t, int> Functions;
  std::multimap<uint64_t, Reference> References;
  /// Places whose alignment is known.
  std::map<uint64_t, uint64_t> Boundaries;
  DenseSet<uint64_t> Veneers;
};

} // namespace

char ObjectReader::modeAt(uint64_t Address) const {
  auto Next = Mapping.upper_bound(Address);
  return Next == Mapping.begin() ? 'x' : std::prev(Next)->second;
}

ImageCall ObjectReader::functionAt(uint64_t Address) const {
  auto Next = Functions.upper_bound(Address);
  if (Next == Functions.begin())
    return {};
  int Index = std::prev(Next)->second;
  const ImageSymbol &F = Built.Symbols[Index];
  return Address - F.Address < std::max<uint64_t>(F.Size, 1)
             ? ImageCall{F.Name, Index}
             : ImageCall();
}

std::optional<uint64_t> ObjectReader::wordAt(uint64_t Address) const {
  // The linker has yet to fill it in.
  if (!Built.IsLinked && References.count(Address))
    return std::nullopt;
  for (const auto &[Section, Extent] : make_second_range(Loaded))
    if (uint64_t Offset = Address - Extent.Address;
        Offset < Extent.Size && Extent.LoadAddress)
      return DataExtractor(orAbsent(Section.getContents()),
                           File.isLittleEndian(), 4)
          .getU32(&Offset);
  return std::nullopt;
}

const LoadedSection *ObjectReader::homeOf(const SymbolRef &Symbol) const {
  section_iterator Home = orAbsent(Symbol.getSection(), File.section_end());
  auto It =
      Home == File.section_end() ? Loaded.end() : Loaded.find(Home->getIndex());
  return It == Loaded.end() ? nullptr : &It->second;
}

uint64_t ObjectReader::addressOf(const SymbolRef &Symbol,
                                 const LoadedSection &Home) const {
  return orAbsent(Symbol.getAddress()) - Home.Section.getAddress() +
         Home.Extent.Address;
}

void ObjectReader::addSections() {
  constexpr uint64_t Page = 4096;
  for (SectionRef Section : File.sections()) {
    std::optional<SectionExtent> Extent = extentOf(Section);
    if (!Extent)
      continue;
    if (!Built.IsLinked)
      Extent->Address = Page + (Built.Sections.empty()
                                    ? 0
                                    : alignTo(Built.Sections.back().Address +
                                                  Built.Sections.back().Size,
                                              Page));
    if (!Built.IsLinked)
      Boundaries[Extent->Address] = Section.getAlignment().value();
    if (Section.isText())
      Mapping[Extent->Address] = Target.isThumb() ? 't'
                                 : Target.isARM() ? 'a'
                                                  : 'x';
    Built.Sections.push_back(*Extent);
    Loaded[Section.getIndex()] = {Section, std::move(*Extent)};
  }
}

static bool isVeneer(StringRef Name) {
  return Name.starts_with("__") &&
         (Name.contains("Thunk_") || Name.ends_with("_veneer") ||
          Name.ends_with("_from_thumb") || Name.ends_with("_from_arm"));
}

void ObjectReader::addSymbols() {
  auto Wanted = std::exchange(Built.ScriptSymbols, {});
  First = Built.Symbols.size();
  std::string Source;
  for (auto [Symbol, Size] : computeSymbolSizes(File)) {
    std::string Name = textOf(Symbol.getName());
    StringRef Text = Name;
    SymbolRef::Type Type = orAbsent(Symbol.getType());
    bool IsFunction = Type == SymbolRef::ST_Function;
    if (Type == SymbolRef::ST_File)
      Source = Text.rsplit('/').second.empty() ? Name
                                               : Text.rsplit('/').second.str();
    uint32_t Flags = orAbsent(Symbol.getFlags());
    if (auto It = Wanted.find(Name);
        It != Wanted.end() && !(Flags & SymbolRef::SF_Undefined)) {
      Built.ScriptSymbols[Name] = {orAbsent(Symbol.getAddress()),
                                   It->second.StartsTable};
      continue;
    }
    const LoadedSection *Home = homeOf(Symbol);
    // The last is a second name for a secure entry.
    if (!Home || Name.empty() || Type == SymbolRef::ST_Debug ||
        Text.starts_with(".L") || Text.starts_with("__acle_se_"))
      continue;

    uint64_t Address = addressOf(Symbol, *Home);
    if (Text.size() > 1 && Text.front() == '$') {
      Mapping[Address] = Text[1];
    } else if (isVeneer(Text)) {
      Veneers.insert(Address);
    } else if (Address - Home->Extent.Address < Home->Extent.Size) {
      bool IsGlobal = Flags & SymbolRef::SF_Global;
      // Before LLVM 19, such a size is a difference of two indices.
      if (File.isWasm())
        Size = 0;
      ImageSymbol &Added = Built.Symbols.emplace_back(
          ImageSymbol{Name, IsGlobal ? "" : Source, Home->Extent.Name, Address,
                      Size, MinAlign(Address, 1 << 30), IsGlobal});
      // Assembly often leaves out the type of a function.
      if (Home->Section.isText() &&
          (IsFunction || (IsGlobal && Type == SymbolRef::ST_Unknown)))
        Added.Code.emplace();
    }
  }
  llvm::sort(Built.Symbols.begin() + ssize_t(First), Built.Symbols.end(),
             [](const ImageSymbol &A, const ImageSymbol &B) {
               return std::tie(A.Address, B.Size, A.IsGlobal, A.Name, A.File) <
                      std::tie(B.Address, A.Size, B.IsGlobal, B.Name, B.File);
             });
}

/// Gives a function that has no size all up to the next symbol.
void ObjectReader::findFunctions() {
  std::vector<ImageSymbol> &All = Built.Symbols;
  for (size_t I = First; I != All.size(); ++I) {
    ImageSymbol &F = All[I];
    if (!F.Code)
      continue;
    if (!F.Size && (modeAt(F.Address) == 'd' ||
                    (functionAt(F.Address).Target != NoSymbol &&
                     !Functions.count(F.Address)))) {
      F.Code.reset();
      continue;
    }
    auto [It, IsNew] = Functions.try_emplace(F.Address, I);
    if (!IsNew)
      F.Size = All[It->second].Size;
    if (F.Size)
      continue;
    auto Next = std::find_if(
        All.begin() + ssize_t(I), All.end(), [&](const ImageSymbol &S) {
          return S.Address > F.Address && (S.Code || S.Size);
        });
    F.Size = Next == All.end() ? UINT32_MAX : Next->Address - F.Address;
    for (const SectionExtent &Home : Built.Sections)
      if (F.Address - Home.Address < Home.Size)
        F.Size = std::min(F.Size, Home.Address + Home.Size - F.Address);
  }
}

/// Whether the RISC-V instruction at \p Place begins to load gp, and none
/// before it in its function has used that register.
bool ObjectReader::setsGlobalPointer(uint64_t Place) const {
  constexpr uint32_t GP = 3, Load = 0x03, Add = 0x13, Store = 0x23,
                     AUIPC = 0x17, LUI = 0x37;
  int Function = functionAt(Place).Target;
  for (uint64_t At = Function == NoSymbol ? Place
                                          : Built.Symbols[Function].Address;
       At <= Place;) {
    uint32_t Word = wordAt(At).value_or(0), Opcode = Word & 0x7f;
    if (At == Place)
      return is_contained({AUIPC, LUI}, Opcode) && (Word >> 7 & 31) == GP;
    if (is_contained({Load, Add, Store}, Opcode) && (Word >> 15 & 31) == GP)
      return false;
    At += (Word & 3) == 3 ? 4 : 2;
  }
  return false;
}

void ObjectReader::addRelocation(const RelocationRef &Relocation,
                                 uint64_t Place) {
  Reference R;
  Relocation.getTypeName(R.Type);
  std::optional<int64_t> Addend;
  if (File.isELF())
    Addend = expectedToOptional(ELFRelocationRef(Relocation).getAddend());
  // The linker cuts this padding to size, so offsets count from its end.
  if (R.Type == "R_RISCV_ALIGN" && !Built.IsLinked)
    Boundaries[Place + *Addend] = NextPowerOf2(*Addend);
  symbol_iterator Symbol = Relocation.getSymbol();
  if (Symbol == File.symbol_end() || R.Type.str().ends_with("_NONE"))
    return;
  // The instructions of a linked program tell where these lead.
  if (Built.IsLinked && !compat::LldMovesRelocations &&
      is_contained({"R_RISCV_CALL", "R_RISCV_CALL_PLT", "R_RISCV_JAL",
                    "R_RISCV_BRANCH", "R_RISCV_RVC_JUMP", "R_RISCV_RVC_BRANCH"},
                   R.Type.str()))
    return;

  if (Built.IsLinked && Target.isRISCV() &&
      orAbsent(Symbol->getName()) == "__global_pointer$")
    Built.SetsGlobalPointer |= setsGlobalPointer(Place);
  R.Home = homeOf(*Symbol);
  SymbolRef::Type Type = orAbsent(Symbol->getType());
  if (!R.Home && !(orAbsent(Symbol->getFlags()) & SymbolRef::SF_Undefined))
    return;
  if (!R.Home || Type == SymbolRef::ST_Function)
    R.Name = textOf(Symbol->getName());
  if (R.Home)
    R.Target = addressOf(*Symbol, *R.Home);
  if (R.Home && Type == SymbolRef::ST_Debug) {
    // It names a section. x86 counts from the end of the field.
    bool FromEnd = R.Type == "R_X86_64_PLT32" || R.Type == "R_X86_64_PC32";
    if (Addend)
      *R.Target += *Addend + (FromEnd ? sizeof(uint32_t) : 0);
    else if (R.Type == "R_ARM_ABS32" || R.Type == "R_386_32")
      R.Target = wordAt(Place).value_or(0) + (Built.IsLinked ? 0 : *R.Target);
  }
  References.emplace(Place, std::move(R));
}

/// Takes the target of \p S from its relocation, which lies at \p From or
/// later.
void ObjectReader::followBranch(Step &S, uint64_t From) {
  for (auto &[Place, R] : make_range(References.lower_bound(From),
                                     References.lower_bound(S.end()))) {
    bool NamesCallee =
        R.Type.str().contains("_CALL") || R.Type.str().contains("GOTPCREL");
    if (!NamesCallee && (!S.Target || Place < S.Address))
      continue;
    R.IsBranch = true;
    R.IsCall = S.Does == Step::Call;
    S.HasVeneer = S.Target && Veneers.contains(*S.Target);
    if (Built.IsLinked && S.Target &&
        functionAt(*S.Target).Target != NoSymbol && !S.HasVeneer)
      continue;
    S.Target = R.Target;
    if (!R.Target)
      S.Callee = R.Name;
  }
}

std::vector<Step> ObjectReader::decode(const ImageSymbol &Function,
                                       const LoadedSection &Home) {
  ArrayRef<uint8_t> Bytes =
      arrayRefFromStringRef(orAbsent(Home.Section.getContents()));
  std::vector<Step> Steps;
  uint64_t End = std::min(Function.Address + Function.Size,
                          Home.Extent.Address + Bytes.size());
  for (uint64_t At = Function.Address, Until = 0; At < End; At = Until) {
    auto Next = Mapping.upper_bound(At);
    Until = Next == Mapping.end() ? End : std::min(End, Next->first);
    Instructions.decode(modeAt(At),
                        Bytes.slice(At - Home.Extent.Address, Until - At), At,
                        Steps);
  }
  // RISC-V relocates the auipc, and not the jump that follows it.
  for (size_t I = 0; I != Steps.size(); ++I)
    if (Step &S = Steps[I]; S.Does == Step::Call || S.Does == Step::Jump)
      followBranch(S, Steps[I - (I && Steps[I - 1].is({"auipc"}))].Address);
  return Steps;
}

void ObjectReader::readCode() {
  std::vector<std::pair<int, const LoadedSection *>> Bodies;
  for (const LoadedSection &Home : make_second_range(Loaded))
    for (auto [Address, Index] : make_range(
             Functions.lower_bound(Home.Extent.Address),
             Functions.lower_bound(Home.Extent.Address + Home.Extent.Size)))
      if (Home.Section.isText())
        Bodies.emplace_back(Index, &Home);
  for (auto [Index, Home] : Bodies)
    if (StringRef(Built.Symbols[Index].Name).starts_with("OUTLINED_FUNCTION_"))
      Outlined[Index] = decode(Built.Symbols[Index], *Home);
  for (auto [Index, Home] : Bodies) {
    ImageSymbol &F = Built.Symbols[Index];
    if (auto It = Outlined.find(Index); It != Outlined.end())
      readFunction(It->second, Target, *this, *F.Code);
    else
      readFunction(decode(F, *Home), Target, *this, *F.Code);
  }
}

std::vector<FunctionPointer> ObjectReader::addReferences() {
  std::vector<FunctionPointer> Pointers;
  for (const auto &[Place, R] : References) {
    int From = functionAt(Place).Target;
    ImageCall To = R.Target ? functionAt(*R.Target) : ImageCall{R.Name};
    bool IsEntry =
        To.Target != NoSymbol && Built.Symbols[To.Target].Address ==
                                     (*R.Target & ~uint64_t(Target.isThumb()));
    if (IsEntry && !R.IsCall)
      Pointers.push_back({Place, Built.Symbols[To.Target].Address});
    if (R.IsBranch)
      continue;
    // A label at the start of a function is for the function's own use.
    if (IsEntry && (From != To.Target || !R.Name.empty()))
      Built.Symbols[To.Target].IsAddressTaken = true;
    if (From == NoSymbol || From == To.Target)
      continue;
    FunctionCode &Code = *Built.Symbols[From].Code;
    if (!To.Name.empty())
      Code.Mentions.push_back(std::move(To));
    else if (R.Home)
      ++Code.DataUses[R.Home->Extent.Name];
  }
  return Pointers;
}

/// Such tables name functions too, but nothing calls by them.
static bool describesCode(StringRef Section) {
  return any_of(std::array{".ARM.ex", ".eh_frame", ".gcc_except_table",
                           ".sframe", "__mcount_loc",
                           "__patchable_function_entries", "xray_"},
                [&](StringRef Prefix) { return Section.starts_with(Prefix); });
}

std::vector<FunctionPointer> ObjectReader::run() {
  addSections();
  addSymbols();
  findFunctions();
  for (SectionRef Section : File.sections()) {
    section_iterator Patched =
        orAbsent(Section.getRelocatedSection(), File.section_end());
    auto It = Patched == File.section_end() ? Loaded.end()
                                            : Loaded.find(Patched->getIndex());
    // The loader's relocations are loaded themselves.
    if (It == Loaded.end() || describesCode(It->second.Extent.Name) ||
        (File.isELF() && Loaded.count(Section.getIndex())))
      continue;
    for (RelocationRef Relocation : Section.relocations())
      addRelocation(Relocation, Built.IsLinked ? Relocation.getOffset()
                                               : It->second.Extent.Address +
                                                     Relocation.getOffset());
  }

  if (Instructions.works())
    readCode();
  std::vector<FunctionPointer> Pointers = addReferences();

  for (ImageSymbol &F : drop_begin(Built.Symbols, First)) {
    if (!F.Code)
      continue;
    const ImageSymbol &Main = Built.Symbols[Functions[F.Address]];
    F.IsAddressTaken = Main.IsAddressTaken;
    if (&Main != &F)
      F.Code = Main.Code;
    if (!Built.IsLinked) {
      auto [Boundary, Alignment] =
          *std::prev(Boundaries.upper_bound(F.Address));
      F.Alignment = MinAlign(Alignment, F.Address - Boundary);
    }
  }
  return Pointers;
}

static uint64_t entryOf(const ObjectFile &File) {
  return File.isELF() ? orAbsent(File.getStartAddress()) : 0;
}

Expected<std::vector<FunctionPointer>>
poset::readObject(MemoryBufferRef File, const Triple &Target, Image &Built) {
  auto Opened = ObjectFile::createObjectFile(File);
  if (!Opened)
    return createFileError(File.getBufferIdentifier(), Opened.takeError());
  std::vector<FunctionPointer> Pointers =
      ObjectReader(**Opened, Target, Built).run();
  uint64_t Entry = entryOf(**Opened);
  if (Target.isARM() || Target.isThumb())
    Entry &= ~uint64_t(1);
  for (ImageSymbol &F : Built.Symbols)
    if (Built.IsLinked && F.Address == Entry && F.Code && F.IsGlobal) {
      F.IsStartUp = true;
      Built.Entry =
          Built.Entry.empty() ? F.Name : std::min(Built.Entry, F.Name);
    }
  return Pointers;
}
