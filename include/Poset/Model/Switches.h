//===- Switches.h - The build switches of a model ---------------*- C++ -*-===//

#ifndef POSET_MODEL_SWITCHES_H
#define POSET_MODEL_SWITCHES_H

#include "Poset/Support/Files.h"

namespace poset {

/// Some of clang's flags that a careful engineer would try. None changes the
/// ABI, the instruction set or the meaning of the language.
struct BuildSwitch {
  enum Purpose : uint8_t { ForSize = 1, ForSpeed = 2 };

  llvm::StringLiteral Name, Flags;
  uint8_t Purposes;
  /// A build has it already if a job of clang or the linker has a word with
  /// this in it.
  llvm::StringLiteral Sign;
  /// The flags by which a user asks for the opposite, with spaces between.
  llvm::StringLiteral Against;
  /// Of those in one group, a build has at most one.
  llvm::StringLiteral Group = "";
  /// Whether it is seldom faster than the others of its group.
  bool SeldomPays = false;
};

/// The switch that takes a profile, which is kept beside the model.
constexpr llvm::StringLiteral ProfileSwitch = "pgo";
inline std::string profilePath(llvm::StringRef Model) {
  return Model.str() + ".profdata";
}

/// All that a model may name, in the order in which they are tried.
llvm::ArrayRef<BuildSwitch> buildSwitches();
const BuildSwitch *findSwitch(llvm::StringRef Name);

/// Those of \p Words, a command of the user's, that some switch would override.
Command flagsAgainstSwitches(llvm::ArrayRef<std::string> Words);

/// The flags of the switches \p Names, which must be known.
Command switchFlags(llvm::ArrayRef<std::string> Names, llvm::StringRef Profile);

} // namespace poset

#endif // POSET_MODEL_SWITCHES_H
