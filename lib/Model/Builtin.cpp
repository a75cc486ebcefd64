//===- Builtin.cpp - Models that need no training -------------------------===//

#include "Poset/Model/Builtin.h"
#include "llvm/TargetParser/Triple.h"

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

bool poset::isSameArchitecture(StringRef A, StringRef B) {
  Triple First(A), Second(B);
  return A.empty() || B.empty() ||
         (First.getArch() == Second.getArch() &&
          First.getSubArch() == Second.getSubArch());
}
