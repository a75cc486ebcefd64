//===- ConstantTime.cpp - Know code that avoids branches ------------------===//
//
// Code that handles secrets chooses between values with arithmetic:
//
//   mask = -(secret & 1);
//   return (a & mask) | (b & ~mask);
//
// The optimiser sees through that and makes a select, which a later pass may
// turn into a branch. So the idioms are looked for before any pass has run.
// Other code uses them too, and taking it for constant-time code costs only
// some gain.
//
//===----------------------------------------------------------------------===//

#include "Poset/Pipeline/ConstantTime.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace poset;

namespace {

/// Sees through the casts and local variables of unoptimised IR.
class Idioms {
public:
  bool showsIn(const Instruction &I);

private:
  /// The value that \p V is a copy of or, failing that, its variable.
  const Value *origin(const Value *V);
  /// The origin of \p V, if that is an operation of this kind.
  const BinaryOperator *operation(const Value *V, unsigned Opcode);
  bool isConstant(const Value *V, function_ref<bool(const APInt &)> Test);
  bool shiftsSignBit(const Value *V, unsigned Opcode);
  const Value *operandOfNot(const Value *V);
  const Value *operandOfMinus(const Value *V);

  bool isBit(const Value *V);
  /// Whether \p V has either all its bits set or none.
  bool isMask(const Value *V);
  bool appliesMask(const Value *Mask, const Value *Other);
  bool blends(const Value *First, const Value *Second);
  bool gathersDifferences(const Instruction &Or);

  DenseMap<const AllocaInst *, const Value *> OnlyValues;
};

} // namespace

static const Value *findOnlyValue(const AllocaInst &Variable) {
  const Value *Stored = nullptr;
  for (const User *U : Variable.users())
    if (const auto *Store = dyn_cast<StoreInst>(U))
      if (std::exchange(Stored, Store->getValueOperand()))
        return nullptr;
  return Stored;
}

const Value *Idioms::origin(const Value *V) {
  constexpr unsigned MaxCopies = 12;
  for (unsigned Step = 0; Step != MaxCopies; ++Step) {
    if (isa<ZExtInst, SExtInst, TruncInst>(V)) {
      V = cast<Instruction>(V)->getOperand(0);
      continue;
    }
    const auto *Load = dyn_cast<LoadInst>(V);
    const auto *Variable =
        Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
    if (!Variable)
      break;
    auto [It, IsNew] = OnlyValues.try_emplace(Variable);
    if (IsNew)
      It->second = findOnlyValue(*Variable);
    if (!It->second)
      return Variable;
    V = It->second;
  }
  return V;
}

const BinaryOperator *Idioms::operation(const Value *V, unsigned Opcode) {
  const auto *Op = dyn_cast<BinaryOperator>(origin(V));
  return Op && Op->getOpcode() == Opcode ? Op : nullptr;
}

bool Idioms::isConstant(const Value *V,
                        function_ref<bool(const APInt &)> Test) {
  const auto *Number = dyn_cast<ConstantInt>(origin(V));
  return Number && Test(Number->getValue());
}

bool Idioms::shiftsSignBit(const Value *V, unsigned Opcode) {
  const BinaryOperator *Shift = operation(V, Opcode);
  return Shift && isConstant(Shift->getOperand(1), [](const APInt &Bits) {
           return Bits == Bits.getBitWidth() - 1;
         });
}

const Value *Idioms::operandOfNot(const Value *V) {
  const BinaryOperator *Xor = operation(V, Instruction::Xor);
  return Xor && isConstant(Xor->getOperand(1), std::mem_fn(&APInt::isAllOnes))
             ? origin(Xor->getOperand(0))
             : nullptr;
}

const Value *Idioms::operandOfMinus(const Value *V) {
  // Some write 1 + ~x, to avoid a warning about unsigned operands.
  if (const BinaryOperator *Add = operation(V, Instruction::Add))
    for (unsigned One : {0, 1})
      if (isConstant(Add->getOperand(One), std::mem_fn(&APInt::isOne)))
        return operandOfNot(Add->getOperand(!One));
  const BinaryOperator *Sub = operation(V, Instruction::Sub);
  return Sub && isConstant(Sub->getOperand(0), std::mem_fn(&APInt::isZero))
             ? origin(Sub->getOperand(1))
             : nullptr;
}

bool Idioms::isBit(const Value *V) {
  const BinaryOperator *And = operation(V, Instruction::And);
  return origin(V)->getType()->isIntegerTy(1) ||
         shiftsSignBit(V, Instruction::LShr) ||
         (And && any_of(And->operand_values(), [&](const Value *Operand) {
            return isConstant(Operand, std::mem_fn(&APInt::isOne));
          }));
}

bool Idioms::isMask(const Value *V) {
  if (const Value *Inverted = operandOfNot(V))
    V = Inverted;
  if (const Value *Negated = operandOfMinus(V))
    return isBit(Negated);
  const BinaryOperator *Sub = operation(V, Instruction::Sub);
  return shiftsSignBit(V, Instruction::AShr) ||
         (Sub && isBit(Sub->getOperand(0)) &&
          isConstant(Sub->getOperand(1), std::mem_fn(&APInt::isOne)));
}

/// Of the two operands of an "and".
bool Idioms::appliesMask(const Value *Mask, const Value *Other) {
  // As in -choice & (a ^ b), where only the callers know that it is a bit.
  return isMask(Mask) ||
         (operandOfMinus(Mask) && operation(Other, Instruction::Xor));
}

/// Whether the two come to (a & m) | (b & ~m), or to a ^ (m & (a ^ b)).
bool Idioms::blends(const Value *First, const Value *Second) {
  const BinaryOperator *Masked = operation(Second, Instruction::And),
                       *Other = operation(First, Instruction::And);
  if (!Masked || any_of(Masked->operand_values(), [&](const Value *Operand) {
        return isa<Constant>(origin(Operand));
      }))
    return false;
  auto Has = [&](const User *Op, const Value *Wanted) {
    return Op && any_of(Op->operand_values(), [&](const Value *Operand) {
             return origin(Operand) == Wanted;
           });
  };
  return any_of(Masked->operand_values(), [&](const Value *Operand) {
    const Value *Mask = operandOfNot(Operand);
    return Mask ? Has(Other, Mask)
                : Has(operation(Operand, Instruction::Xor), origin(First));
  });
}

/// As in difference |= a[i] ^ b[i].
bool Idioms::gathersDifferences(const Instruction &Or) {
  const BinaryOperator *Xor = operation(Or.getOperand(1), Instruction::Xor);
  return Xor && isa<AllocaInst>(origin(Or.getOperand(0))) &&
         all_of(Xor->operand_values(), [&](const Value *Operand) {
           return isa<LoadInst>(origin(Operand));
         });
}

/// Assembly that does nothing, but that the optimiser must take to change a
/// register.
static bool isValueBarrier(const CallBase &Call) {
  const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Assembly && StringRef(Assembly->getAsmString()).trim().empty() &&
         Call.getType()->isIntegerTy() && !Call.arg_empty();
}

bool Idioms::showsIn(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return isValueBarrier(*Call);
  if (const auto *Return = dyn_cast<ReturnInst>(&I))
    return Return->getReturnValue() && isMask(Return->getReturnValue());
  if (!I.isBitwiseLogicOp() && I.getOpcode() != Instruction::Add)
    return false;
  const Value *A = I.getOperand(0), *B = I.getOperand(1);
  if (I.getOpcode() == Instruction::And)
    return appliesMask(A, B) || appliesMask(B, A);
  return blends(A, B) || blends(B, A) ||
         (I.getOpcode() == Instruction::Or && gathersDifferences(I));
}

bool poset::isWrittenForConstantTime(const Function &F) {
  Idioms Known;
  return any_of(instructions(F),
                [&](const Instruction &I) { return Known.showsIn(I); });
}
