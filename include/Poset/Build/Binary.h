//===- Binary.h - What is in a linked binary --------------------*- C++ -*-===//

#ifndef POSET_BUILD_BINARY_H
#define POSET_BUILD_BINARY_H

#include "Poset/Capture/Project.h"
#include "Poset/Trial/Artifact.h"

namespace poset {

/// The bytes that are loaded from the binaries that \p Links made in \p
/// Directory. Gaps between sections and zeroed memory do not count.
llvm::Expected<uint64_t> imageBytes(llvm::ArrayRef<Link> Links,
                                    llvm::StringRef Directory);

/// The same for one file.
llvm::Expected<uint64_t> imageBytes(llvm::StringRef Path,
                                    llvm::StringRef Directory = "");

/// The same for the objects at \p Paths.
llvm::Expected<uint64_t> objectBytes(llvm::ArrayRef<std::string> Paths);

/// A hash of the machine code in the binary at \p Path.
llvm::Expected<std::string> digestCode(llvm::StringRef Path);

/// What the binaries and maps of \p P in \p Directory tell, where its objects
/// may hold no code.
llvm::Expected<Artifact> measureImages(const Program &P,
                                       llvm::StringRef Directory);

/// Describes the build of \p P in \p Directory, whichever compiler made it.
llvm::Expected<Artifact> describeObjects(const Project &P,
                                         llvm::StringRef Directory);

} // namespace poset

#endif // POSET_BUILD_BINARY_H
