//===- Commands.h - The tool's subcommands ----------------------*- C++ -*-===//

#ifndef POSET_TOOLS_LLVM_POSET_TRAIN_COMMANDS_H
#define POSET_TOOLS_LLVM_POSET_TRAIN_COMMANDS_H

#include "Help.h"
#include "Poset/Capture/Program.h"
#include "Poset/Model/Configuration.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Report/Document.h"

namespace poset {

std::string executablePath();
/// How the user's shell can run this tool.
std::string toolCommand();
/// The plugin that was built or installed with this tool.
llvm::Expected<std::string> findPlugin();

/// The model at \p Path, with the tries that the command line gives.
llvm::Expected<Configuration> readConfiguration(llvm::StringRef Path);
/// Like readResolvedPlan, but every error names the file.
llvm::Expected<ResolvedPlan> readApplicable(llvm::StringRef Path,
                                            std::string *Digest = nullptr);
/// The clang flags that apply the model at \p Path.
llvm::Expected<Command> flagsFor(const Configuration &Applied);
/// Says why the gain may not be what was measured.
void warnOfCaveats(const Configuration &Applied);

llvm::Error writePage(const Document &Page, llvm::StringRef Path);

extern llvm::cl::SubCommand FlagsCommand, ShowCommand, ReportCommand,
    ExportCommand, SuiteCommand, DiffCommand;
/// Functions, since options in several files belong to these.
llvm::cl::SubCommand &applyCommand(), &checkCommand(), &fitCommand(),
    &swapCommand();

/// \p Flags are the words after "--".
llvm::Error runTraining(Command Flags);
/// Returns the exit status.
llvm::Expected<int> runCheck(Command Flags);
llvm::Expected<int> runApply(Command Flags);
llvm::Error runSwaps(Command Flags);
/// \p Arguments, the words after "--", are for each training.
llvm::Error runSuite(llvm::ArrayRef<std::string> Arguments);
llvm::Error runDiff();
llvm::Error runExport();
llvm::Error runFit();
llvm::Error runFlags();
llvm::Error runReport();
llvm::Error runShow();

} // namespace poset

#endif // POSET_TOOLS_LLVM_POSET_TRAIN_COMMANDS_H
