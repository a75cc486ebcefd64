//===- FlagsCommand.cpp - Print the flags that apply a model --------------===//

#include "Commands.h"
#include "Poset/Capture/Driver.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/PlainForms.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Report/Outcome.h"
#include "Poset/Support/Files.h"
#include "ProgramOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace poset;

cl::SubCommand poset::FlagsCommand("flags",
                                   "Print the clang flags that apply a model");

static cl::opt<std::string> ModelPath(cl::Positional, Topic::Program,
                                      cl::Required, cl::desc("MODEL"),
                                      cl::sub(FlagsCommand));

namespace {
enum class FlagFormat : uint8_t { Shell, Lines, Response };
} // namespace

static cl::opt<FlagFormat> Format(
    "format", Topic::Results, cl::desc("How to print the flags"),
    cl::init(FlagFormat::Shell),
    OneOf{{clEnumValN(FlagFormat::Shell, "shell", "Quoted for a shell"),
           clEnumValN(FlagFormat::Lines, "lines", "One a line, unquoted"),
           clEnumValN(FlagFormat::Response, "rsp", "For clang's @FILE")}},
    cl::sub(FlagsCommand));

static cl::opt<bool>
    Portable("portable", Topic::Results,
             cl::desc("Print only what plain clang takes, without the plugin"),
             cl::sub(FlagsCommand));

static cl::opt<unsigned>
    Tries("tries", Topic::Results, cl::value_desc("count"),
          cl::desc("For size, have the compiler build this many candidates for "
                   "each file, and keep the smallest code"),
          SharedBy{{&FlagsCommand, &applyCommand(), &checkCommand()}});

Expected<Configuration> poset::readConfiguration(StringRef Path) {
  Expected<Configuration> Applied = Configuration::read(Path);
  if (Applied)
    Applied->Tries = Tries;
  return Applied;
}

Expected<ResolvedPlan> poset::readApplicable(StringRef Path,
                                             std::string *Digest) {
  Expected<ResolvedPlan> R = readResolvedPlan(Path, /*Minimize=*/false, Digest);
  if (R.errorIsA<NotApplicableError>())
    return createFileError(Path, R.takeError());
  return R;
}

Expected<Command> poset::flagsFor(const Configuration &Applied) {
  StringRef Path = Applied.Path;
  std::string Digest;
  Expected<ResolvedPlan> R = readApplicable(Path, &Digest);
  if (!R)
    return R.takeError();
  if (Error E = R->allowTries(Applied.Tries))
    return createFileError(Path, std::move(E));
  Expected<SwitchSet> Switches = Applied.switches();
  if (!Switches)
    return Switches.takeError();
  Command Flags = switchFlags(*Switches);
  if (R->onlyHasSwitches())
    return Flags;
  Expected<std::string> Plugin = findPlugin();
  if (!Plugin)
    return Plugin.takeError();
  SmallString<256> Absolute(Path);
  if (!Path.starts_with(BuiltinPrefix))
    if (std::error_code EC = sys::fs::real_path(Path, Absolute))
      return createFileError(Path, EC);
  append_range(Flags, pluginFlags(*Plugin, Absolute, Digest, *R));
  return Flags;
}

/// The switches of \p Applied, and the options that its verdict has checked.
static Expected<Command> portableFlagsFor(const Configuration &Applied) {
  if (Applied.Tries)
    return createStringError("tries need the plugin, which --portable omits");
  Expected<ResolvedPlan> R = readApplicable(Applied.Path);
  Expected<SwitchSet> Switches = R ? Applied.switches() : R.takeError();
  if (!Switches)
    return Switches.takeError();
  Command Flags = switchFlags(*Switches);
  if (const Model &M = Applied.Tuning;
      M.Outcome && M.Outcome->HasPortableOptions)
    append_range(Flags, optionFlags(portableOptions(M),
                                    M.Provenance.get("lto") != nullptr));
  return Flags;
}

void poset::warnOfCaveats(const Configuration &Applied) {
  if (std::optional<std::string> Caveat = describeLeftOut(Applied.Tuning))
    WithColor::warning(errs(), "llvm-poset-train") << *Caveat << '\n';
  if (Applied.hasForeignProfile())
    WithColor::warning(errs(), "llvm-poset-train")
        << "the profile beside the model is not the one that it was measured "
           "with; run 'check --refresh-profile'\n";
}

Error poset::runFlags() {
  Expected<Configuration> Applied = readConfiguration(ModelPath);
  Expected<Command> Flags = !Applied   ? Applied.takeError()
                            : Portable ? portableFlagsFor(*Applied)
                                       : flagsFor(*Applied);
  if (!Flags)
    return Flags.takeError();
  if (StringRef Compiler = Applied->Tuning.otherCompiler(); !Compiler.empty())
    return createStringError("the model is for a build that names " + Compiler +
                             ", which takes no such flags; use 'apply'");
  warnOfCaveats(*Applied);
  ListSeparator Separator(Format == FlagFormat::Shell ? " " : "\n");
  for (const std::string &Flag : *Flags) {
    outs() << Separator;
    if (Format == FlagFormat::Response)
      sys::printArg(outs(), Flag, /*Quote=*/true);
    else
      outs() << (Format == FlagFormat::Shell ? shellQuote(Flag) : Flag);
  }
  outs() << '\n';
  return Error::success();
}
