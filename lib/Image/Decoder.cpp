//===- Decoder.cpp - Instructions, in a form for all targets --------------===//

#include "Decoder.h"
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
#include "llvm/Support/TargetSelect.h"

#define GET_COMPAT_MC
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

struct Decoder::Tools {
  Tools(const llvm::Target &T, const Triple &TT, const std::string &Features)
      : Registers(T.createMCRegInfo(compat::machineName(TT))),
        Syntax(T.createMCAsmInfo(*Registers, compat::machineName(TT), Options)),
        Subtarget(
            T.createMCSubtargetInfo(compat::machineName(TT), "", Features)),
        Opcodes(T.createMCInstrInfo()),
        Context(TT, Syntax.get(), Registers.get(), Subtarget.get()),
        Disassembler(T.createMCDisassembler(*Subtarget, Context)),
        // Intel's syntax has the destination first, as the others do.
        Printer(T.createMCInstPrinter(TT, TT.isX86(), *Syntax, *Opcodes,
                                      *Registers)),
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

Decoder::Decoder(const object::ObjectFile &Object, const Triple &Target)
    : Target(Target) {
  [[maybe_unused]] static bool Registered =
      (InitializeAllTargetInfos(), InitializeAllTargetMCs(),
       InitializeAllDisassemblers(), true);
  std::string Unknown;
  const llvm::Target *T =
      TargetRegistry::lookupTarget(compat::machineName(Target), Unknown);
  if (!T || !Object.isELF())
    return;

  // A binary may have the attributes of only its first object, or none.
  std::string Features = expectedToOptional(Object.getFeatures())
                             .value_or(SubtargetFeatures())
                             .getString();
  auto Add = [&](char Letter, const Twine &More) {
    Modes[Letter] =
        std::make_unique<Tools>(*T, Target, (Features + "," + More).str());
  };
  if (Target.isARM() || Target.isThumb()) {
    StringRef Name = Target.getArchName();
    bool IsMicrocontroller = Name.split('v').second.contains('m');
    StringRef Common = "+v7,+thumb2,+dsp,+hwdiv,+fp-armv8,";
    Add('t',
        Common + "+thumb-mode," +
            (IsMicrocontroller ? "+8msecext,+pacbti,+mve.fp,+lob" : "+neon"));
    if (!IsMicrocontroller)
      Add('a', Common + "+hwdiv-arm,+neon,-thumb-mode");
  } else if (Target.isAArch64()) {
    Add('x', "+all");
  } else if (Target.isRISCV()) {
    // Under LTO, LLVM 16 does not record that it compressed instructions.
    Add('x', "+m,+a,+f" BEFORE(18, ",+c"));
  } else if (Target.isX86()) {
    Add('x', "");
  }
}

Decoder::~Decoder() = default;

/// Splits \p Text at the commas that are in no brackets.
static void splitOperands(StringRef Text, Step &S) {
  int Nesting = 0;
  size_t Begin = 0;
  for (size_t I = 0; !Text.empty() && I <= Text.size(); ++I) {
    char C = I == Text.size() ? ',' : Text[I];
    Nesting += (C == '[' || C == '{') - (C == ']' || C == '}');
    if (C == ',' && !Nesting)
      S.Operands.emplace_back(
          Text.slice(std::exchange(Begin, I + 1), I).trim());
  }
}

/// Takes the condition and the width off an Arm mnemonic, and sees what writes
/// the program counter.
static void classifyArm(const MCInst &I, const MCInstrDesc &Info, Step &S) {
  constexpr int64_t Always = 14;
  StringRef Name = S.Mnemonic;
  Name.consume_back(".w");
  int Predicate = Info.findFirstPredOperandIdx();
  S.IsConditional = Predicate >= 0 &&
                    unsigned(Predicate) < I.getNumOperands() &&
                    I.getOperand(Predicate).isImm() &&
                    I.getOperand(Predicate).getImm() != Always;
  S.Mnemonic = Name.drop_back(S.IsConditional ? 2 : 0).str();
  S.IsConditional |= S.is({"cbz", "cbnz", "le", "letp", "wls"});

  bool LoadsList = (S.is({"pop"}) || Name.starts_with("ldm")) &&
                   StringRef(S.Operands.back()).contains("pc");
  bool SetsPC = S.operand(0) == "pc" && !S.Stores;
  if (LoadsList || S.is({"bxns", "eret"}) ||
      (S.is({"bx"}) && S.operand(0) == "lr") ||
      (SetsPC && (S.operand(1) == "lr" || S.operand(1).starts_with("[sp"))))
    S.Does = Step::Return;
  else if (SetsPC || S.is({"bx", "tbb", "tbh"}))
    S.Does = Step::Jump;
  else if (S.is({"svc"}))
    S.Does = Step::Plain;
}

static void classifyRISCV(Step &S) {
  // These print so unless they link.
  if (S.is({"j", "jr"}))
    S.Does = Step::Jump;
  else if (S.is({"ret", "mret", "sret", "cm.popret", "cm.popretz"}))
    S.Does = Step::Return;
  else if (S.is({"jal", "jalr"}))
    S.Does = Step::Call;
  S.IsConditional = S.Does == Step::Jump && !S.is({"j", "jr"});
}

void Decoder::decode(char Mode, ArrayRef<uint8_t> Bytes, uint64_t Address,
                     std::vector<Step> &Steps) const {
  auto Found = Modes.find(Mode);
  if (Found == Modes.end())
    return;
  Tools &T = *Found->second;
  std::string Line;
  for (uint64_t Size = 0; !Bytes.empty();
       Address += Size, Bytes = Bytes.drop_front(Size)) {
    MCInst I;
    bool IsKnown =
        T.Disassembler->getInstruction(I, Size, Bytes, Address, nulls());
    Size = std::clamp<uint64_t>(Size, 1, Bytes.size());
    Step &S = Steps.emplace_back();
    S.Address = Address;
    S.Size = Size;
    if (!IsKnown)
      continue;

    Line.clear();
    raw_string_ostream OS(Line);
    T.Printer->printInst(&I, Address, "", *T.Subtarget, OS);
    auto [Mnemonic, Operands] = getToken(Line);
    if (is_contained({"lock", "notrack", "rep", "repne"}, Mnemonic))
      std::tie(Mnemonic, Operands) = getToken(Operands);
    S.Mnemonic = Mnemonic.str();
    splitOperands(Operands.trim(), S);

    const MCInstrDesc &Info = T.Opcodes->get(I.getOpcode());
    S.Stores = Info.mayStore();
    S.IsConditional = Info.isConditionalBranch();
    S.Does = Info.isReturn() || Mnemonic.starts_with("iret") ? Step::Return
             : Info.isCall()                                 ? Step::Call
             : Info.isBranch()                               ? Step::Jump
             : S.is({"ud2", "udf", "unimp", "brk", "int3"})  ? Step::Trap
                                                             : Step::Plain;
    if (Target.isARM() || Target.isThumb())
      classifyArm(I, Info, S);
    else if (Target.isRISCV())
      classifyRISCV(S);
    if (uint64_t To = 0; (S.Does == Step::Call || S.Does == Step::Jump) &&
                         !(Target.isRISCV() && S.is({"jr", "jalr"})) &&
                         T.Analysis->evaluateBranch(I, Address, Size, To))
      S.Target = To;
  }
}
