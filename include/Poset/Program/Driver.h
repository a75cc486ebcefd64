//===- Driver.h - Build the program with real clang -------------*- C++ -*-===//

#ifndef POSET_PROGRAM_DRIVER_H
#define POSET_PROGRAM_DRIVER_H

#include "Poset/Program/Program.h"

namespace poset {

/// Runs commands, several at once if it can, and returns what each printed to
/// its standard error. Fails if any does.
using CommandRunner = llvm::function_ref<llvm::Expected<Command>(
    llvm::ArrayRef<Command> Commands)>;

/// The flags with which clang loads \p Plugin and applies the model at
/// \p ModelPath. They do nothing in a command that compiles nothing.
Command pluginFlags(llvm::StringRef Plugin, llvm::StringRef ModelPath,
                    llvm::StringRef ModelDigest);

/// Makes the clang commands that build the user's inputs with the user's flags.
class Driver {
public:
  /// \p DefaultLevel, such as "O3", applies unless \p Flags choose one.
  static llvm::Expected<Driver> create(llvm::StringRef Clang, Command Inputs,
                                       Command Flags,
                                       llvm::StringRef DefaultLevel);

  /// Gets each input's IR into \p Directory, and learns how clang would have
  /// compiled and linked it.
  llvm::Expected<Program> capture(llvm::StringRef Directory,
                                  CommandRunner Run) const;

  /// The inputs, and the headers that capture found them to include.
  Command dependencies(llvm::StringRef Directory) const;

  /// A command for each input. \p Extra follows the user's flags.
  std::vector<Command> compile(llvm::StringRef Directory,
                               llvm::ArrayRef<std::string> Extra = {}) const;
  Command link(llvm::StringRef Directory) const;

  bool links() const { return Links; }
  const Command &flags() const { return Flags; }

private:
  Driver() = default;
  Command compileOne(size_t Index, llvm::StringRef Output,
                     llvm::ArrayRef<std::string> Extra) const;

  std::string Clang;
  Command Inputs, Flags;
  bool Links = true;
};

} // namespace poset

#endif // POSET_PROGRAM_DRIVER_H
