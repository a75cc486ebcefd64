//===- Facts.h - What a rule can ask of a function --------------*- C++ -*-===//

#ifndef POSET_MODEL_FACTS_H
#define POSET_MODEL_FACTS_H

#include "Poset/Spectrum/Rules.h"
#include "llvm/ADT/StringRef.h"

namespace poset {

/// The bits of a FactSet. Models depend on what each means, so the list only
/// grows.
namespace fact {
enum : uint8_t {
  Instructions20,
  Instructions60,
  Instructions200,
  Instructions600,
  Loop,
  ThreeLoops,
  NestedLoop,
  Call,
  SixCalls,
  CallInLoop,
  Invoke,
  Switch,
  Select,
  TwoBranches,
  TenBranches,
  TenPhis,
  StackObject,
  MemoryHeavy,
  Wide,
  FloatingPoint,
  Hot,
  Cold,
  Count
};
} // namespace fact

/// The same for a decision on inlining. They are about the callee.
namespace callee {
enum : uint8_t {
  Bytes10,
  Bytes20,
  Bytes40,
  Bytes80,
  Bytes160,
  Instructions20,
  Instructions40,
  Instructions80,
  Instructions200,
  Instructions600,
  TwoCalls,
  ThreeCalls,
  FiveCalls,
  TenCalls,
  Removable,
  Leaf,
  ConstantArgument,
  Emitted,
  LargeHost,
  Count
};
} // namespace callee

struct FactInfo {
  /// In a model file, and in words for a function that has or lacks it.
  llvm::StringLiteral Name, Has = "", Lacks = "";
};

/// In the order of their bits.
llvm::ArrayRef<FactInfo> knownFacts();
llvm::ArrayRef<FactInfo> calleeFacts();

/// Such as "a loop and no call".
std::string describe(const Condition &When);

} // namespace poset

#endif // POSET_MODEL_FACTS_H
