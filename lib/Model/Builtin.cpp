//===- Builtin.cpp - Models that need no training -------------------------===//

#include "Poset/Model/Builtin.h"

using namespace llvm;

/// data/models/size.poset, which the build wraps as a string literal.
static constexpr StringLiteral SizeModel =
#include "SizeModel.inc"
    ;

std::optional<StringRef> poset::builtinModel(StringRef Name) {
  if (Name == "builtin:size")
    return SizeModel;
  return std::nullopt;
}
