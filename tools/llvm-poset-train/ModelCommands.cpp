//===- ModelCommands.cpp - flags and show ---------------------------------===//

#include "Commands.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Pipeline/Recipe.h"
#include "Poset/Program/Driver.h"
#include "Poset/Report/Report.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace poset;

cl::SubCommand poset::FlagsCommand("flags",
                                   "Print the clang flags that apply a model");
cl::SubCommand poset::ShowCommand("show", "Describe a model");

static cl::opt<std::string> ModelPath(cl::Positional, cl::Required,
                                      cl::desc("MODEL"), cl::sub(FlagsCommand),
                                      cl::sub(ShowCommand),
                                      cl::cat(toolOptions()));

namespace {
enum class FlagFormat : uint8_t { Shell, Lines, Response };
} // namespace

static cl::opt<FlagFormat> Format(
    "format", cl::desc("How to print the flags"), cl::init(FlagFormat::Shell),
    cl::values(clEnumValN(FlagFormat::Shell, "shell", "Quoted for a shell"),
               clEnumValN(FlagFormat::Lines, "lines", "One a line, unquoted"),
               clEnumValN(FlagFormat::Response, "rsp", "For clang's @FILE")),
    cl::sub(FlagsCommand), cl::cat(toolOptions()));

static cl::opt<bool> ShowPipeline("pipeline",
                                  cl::desc("Print only the module's passes"),
                                  cl::sub(ShowCommand), cl::cat(toolOptions()));

/// Reads the model as the plugin would.
static Expected<Recipe> readRecipe(std::string *Digest = nullptr) {
  Expected<Model> M = readModel(ModelPath, Digest);
  if (!M)
    return M.takeError();
  Expected<Recipe> R = makeRecipe(std::move(*M));
  if (!R)
    return createFileError(ModelPath, R.takeError());
  return R;
}

Error poset::runFlags() {
  std::string Digest;
  if (Error E = readRecipe(&Digest).takeError())
    return E;
  Expected<std::string> Plugin = findPlugin();
  if (!Plugin)
    return Plugin.takeError();
  SmallString<256> Absolute(ModelPath);
  if (!Absolute.starts_with(BuiltinPrefix))
    if (std::error_code EC = sys::fs::real_path(ModelPath, Absolute))
      return createFileError(ModelPath, EC);

  ListSeparator Separator(Format == FlagFormat::Shell ? " " : "\n");
  for (const std::string &Flag : pluginFlags(*Plugin, Absolute, Digest)) {
    outs() << Separator;
    if (Format == FlagFormat::Response)
      sys::printArg(outs(), Flag, /*Quote=*/true);
    else
      outs() << (Format == FlagFormat::Shell ? shellQuote(Flag) : Flag);
  }
  outs() << '\n';
  return Error::success();
}

Error poset::runShow() {
  if (ShowPipeline) {
    Expected<Recipe> R = readRecipe();
    if (R)
      outs() << pipelineText(R->Words, R->Orderings.Module) << '\n';
    return R.takeError();
  }
  Expected<Model> M = readModel(ModelPath);
  if (M)
    printSummary(*M, outs());
  return M.takeError();
}
