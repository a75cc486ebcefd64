//===- LinkInputs.h - Keep a link's inputs ----------------------*- C++ -*-===//

#ifndef POSET_LIB_CAPTURE_LINKINPUTS_H
#define POSET_LIB_CAPTURE_LINKINPUTS_H

#include "Poset/Capture/Link.h"

namespace poset {

/// Whether the program at \p Path is a linker, to go by its name.
bool isLinker(llvm::StringRef Path);

/// Copies the file at \p Path into \p Copies, unless it is there already, and
/// returns the copy.
llvm::Expected<std::string> keepCopy(llvm::StringRef Path,
                                     llvm::StringRef Copies);

/// The link that the linker's \p Job does in \p Directory, with all that it
/// reads copied into \p Copies. Its output is an absolute path.
llvm::Expected<Link> keepLink(llvm::ArrayRef<std::string> Job,
                              llvm::StringRef Directory,
                              llvm::StringRef Copies);

} // namespace poset

#endif // POSET_LIB_CAPTURE_LINKINPUTS_H
