//===- IRDigests.cpp - Tell whether IR is as before -----------------------===//

#include "Poset/Measure/IRDigests.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

/// The numbers of attribute groups and of metadata depend on the whole module.
static void eraseSlotNumbers(std::string &Text) {
  bool IsInNumber = false;
  erase_if(Text, [&](char Next) {
    bool Erases = IsInNumber && isDigit(Next);
    IsInNumber = Erases || Next == '!' || Next == '#';
    return Erases;
  });
}

const std::string &IRDigests::traitsOf(const GlobalValue &Symbol) {
  auto [It, IsNew] = Traits.try_emplace(&Symbol);
  if (!IsNew)
    return It->second;
  raw_string_ostream OS(It->second);
  OS << Symbol.isDSOLocal() << Symbol.hasExternalWeakLinkage();
  if (const auto *F = dyn_cast<Function>(&Symbol))
    F->getAttributes().print(OS);
  else if (const auto *Variable = dyn_cast<GlobalVariable>(&Symbol))
    OS << Variable->isConstant() << Variable->getAlignment();
  return It->second = digest(It->second);
}

std::string IRDigests::of(const Metadata *Data) {
  if (const auto *Text = dyn_cast_or_null<MDString>(Data))
    return Text->getString().str();
  if (const auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(Data))
    return toString(Number->getValue(), 16, /*Signed=*/false);
  const auto *Node = dyn_cast_or_null<MDNode>(Data);
  // A node may refer to itself.
  if (Node && Nodes.try_emplace(Node).second) {
    std::string Text;
    for (const Metadata *Operand : Node->operands())
      Text += of(Operand) + " ";
    Nodes[Node] = digest(Text);
  }
  return Nodes.lookup(Node);
}

std::string IRDigests::of(const GlobalValue &Symbol) {
  std::string Text;
  raw_string_ostream OS(Text);
  static_cast<const Value &>(Symbol).print(OS, Slots);
  const auto *F = dyn_cast<Function>(&Symbol);
  if (!F)
    return digest(Text.substr(0, Text.rfind(", !")));

  eraseSlotNumbers(Text);
  OS << traitsOf(*F);
  DenseMap<const User *, unsigned> Numbers;
  for (const Instruction &I : instructions(*F))
    Numbers.try_emplace(&I, Numbers.size());
  for (const Instruction &I : instructions(*F)) {
    // Code can depend on the order of uses, which is not printed.
    for (const User *U : I.users())
      OS << Numbers.lookup(U) << ' ';
    SmallVector<std::pair<unsigned, MDNode *>> Attached;
    I.getAllMetadataOtherThanDebugLoc(Attached);
    for (const MDNode *Node : make_second_range(Attached))
      OS << of(Node);

    if (const auto *Call = dyn_cast<CallBase>(&I))
      OS << Call->getAttributes().getFnAttrs().getAsString();
    for (const Value *Operand : I.operand_values())
      if (const auto *Used =
              dyn_cast<GlobalValue>(Operand->stripInBoundsConstantOffsets()))
        OS << traitsOf(*Used);
  }
  return digest(Text);
}
