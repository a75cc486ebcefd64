//===- ProgramOptions.h - Options for training and check --------*- C++ -*-===//

#ifndef POSET_TOOLS_PROGRAMOPTIONS_H
#define POSET_TOOLS_PROGRAMOPTIONS_H

#include "Commands.h"
#include "Help.h"
#include "Poset/Train/Train.h"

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

/// Puts an option in several subcommands.
struct SharedBy {
  std::vector<llvm::cl::SubCommand *> Commands;
  void apply(llvm::cl::Option &Option) const;
};

inline const SharedBy ForVerdicts{
    {&llvm::cl::SubCommand::getTopLevel(), &checkCommand()}};
inline const SharedBy ForPrograms{
    {&llvm::cl::SubCommand::getTopLevel(), &checkCommand(), &swapCommand()}};

template <typename T>
llvm::Error checkRange(const llvm::cl::opt<T> &Option, double Least,
                       double Most) {
  if (Option >= Least && Option <= Most)
    return llvm::Error::success();
  return llvm::createStringError(llvm::inconvertibleErrorCode(),
                                 "--%s takes a number from %g to %g",
                                 Option.ArgStr.str().c_str(), Least, Most);
}

inline llvm::Error joinAll(llvm::MutableArrayRef<llvm::Error> Errors) {
  llvm::Error All = llvm::Error::success();
  for (llvm::Error &E : Errors)
    All = llvm::joinErrors(std::move(All), std::move(E));
  return All;
}

using OptionList = std::initializer_list<const llvm::cl::Option *>;
/// The first of \p Options that was given, or null.
const llvm::cl::Option *findGiven(OptionList Options);
/// Warns if one of \p Options was given though it \p IsIdle, as it is \p When.
void warnIfIdle(OptionList Options, bool IsIdle, llvm::StringRef When);

/// Gathers the options that fit has too, and sets the number of threads.
TrainOptions gatherCommonOptions();

/// What --clang, --build and --test say.
std::string clangPath();
const std::string &buildScript();
const std::string &testScript();

/// Whether the options name a build, which can stand in for inputs.
bool namesBuild();

/// Gathers the options that say how to build, run and measure a program. The
/// objective of \p Earlier, if there is one, is the default.
llvm::Expected<TrainOptions>
gatherProgramOptions(Command Inputs, Command Flags, TrainObserver &Observer,
                     const std::optional<Verdict> &Earlier = std::nullopt);

/// The parts of that, in the order in which they depend on each other.
llvm::Error addWorkloadOptions(const std::optional<Verdict> &Earlier,
                               TrainObserver &Observer, TrainOptions &Options);
llvm::Error addMachineOptions(TrainOptions &Options);
llvm::Error addConstraintOptions(TrainOptions &Options);
/// Whether --max-slowdown was given.
bool limitsSlowdown();

llvm::Error addEvolutionOptions(TrainOptions &Options);
/// Warns of those of them that the strategy in \p Options does not use.
void warnOfIdleEvolutionOptions(TrainOptions &Options);

/// \p Defaults, with what the options change in them.
llvm::Expected<ThesisOptions> gatherThesisOptions(ThesisOptions Defaults,
                                                  uint64_t Seed);
/// The file that --passes names, if any.
const std::string &passListPath();
/// The name of one of those options that was given, if any was.
std::optional<llvm::StringRef> findThesisOption();

/// Writes \p Result to the file that --export-json names, if any.
llvm::Error exportJSON(const llvm::json::Value &Result);

} // namespace poset

#endif // POSET_TOOLS_PROGRAMOPTIONS_H
