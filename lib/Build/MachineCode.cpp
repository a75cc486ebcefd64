//===- MachineCode.cpp - What the functions of an object do ---------------===//

#include "MachineCode.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/TargetSelect.h"
#include <map>

#define GET_COMPAT_MC
#include "Poset/Compat.h"

using namespace llvm;
using namespace llvm::object;
using namespace poset;

namespace {

struct Decoder {
  Decoder(const Target &T, const Triple &TT, const std::string &Features)
      : Registers(T.createMCRegInfo(compat::machineName(TT))),
        Syntax(T.createMCAsmInfo(*Registers, compat::machineName(TT), Options)),
        Subtarget(
            T.createMCSubtargetInfo(compat::machineName(TT), "", Features)),
        Opcodes(T.createMCInstrInfo()),
        Context(TT, Syntax.get(), Registers.get(), Subtarget.get()),
        Disassembler(T.createMCDisassembler(*Subtarget, Context)),
        Printer(T.createMCInstPrinter(TT, 0, *Syntax, *Opcodes, *Registers)),
        Analysis(T.createMCInstrAnalysis(Opcodes.get())) {}

  MCTargetOptions Options;
  std::unique_ptr<MCRegisterInfo> Registers;
  std::unique_ptr<MCAsmInfo> Syntax;
  std::unique_ptr<MCSubtargetInfo> Subtarget;
  std::unique_ptr<MCInstrInfo> Opcodes;
  MCContext Context;
  std::unique_ptr<MCDisassembler> Disassembler;
  std::unique_ptr<MCInstPrinter> Printer;
  std::unique_ptr<MCInstrAnalysis> Analysis;
};

class CodeReader {
public:
  CodeReader(const ObjectFile &Object, StringRef TT) : Object(Object), TT(TT) {}
  std::vector<ObjectFunction> read();

private:
  /// A section's index and an offset in it or, in a binary, zero and an
  /// address.
  using Place = std::pair<uint64_t, uint64_t>;

  void makeDecoders();
  void noteRelocation(const RelocationRef &Relocation, Place From);
  void decode(ObjectFunction &F, Place Start, ArrayRef<uint8_t> Bytes);

  const ObjectFile &Object;
  Triple TT;
  /// By the letter of the mapping symbol that selects each.
  std::map<char, Decoder> Decoders;
  std::map<Place, char> Mapping;
  /// Places whose alignment is known.
  std::map<Place, uint64_t> Boundaries;
  std::map<Place, ObjectFunction *> Starts;
  std::multimap<Place, ObjectFunction::Use> Relocated;
};
} // namespace

/// LLVM has just written the object, so a field that is unreadable is absent.
template <typename T>
static T orAbsent(Expected<T> Field, const T &Absent = T()) {
  return expectedToOptional(std::move(Field)).value_or(Absent);
}

void CodeReader::makeDecoders() {
  [[maybe_unused]] static bool Registered =
      (InitializeAllTargetInfos(), InitializeAllTargetMCs(),
       InitializeAllDisassemblers(), true);
  std::string Unknown;
  const Target *T =
      TargetRegistry::lookupTarget(compat::machineName(TT), Unknown);
  if (!T || !Object.isELF())
    return;
  SubtargetFeatures Features = orAbsent(Object.getFeatures());
  auto Add = [&](char Letter, StringRef More) {
    Decoders.try_emplace(Letter, *T, TT,
                         Features.getString() + "," + More.str());
  };
  if (TT.isARM() || TT.isThumb()) {
    Add('a', "-thumb-mode");
    Add('t', "+thumb-mode,+8msecext,+pacbti");
  } else if (TT.isAArch64() || TT.isRISCV() || TT.isX86()) {
    Add('x', TT.isAArch64() ? "+all" : "");
  }
}

void CodeReader::noteRelocation(const RelocationRef &Relocation, Place From) {
  SmallString<32> Type;
  Relocation.getTypeName(Type);
  // The linker cuts this padding to size, so offsets count from its end.
  if (Type == "R_RISCV_ALIGN") {
    uint64_t Padding = orAbsent(ELFRelocationRef(Relocation).getAddend());
    Boundaries[{From.first, From.second + Padding}] = NextPowerOf2(Padding);
  }
  symbol_iterator Symbol = Relocation.getSymbol();
  if (Symbol == Object.symbol_end())
    return;
  // RISC-V relocates the auipc, and not the jump that follows it.
  ObjectFunction::Use Use{orAbsent(Symbol->getName()).str(), nullptr,
                          Type.str().contains("_CALL")};
  auto Home = orAbsent(Symbol->getSection(), Object.section_end());
  if (Home != Object.section_end()) {
    uint64_t Offset = orAbsent(Symbol->getAddress());
    if (Object.isELF() && ELFSymbolRef(*Symbol).getELFType() != ELF::STT_FUNC) {
      auto Addend =
          expectedToOptional(ELFRelocationRef(Relocation).getAddend());
      if (!Addend)
        return;
      // x86 counts from the end of the field.
      Offset += *Addend + (Type == "R_X86_64_PLT32" || Type == "R_X86_64_PC32"
                               ? sizeof(uint32_t)
                               : 0);
    }
    auto Found = Starts.find({Home->getIndex(), Offset});
    Use.Target = Found == Starts.end() ? nullptr : Found->second;
    Use.Name = Use.Target ? Use.Target->Name : "";
  }
  Relocated.emplace(From, std::move(Use));
}

void CodeReader::decode(ObjectFunction &F, Place Start,
                        ArrayRef<uint8_t> Bytes) {
  bool AtEntry = true;
  uint64_t Size = 0;
  for (Place At = Start; !Bytes.empty();
       At.second += Size, Bytes = Bytes.drop_front(Size)) {
    auto Next = Mapping.upper_bound(At);
    bool IsMapped =
        Next != Mapping.begin() && std::prev(Next)->first.first == At.first;
    auto Found = Decoders.find(IsMapped ? std::prev(Next)->second : 'x');
    Decoder *D = Found == Decoders.end() ? nullptr : &Found->second;
    MCInst I;
    Size = 0;
    if (D &&
        !D->Disassembler->getInstruction(I, Size, Bytes, At.second, nulls()))
      D = nullptr;
    Size = std::clamp<uint64_t>(Size, 1, Bytes.size());

    bool Calls = D && D->Analysis->isCall(I);
    bool Branches = Calls || (D && D->Analysis->isBranch(I));
    auto Fields =
        make_range(Relocated.lower_bound(At),
                   Relocated.lower_bound({At.first, At.second + Size}));
    for (auto &[Field, Use] : Fields) {
      Use.Branches |= Branches;
      Use.Calls = Calls;
      F.StartsWithFentry |= AtEntry && Use.Name == "__fentry__";
      if (!Use.Name.empty() && Use.Target != &F)
        F.Uses.push_back(Use);
    }
    if (!D)
      continue;
    // The assembler resolves what is local to a section.
    if (uint64_t To = 0; Fields.empty() && Branches &&
                         D->Analysis->evaluateBranch(I, At.second, Size, To)) {
      F.CallsItself |= Calls && To == Start.second;
      if (auto Callee = Starts.find({At.first, To});
          Callee != Starts.end() && To != Start.second)
        F.Uses.push_back({Callee->second->Name, Callee->second, true, Calls});
    } else {
      F.CallsIndirectly |= Calls && Fields.empty();
    }
    compat::trackRegisters(*D->Analysis, I, At.second);

    std::string Line;
    raw_string_ostream OS(Line);
    D->Printer->printInst(&I, At.second, "", *D->Subtarget, OS);
    auto [Mnemonic, Operands] = getToken(Line);
    Operands = Operands.trim();
    bool Signs =
        is_contained({"pac", "pacbti", "paciasp", "pacibsp"}, Mnemonic);
    bool IsPad = (Signs && Mnemonic != "pac") ||
                 is_contained({"bti", "endbr32", "endbr64", "lpad"}, Mnemonic);
    bool IsNop = Mnemonic.starts_with("nop");
    F.SignsReturn |= Signs;
    F.HasLandingPad |= IsPad && At == Start;
    AtEntry &= IsPad || IsNop;
    if (AtEntry && IsNop)
      F.Nops += TT.isX86() ? Size : 1;
    F.HasPlainReturn |=
        Mnemonic.starts_with("ret") || (Mnemonic == "bx" && Operands == "lr");
    if (Mnemonic.starts_with("iret") ||
        is_contained({"bxns", "eret", "mret", "sret"}, Mnemonic) ||
        (Mnemonic == "subs" && Operands.starts_with("pc, lr")))
      F.SpecialReturn = Mnemonic.str();
  }
}

std::vector<ObjectFunction> CodeReader::read() {
  makeDecoders();
  std::vector<ObjectFunction> Functions;
  std::vector<std::pair<Place, StringRef>> Bodies;
  for (auto [Symbol, Size] : computeSymbolSizes(Object)) {
    auto Home = orAbsent(Symbol.getSection(), Object.section_end());
    if (Home == Object.section_end() || !Home->isText())
      continue;
    StringRef Name = orAbsent(Symbol.getName());
    Place At{Object.isRelocatableObject() ? Home->getIndex() : 0,
             orAbsent(Symbol.getAddress())};
    if (orAbsent(Symbol.getType()) != SymbolRef::ST_Function) {
      if (Name.size() > 1 && Name[0] == '$')
        Mapping[At] = Name[1];
      continue;
    }
    // This is a second name for a secure entry.
    if (Name.starts_with("__acle_se_"))
      continue;
    Boundaries[{At.first, 0}] = Home->getAlignment().value();
    Functions.push_back(
        {Name.str(), orAbsent(Home->getName()).str(),
         (orAbsent(Symbol.getFlags()) & SymbolRef::SF_Global) != 0});
    Functions.back().Address = At.second;
    Bodies.emplace_back(At, orAbsent(Home->getContents())
                                .substr(At.second - Home->getAddress(), Size));
  }
  for (auto [F, Body] : zip(Functions, Bodies))
    Starts.emplace(Body.first, &F);

  for (SectionRef Section : Object.sections()) {
    auto Patched =
        orAbsent(Section.getRelocatedSection(), Object.section_end());
    if (Patched == Object.section_end() || !Object.isRelocatableObject())
      continue;
    // Unwind and debug tables name functions too, but nothing calls by them.
    StringRef Name = orAbsent(Patched->getName());
    if (Patched->isText() || Name.contains("data") || Name.contains("_array"))
      for (RelocationRef Relocation : Section.relocations())
        noteRelocation(Relocation,
                       {Patched->getIndex(), Relocation.getOffset()});
  }
  for (auto [F, Body] : zip(Functions, Bodies)) {
    auto [Boundary, Alignment] = *std::prev(Boundaries.upper_bound(Body.first));
    F.Alignment = MinAlign(Alignment, Body.first.second - Boundary.second);
    F.IsDecoded = !Decoders.empty();
    decode(F, Body.first, arrayRefFromStringRef(Body.second));
  }
  for (const auto &[Field, Use] : Relocated)
    if (Use.Target && !Use.Branches)
      Functions[Use.Target - Functions.data()].Escapes = true;
  return Functions;
}

Expected<std::vector<ObjectFunction>>
poset::readMachineCode(StringRef Path, StringRef TargetTriple) {
  auto File = ObjectFile::createObjectFile(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  return CodeReader(*File->getBinary(), TargetTriple).read();
}
