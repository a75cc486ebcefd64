//===- MachineCode.h - What the functions of an object do -------*- C++ -*-===//

#ifndef POSET_LIB_BUILD_MACHINECODE_H
#define POSET_LIB_BUILD_MACHINECODE_H

#include "llvm/Support/Error.h"
#include <vector>

namespace poset {

struct ObjectFunction {
  /// Of another function, or of a symbol that the object does not define.
  struct Use {
    std::string Name;
    const ObjectFunction *Target;
    /// It is a call or a jump, and not merely an address.
    bool Branches = false;
    /// It is a call that overwrites the link register, if there is one.
    bool Calls = false;
  };

  std::string Name, Section;
  /// It is visible to other objects, or its address is taken.
  bool Escapes = false;
  uint64_t Alignment = 1;
  std::vector<Use> Uses = {};

  /// The rest is known only for x86, ARM, AArch64 and RISC-V.
  bool IsDecoded = false;
  bool HasLandingPad = false, StartsWithFentry = false, SignsReturn = false;
  bool HasPlainReturn = false;
  /// At its entry, counted as -fpatchable-function-entry does.
  unsigned Nops = 0;
  /// The mnemonic of a return from an interrupt or from the secure state.
  std::string SpecialReturn = "";
  bool CallsIndirectly = false, CallsItself = false;
  /// In its section or, once it is linked, in memory.
  uint64_t Address = 0;
};

/// The functions of the object or binary at \p Path. They point to each
/// other, so the vector may be moved but not copied.
llvm::Expected<std::vector<ObjectFunction>>
readMachineCode(llvm::StringRef Path, llvm::StringRef TargetTriple);

} // namespace poset

#endif // POSET_LIB_BUILD_MACHINECODE_H
