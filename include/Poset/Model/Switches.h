//===- Switches.h - The build switches of a model ---------------*- C++ -*-===//

#ifndef POSET_MODEL_SWITCHES_H
#define POSET_MODEL_SWITCHES_H

#include "Poset/Support/Files.h"
#include <map>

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
/// The switch that has RISC-V code reach small data from the global pointer.
constexpr llvm::StringLiteral GlobalPointerSwitch = "relax-gp";
/// The switch by which clang stands in for the compiler that a build names.
constexpr llvm::StringLiteral CompilerSwitch = "clang";
/// The files that stay with that compiler even so, each with the reason.
using LeftFiles = std::map<std::string, std::string>;

/// If \p Model is a symbolic link, the profile is beside its target.
inline std::string profilePath(llvm::StringRef Model) {
  return followLinks(Model) + ".profdata";
}

/// All that a model may name, in the order in which they are tried.
llvm::ArrayRef<BuildSwitch> buildSwitches();
const BuildSwitch *findSwitch(llvm::StringRef Name);

/// Those of \p Words, a command of the user's, that some switch would override.
Command flagsAgainstSwitches(llvm::ArrayRef<std::string> Words);

/// Some switches, with the profile that one of them takes.
struct SwitchSet {
  /// All must be known.
  Command Names;
  std::string Profile = "";
  /// Whether the profile knows a static function by the name of its file, and
  /// not by the path that the compiler was given.
  bool IsPortable = true;
  /// The profile is a directory, into which the build is to collect one.
  bool Collects = false;
  LeftFiles Left = {};
  /// Flags that only serve the trainer, in a build that does not ship.
  Command Instruments = {};

  bool empty() const { return Names.empty(); }
  bool hasProfile() const { return llvm::is_contained(Names, ProfileSwitch); }
  bool changesCompiler() const {
    return llvm::is_contained(Names, CompilerSwitch);
  }
  /// The name of its switch of \p Group, or the empty string.
  llvm::StringRef memberOf(llvm::StringRef Group) const;
  /// With \p Name, in place of any other of its group.
  SwitchSet with(llvm::StringRef Name) const;
  SwitchSet without(llvm::StringRef Name) const;
  Command flags() const;
};

} // namespace poset

#endif // POSET_MODEL_SWITCHES_H
