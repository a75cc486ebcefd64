//===- Files.h - Whole files, read and written ------------------*- C++ -*-===//

#ifndef POSET_SUPPORT_FILES_H
#define POSET_SUPPORT_FILES_H

#include "llvm/Support/Error.h"

namespace poset {

/// A program and its arguments.
using Command = std::vector<std::string>;

/// Errors name the file.
llvm::Expected<std::string> readFile(llvm::StringRef Path);
/// The same, but reads no more than the limit before refusing.
llvm::Expected<std::string> readFile(llvm::StringRef Path, size_t MaxMebibytes);

/// What the symbolic links at \p Path lead to, whether or not that exists.
std::string followLinks(llvm::StringRef Path);

/// Replaces the file at \p Path, or the one that it links to, atomically: after
/// an error or a crash the old contents are still there.
llvm::Error replaceFile(llvm::StringRef Path, llvm::StringRef Contents,
                        bool Executable = false);

/// Creates the first of \p Stem, Stem.2, Stem.3... that neither exists nor is
/// among \p Taken, and returns its path.
llvm::Expected<std::string>
createUnusedFile(llvm::StringRef Stem, llvm::ArrayRef<std::string> Taken = {});

/// Writes a file that need not survive a crash.
llvm::Error writeScratchFile(llvm::StringRef Path, llvm::StringRef Contents,
                             bool Executable = false, bool Append = false);

/// \p Path without dots, as seen from \p Directory or else the current one.
/// Links are not followed.
std::string absolutePath(llvm::StringRef Path, llvm::StringRef Directory = "");

/// Where the shared libraries are that go with \p Binary.
inline std::string companionDirectory(llvm::StringRef Binary) {
  return Binary.str() + ".libs";
}

/// The paths of what is in \p Directory, sorted. None if there is no such
/// thing.
std::vector<std::string> listDirectory(llvm::StringRef Directory);

/// \p Path if it is a file, or else the files at any depth below it, sorted.
std::vector<std::string> listFiles(llvm::StringRef Path);

/// Copies a file, and makes the directory that \p To is in.
llvm::Error copyFile(llvm::StringRef From, llvm::StringRef To);

/// Makes a new directory among the temporary files.
llvm::Expected<std::string> makeScratchDirectory();

/// Removes a scratch directory. Failing to is of no consequence.
void discardDirectory(llvm::StringRef Directory);

/// Makes the directory that \p Path names before its last slash.
llvm::Error makeParent(llvm::StringRef Path);

std::string replaceAll(llvm::StringRef Text, llvm::StringRef Old,
                       llvm::StringRef New);

/// A hash of \p Bytes, in hexadecimal.
std::string digest(llvm::StringRef Bytes);

/// \p Word as the shell needs it written, quoted only if it must be.
std::string shellQuote(llvm::StringRef Word);
std::string shellLine(llvm::ArrayRef<std::string> Words);

/// The error in errno, after \p What failed.
llvm::Error systemError(const llvm::Twine &What);

} // namespace poset

#endif // POSET_SUPPORT_FILES_H
