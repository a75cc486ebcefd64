//===- Builtin.cpp - Models that need no training -------------------------===//

#include "Poset/Model/Builtin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

namespace {
struct Builtin {
  StringLiteral Name, Architecture, Text;

  std::string fullName() const { return (Name + "-" + Architecture).str(); }
};
} // namespace

// The build wraps each file in data/models as a string literal.
static constexpr Builtin Builtins[] = {
    {
        "builtin:size",
        "x86_64",
#include "size-x86_64.poset.inc"
    },
    {
        "builtin:size",
        "aarch64",
#include "size-aarch64.poset.inc"
    },
    {
        "builtin:size",
        "thumb1",
#include "size-thumb1.poset.inc"
    },
    {
        "builtin:size",
        "thumb2",
#include "size-thumb2.poset.inc"
    },
    {
        "builtin:size",
        "rv32",
#include "size-rv32.poset.inc"
    },
    {
        "builtin:size",
        "wasm32",
#include "size-wasm32.poset.inc"
    },
    {
        "builtin:speed",
        "x86_64",
#include "speed-x86_64.poset.inc"
    },
};

StringRef poset::architectureOf(StringRef Target) {
  Triple T(Target);
  switch (T.isThumb() ? T.getSubArch() : Triple::NoSubArch) {
  case Triple::ARMSubArch_v6m:
  case Triple::ARMSubArch_v8m_baseline:
    return "thumb1";
  case Triple::ARMSubArch_v7m:
  case Triple::ARMSubArch_v7em:
  case Triple::ARMSubArch_v8m_mainline:
  case Triple::ARMSubArch_v8_1m_mainline:
    return "thumb2";
  default:
    return T.getArch() == Triple::riscv32
               ? "rv32"
               : Triple::getArchTypeName(T.getArch());
  }
}

static const Builtin *findBuiltin(StringRef Name, StringRef Target) {
  const auto *It = find_if(Builtins, [&](const Builtin &B) {
    return (B.Name == Name || B.fullName() == Name) &&
           (Target.empty() || B.Architecture == architectureOf(Target));
  });
  return It == std::end(Builtins) ? nullptr : It;
}

std::optional<StringRef> poset::builtinModel(StringRef Name) {
  const Builtin *B = findBuiltin(Name, "");
  return B ? std::optional<StringRef>(B->Text) : std::nullopt;
}

std::optional<std::string> poset::builtinFor(StringRef Name, StringRef Target) {
  const Builtin *B = findBuiltin(Name, Target);
  return B ? std::optional(B->fullName()) : std::nullopt;
}

std::string poset::builtinNames() {
  return "builtin:size and builtin:speed, which go by the target, and " +
         join(map_range(ArrayRef(Builtins), std::mem_fn(&Builtin::fullName)),
              ", ");
}

bool poset::isSameArchitecture(StringRef A, StringRef B) {
  Triple First(A), Second(B);
  return A.empty() || B.empty() ||
         (First.getArch() == Second.getArch() &&
          First.getSubArch() == Second.getSubArch());
}
