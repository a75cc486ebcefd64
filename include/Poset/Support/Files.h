//===- Files.h - Whole files, read and written ------------------*- C++ -*-===//

#ifndef POSET_SUPPORT_FILES_H
#define POSET_SUPPORT_FILES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace poset {

/// Errors name the file.
llvm::Expected<std::string> readFile(llvm::StringRef Path);

/// Replaces the file at \p Path, or the one that it links to, atomically: after
/// an error or a crash the old contents are still there.
llvm::Error replaceFile(llvm::StringRef Path, llvm::StringRef Contents,
                        bool Executable = false);

/// Writes a file that need not survive a crash.
llvm::Error writeScratchFile(llvm::StringRef Path, llvm::StringRef Contents,
                             bool Executable = false);

/// A hash of \p Bytes, in hexadecimal.
std::string digest(llvm::StringRef Bytes);

/// \p Word as the shell needs it written, quoted only if it must be.
std::string shellQuote(llvm::StringRef Word);

/// The error in errno, after \p What failed.
llvm::Error systemError(const llvm::Twine &What);

} // namespace poset

#endif // POSET_SUPPORT_FILES_H
