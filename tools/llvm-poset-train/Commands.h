//===- Commands.h - The tool's subcommands ----------------------*- C++ -*-===//

#ifndef POSET_TOOLS_LLVM_POSET_TRAIN_COMMANDS_H
#define POSET_TOOLS_LLVM_POSET_TRAIN_COMMANDS_H

#include "Poset/Program/Program.h"
#include "llvm/Support/CommandLine.h"

namespace poset {

/// The tool's own options, as opposed to those that come with libLLVM.
llvm::cl::OptionCategory &toolOptions();

std::string executablePath();
/// The plugin that was built or installed with this tool.
llvm::Expected<std::string> findPlugin();

extern llvm::cl::SubCommand FlagsCommand, ShowCommand;

/// \p Flags are the words after "--".
llvm::Error runTraining(Command Flags);
llvm::Error runFlags();
llvm::Error runShow();

} // namespace poset

#endif // POSET_TOOLS_LLVM_POSET_TRAIN_COMMANDS_H
