//===- Driver.h - Build the program with real clang -------------*- C++ -*-===//

#ifndef POSET_CAPTURE_DRIVER_H
#define POSET_CAPTURE_DRIVER_H

#include "Poset/Capture/Project.h"

namespace poset {

struct ResolvedPlan;
struct SwitchSet;

/// Runs commands, several at once if it can, and returns what each printed to
/// its standard error. Fails if any does.
using CommandRunner = llvm::function_ref<llvm::Expected<Command>(
    llvm::ArrayRef<Command> Commands)>;

/// Each group of a model's flags has this, by which it is told from the user's.
/// A stale model or profile is also no reason for a build to fail.
constexpr llvm::StringLiteral ModelMark = "-Wno-error=backend-plugin";

/// The flags of \p Switches, as such a group.
Command switchFlags(const SwitchSet &Switches);

/// The flags with which clang loads \p Plugin and applies \p R, which is at
/// \p ModelPath. They do nothing in a command that has no use for them.
Command pluginFlags(llvm::StringRef Plugin, llvm::StringRef ModelPath,
                    llvm::StringRef ModelDigest, const ResolvedPlan &R);

/// The directories that a build of \p P in \p Directory needs.
Command buildDirectories(const Project &P, llvm::StringRef Directory);
llvm::Error makeBuildDirectories(const Project &P, llvm::StringRef Directory);

/// The commands of that build. \p Extra follows the user's flags.
std::vector<Command> compileCommands(const Project &P,
                                     llvm::StringRef Directory,
                                     llvm::ArrayRef<std::string> Extra = {});
Command linkCommand(const Link &L, llvm::StringRef Directory,
                    llvm::ArrayRef<std::string> Extra = {});

/// Gets each source's IR into \p Directory, and learns how clang would have
/// compiled and linked it. A recorded project knows all that already.
llvm::Expected<Program>
captureProgram(const Project &P, llvm::StringRef Directory, CommandRunner Run);

/// The sources of \p P, and the headers that they include.
Command dependencies(const Program &P);

} // namespace poset

#endif // POSET_CAPTURE_DRIVER_H
