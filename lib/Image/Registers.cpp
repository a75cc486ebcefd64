//===- Registers.cpp - Follow the stack pointer ---------------------------===//
//
// The sizes that a compiler records leave out the red zone and the arguments
// that are pushed for a call, and a library has none. So the stack pointer is
// followed through the instructions themselves. A large frame is often reserved
// by a constant in another register, so constants are followed too.
//
//===----------------------------------------------------------------------===//

#include "Registers.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

Registers::Registers(const Triple &Target)
    : Family(Target.isX86()       ? X86
             : Target.isRISCV()   ? RISCV
             : Target.isAArch64() ? AArch64
                                  : Arm),
      Word(Target.isArch64Bit() ? 8 : 4) {
  set("sp", {OnStack, -depthAtEntry()});
  // Outlined code returns through RISC-V's other link register.
  if (Family == RISCV)
    set("t0", {ReturnAddress});
}

/// One name for a register and its lower half.
std::string Registers::nameOf(StringRef Register) const {
  Register.consume_back("!");
  if (Family == AArch64 && Register.consume_front("w"))
    return "x" + Register.str();
  if (Family == X86 && Register.size() >= 3 && !isDigit(Register[1]))
    return Register.drop_front().str();
  if (Family == X86 && Register.size() >= 3)
    Register.consume_back("d");
  return Register.str();
}

Registers::Value Registers::get(StringRef Operand) const {
  Operand.consume_front("#");
  if (int64_t Number = 0; to_integer(Operand, Number))
    return {Constant, Number};
  std::string Name = nameOf(Operand);
  for (const auto &[Register, Content] : Known)
    if (Register == Name)
      return Content;
  return {};
}

void Registers::set(StringRef Register, Value New) {
  std::string Name = nameOf(Register);
  erase_if(Known, [&](const auto &Entry) { return Entry.first == Name; });
  if (Word == 4)
    New.Number = SignExtend64<32>(New.Number);
  if (New.Is != Unknown)
    Known.emplace_back(std::move(Name), New);
}

Registers::Value Registers::add(Value A, Value B, int Sign) {
  if (A.Is == Constant && B.Is == OnStack && Sign > 0)
    std::swap(A, B);
  if (B.Is != Constant || (A.Is != Constant && A.Is != OnStack))
    return {};
  return {A.Is, int64_t(uint64_t(A.Number) + uint64_t(B.Number) * Sign)};
}

std::optional<int64_t> Registers::depth() const {
  Value Top = get("sp");
  return Top.Is == OnStack ? std::optional(-Top.Number) : std::nullopt;
}

void Registers::reserve(int64_t Bytes) {
  set("sp", add(get("sp"), {Constant, Bytes}, -1));
}

void Registers::forgetConstants() {
  erase_if(Known, [](const auto &Entry) { return Entry.second.Is != OnStack; });
}

/// The instructions that all targets spell alike. Returns whether \p S is one.
bool Registers::doArithmetic(const Step &S) {
  size_t Count = S.Operands.size();
  unsigned Shift = 0;
  if (StringRef Last = S.operand(Count - 1); Last.consume_front("lsl #")) {
    to_integer(Last, Shift);
    --Count;
  }
  if (Count != 2 && Count != 3)
    return false;
  Value A = get(S.operand(Count - 2)), B = get(S.operand(Count - 1)), Result;
  if (Shift && B.Is != Constant)
    return false;
  B.Number = int64_t(uint64_t(B.Number) << Shift);

  if (S.is({"mov", "movs", "movw", "movabs", "mv", "li"})) {
    Result = B;
  } else if (S.is({"add", "adds", "addw", "addi", "addiw"})) {
    Result = add(A, B);
  } else if (S.is({"sub", "subs", "subw"})) {
    Result = add(A, B, -1);
  } else if (S.is({"rsb", "rsbs"})) {
    Result = add(B, A, -1);
  } else if (S.is({"lsl", "lsls", "slli"})) {
    if (A.Is == Constant && B.Is == Constant)
      Result = {Constant, int64_t(uint64_t(A.Number) << (B.Number & 63))};
    // A register is shifted down and up again to align it.
    else if (A.Is == OnStack && B.Is == Constant)
      Result = add(A, {Constant, (int64_t(1) << (B.Number & 31)) - Word}, -1);
  } else if (S.is({"lsr", "lsrs", "srli"})) {
    Result = A.Is == OnStack ? A : Value();
  } else if (S.is({"and", "andi", "bic"}) && A.Is == OnStack &&
             B.Is == Constant) {
    // Aligning the stack may take nearly as much as the alignment.
    int64_t Alignment = S.is({"bic"}) ? B.Number + 1 : -B.Number;
    if (Alignment > Word)
      Result = add(A, {Constant, Alignment - Word}, -1);
  } else {
    return false;
  }
  set(S.operand(0), Result);
  return true;
}

/// As in "[sp, #-16]!" and "[sp], #16".
void Registers::writeBack(const Step &S) {
  for (auto [Index, Text] : enumerate(S.Operands)) {
    StringRef Operand = Text;
    if (!Operand.consume_front("["))
      continue;
    auto [Base, Offset] = Operand.rtrim("]!").split(", ");
    if (!Operand.ends_with("!"))
      Offset = S.operand(Index + 1);
    if (!Offset.empty())
      set(Base, add(get(Base), get(Offset)));
  }
}

/// The word that \p S loads from a pool of constants.
std::optional<uint64_t> Registers::literal(const Step &S, bool IsThumb,
                                           Memory Read) const {
  StringRef Place = S.operand(1);
  if (Family != Arm || !S.is({"ldr"}) || !Place.consume_front("[pc"))
    return std::nullopt;
  Value Offset = Place == "]" ? Value{Constant} : get(Place.trim(", ]"));
  if (Offset.Is != Constant)
    return std::nullopt;
  return Read(alignDown(S.Address + (IsThumb ? 4 : 8), 4) + Offset.Number);
}

void Registers::executeArm(const Step &S, bool IsThumb, Memory Read) {
  StringRef Name = S.Mnemonic, List = S.operand(S.Operands.size() - 1);
  if (Family == Arm && List.consume_front("{")) {
    SmallVector<StringRef> Listed;
    SplitString(List, Listed, ", }^");
    int64_t Bytes = 0;
    for (StringRef Register : Listed) {
      Bytes += Register.starts_with("d") ? 8 : 4;
      if (!S.Stores)
        set(Register, {S.is({"pop"}) ? ReturnAddress : Unknown});
    }
    if (Name.ends_with("push") || Name.ends_with("pop") ||
        S.operand(0) == "sp!")
      reserve(Name.ends_with("push") || Name.ends_with("db") ? Bytes : -Bytes);
    else if (S.operand(0).ends_with("!"))
      set(S.operand(0), {});
    return;
  }

  Value Old = get(S.operand(0)), First = get(S.operand(1));
  if (std::optional<uint64_t> Loaded = literal(S, IsThumb, Read))
    return set(S.operand(0), {Constant, int64_t(*Loaded)});
  if (S.is({"movt"}) && Old.Is == Constant)
    return set(S.operand(0), {Constant, Old.Number | First.Number << 16});
  if (S.is({"bfc"}) && Old.Is == OnStack)
    return set(S.operand(0),
               add(Old, {Constant, (1LL << get(S.operand(2)).Number) - 4}, -1));
  if (doArithmetic(S))
    return;
  writeBack(S);
  if (S.Stores || S.Does != Step::Plain || S.is({"cmp", "cmn", "tst", "teq"}))
    return;
  set(S.operand(0), {});
  if (S.is({"ldp", "ldrd"}))
    set(S.operand(1), {});
}

void Registers::executeRISCV(const Step &S) {
  int64_t Upper = SignExtend64<32>(get(S.operand(1)).Number << 12);
  if (S.is({"lui"}))
    set(S.operand(0), {Constant, Upper});
  else if (S.is({"auipc"}))
    set(S.operand(0), {Constant, int64_t(S.Address) + Upper});
  else if (S.is({"cm.push", "cm.pop", "cm.popret", "cm.popretz"}))
    reserve(-get(S.operand(1)).Number);
  else if (!doArithmetic(S) && !S.Stores && S.Does == Step::Plain)
    set(S.operand(0), {});
}

int64_t Registers::executeX86(const Step &S) {
  // As in "qword ptr [rsp + 4*rdi - 120]". An index only leads upwards.
  Value Address;
  bool HasIndex = false;
  for (StringRef Operand : S.Operands) {
    SmallVector<StringRef> Terms;
    SplitString(Operand.split('[').second.split(']').first, Terms);
    if (Terms.empty())
      continue;
    Address = get(Terms.front());
    for (size_t I = 1; I + 1 < Terms.size(); I += 2)
      if (isDigit(Terms[I + 1].front()) && !Terms[I + 1].contains('*'))
        Address = add(Address, get(Terms[I + 1]), Terms[I] == "-" ? -1 : 1);
      else
        HasIndex = true;
  }

  if (StringRef(S.Mnemonic).starts_with("push")) {
    reserve(Word);
  } else if (S.is({"pop", "popf", "popfd", "popfq"})) {
    reserve(-Word);
    set(S.operand(0), {});
  } else if (S.is({"leave"})) {
    set("sp", add(get("rbp"), {Constant, Word}));
  } else if (S.is({"lea"})) {
    set(S.operand(0), HasIndex ? Value() : Address);
  } else if (!S.operand(0).contains('[') && !doArithmetic(S) &&
             S.Does == Step::Plain && !S.is({"cmp", "test", "bt"})) {
    set(S.operand(0), {});
  }
  // Nothing lies further down than the red zone.
  constexpr int64_t RedZone = 128;
  return Address.Is == OnStack &&
                 -Address.Number <= depth().value_or(0) + RedZone
             ? -Address.Number
             : 0;
}

int64_t Registers::execute(const Step &S, bool IsThumb, Memory Read) {
  if (Family == X86)
    return executeX86(S);
  if (Family == RISCV)
    executeRISCV(S);
  else
    executeArm(S, IsThumb, Read);
  return 0;
}

std::optional<uint64_t> Registers::targetOf(const Step &S, bool IsThumb,
                                            Memory Read) const {
  if (S.operand(0) == "pc")
    return literal(S, IsThumb, Read);
  // RISC-V writes "offset(register)".
  auto [Offset, Base] = S.operand(S.Operands.size() - 1).rtrim(')').split('(');
  Value To = Base.empty() ? get(Offset) : add(get(Base), get(Offset));
  if (To.Is != Constant)
    return std::nullopt;
  return Word == 4 ? uint32_t(To.Number) : uint64_t(To.Number);
}

bool Registers::returnsBy(const Step &S) const {
  return get(S.operand(0)).Is == ReturnAddress;
}
