//===- CommandLine.h - Take clang's command lines apart ---------*- C++ -*-===//

#ifndef POSET_LIB_CAPTURE_COMMANDLINE_H
#define POSET_LIB_CAPTURE_COMMANDLINE_H

#include "Poset/Capture/Project.h"

namespace poset {

enum class Language : uint8_t { Unknown, C, CXX, IR, Assembly };
Language languageOf(llvm::StringRef Path);

/// Splits \p Text as a response file is split.
Command tokenize(llvm::StringRef Text);

/// Replaces each @FILE, as seen from \p Directory, with what is in it.
llvm::Expected<Command> expandResponseFiles(llvm::ArrayRef<std::string> Words,
                                            llvm::StringRef Directory);

/// The jobs in what clang -### printed.
std::vector<Command> parseJobs(llvm::StringRef Text);

/// The word after \p Flag, if there is one.
llvm::StringRef valueOf(const Command &Job, llvm::StringRef Flag);

/// Whether this flag of clang -cc1 has a profile after its "=".
bool namesProfile(llvm::StringRef Flag);

/// What the driver would pass on of \p Flags, which are the trainer's own.
Command flagsForFrontend(llvm::ArrayRef<std::string> Flags);
Command flagsForLinker(llvm::ArrayRef<std::string> Flags);

/// How many of \p Words, from the first, are what 'flags' printed.
size_t countModelFlags(llvm::ArrayRef<std::string> Words);

/// What Link::PostLink is for the driver's \p Jobs.
Command findPostLink(llvm::ArrayRef<Command> Jobs);

/// The soname that the linker's \p Job gives its output, or else \p FileName.
std::string loadedName(const Command &Job, llvm::StringRef FileName);

/// Fails if \p Flags would take clang's output away from the trainer.
llvm::Error checkFlags(llvm::ArrayRef<std::string> Flags);
/// The same, once each @FILE in \p Flags has been replaced.
llvm::Error expandAndCheckFlags(Command &Flags);

/// A command of someone else's build, without all that would write to its tree
/// or apply a model.
struct BorrowedCommand {
  /// \p Arguments lack the compiler, and \p Sources are among them.
  BorrowedCommand(llvm::ArrayRef<std::string> Arguments,
                  llvm::ArrayRef<std::string> Sources);

  /// What makes an object of \p Source alone, after \p Compiler.
  Compilation compilation(Command Compiler, llvm::StringRef Source,
                          llvm::StringRef Directory) const;

  /// What is left, sources included.
  Command Words;
  /// Each source's -x.
  std::map<std::string, std::string> Languages;
  std::string Output;
};

/// Where a build puts object \p Index. A linker script may go by its \p Name.
std::string objectPath(size_t Index, llvm::StringRef Name);

/// The name that clang gives the object of \p Source.
std::string defaultObject(llvm::StringRef Source);

/// Each of the absolute \p Paths, from the deepest directory that has them all.
Command relativeToRoot(Command Paths);

/// Gives each of \p Compilations, whose sources are among the absolute \p
/// Paths, the shortest end of its path that no other has.
void nameFiles(llvm::MutableArrayRef<Compilation> Compilations, Command Paths);

/// Links all the objects of \p P, with its flags, unless those have -c.
void linkAll(Project &P, llvm::StringRef Clang, bool AsCXX);

} // namespace poset

#endif // POSET_LIB_CAPTURE_COMMANDLINE_H
