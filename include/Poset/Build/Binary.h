//===- Binary.h - What is in a linked binary --------------------*- C++ -*-===//

#ifndef POSET_BUILD_BINARY_H
#define POSET_BUILD_BINARY_H

#include "Poset/Capture/Project.h"

namespace poset {

/// The bytes that are loaded from the binaries that \p Links made in \p
/// Directory. Gaps between sections and zeroed memory do not count.
llvm::Expected<uint64_t> imageBytes(llvm::ArrayRef<Link> Links,
                                    llvm::StringRef Directory);

/// The same for one file.
llvm::Expected<uint64_t> imageBytes(llvm::StringRef Path,
                                    llvm::StringRef Directory = "");

/// None if the binary at \p Path is not ELF.
llvm::Expected<std::vector<SectionExtent>> readSections(llvm::StringRef Path);

/// Unset unless the binary at \p Path has the sizes of its frames, as after
/// -fstack-size-section, and its instructions can be decoded.
llvm::Expected<std::optional<StackUse>> measureStack(llvm::StringRef Path,
                                                     llvm::StringRef Triple);

/// What the link of the build \p Changed has dropped or moved from its place in
/// the build \p Baseline, in words, or else the empty string. Unused code and
/// data may go, unless their section has a name of its own. Both builds have
/// been inspected.
llvm::Expected<std::string> findDisplacement(const Program &Before,
                                             llvm::StringRef Baseline,
                                             const Program &After,
                                             llvm::StringRef Changed);

/// A hash of the machine code in the binary at \p Path.
llvm::Expected<std::string> digestCode(llvm::StringRef Path);

/// Describes the build of \p P in \p Directory, whichever compiler made it.
llvm::Expected<Artifact> describeObjects(const Project &P,
                                         llvm::StringRef Directory);

/// A promise that a function of \p P keeps in the build in the directory
/// \p Baseline and breaks in \p Tuned, in words, or else the empty string. Both
/// builds have been inspected.
llvm::Expected<std::string> findBrokenPromise(const Program &P,
                                              llvm::StringRef Baseline,
                                              llvm::StringRef Tuned);

} // namespace poset

#endif // POSET_BUILD_BINARY_H
