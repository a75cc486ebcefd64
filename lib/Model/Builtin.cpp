//===- Builtin.cpp - Models that need no training -------------------------===//

#include "Poset/Model/Builtin.h"

using namespace llvm;

// The build wraps each file in data/models as a string literal.
static constexpr StringLiteral SizeModel =
#include "size.poset.inc"
    ;
static constexpr StringLiteral SpeedModel =
#include "speed.poset.inc"
    ;

std::optional<StringRef> poset::builtinModel(StringRef Name) {
  if (Name == "builtin:size")
    return SizeModel;
  if (Name == "builtin:speed")
    return SpeedModel;
  return std::nullopt;
}
