//===- ProgramOptions.h - Options for training and check --------*- C++ -*-===//

#ifndef POSET_TOOLS_PROGRAMOPTIONS_H
#define POSET_TOOLS_PROGRAMOPTIONS_H

#include "Poset/Train/Train.h"
#include "llvm/Support/CommandLine.h"

namespace poset {

/// Parses a positive time such as 90, 90s, 250ms, 3m or 1h into seconds.
struct DurationParser : llvm::cl::parser<double> {
  using llvm::cl::parser<double>::parser;
  static bool parse(llvm::cl::Option &Option, llvm::StringRef Name,
                    llvm::StringRef Text, double &Seconds);
};

using Text = llvm::cl::opt<std::string>;
using Texts = llvm::cl::list<std::string>;
using Time = llvm::cl::opt<double, false, DurationParser>;

/// Whether the options name a build, which can stand in for inputs.
bool namesBuild();

/// Gathers the options that say how to build, run and measure a program. The
/// objective of \p Earlier, if there is one, is the default.
llvm::Expected<TrainOptions>
gatherProgramOptions(Command Inputs, Command Flags, TrainObserver &Observer,
                     const std::optional<Verdict> &Earlier = std::nullopt);

llvm::Error addEvolutionOptions(TrainOptions &Options);

/// Writes \p Result to the file that --export-json names, if any.
llvm::Error exportJSON(const llvm::json::Value &Result);

} // namespace poset

#endif // POSET_TOOLS_PROGRAMOPTIONS_H
