//===- Driver.cpp - Build the program with real clang ---------------------===//

#include "Poset/Capture/Driver.h"
#include "CommandLine.h"
#include "LinkInputs.h"
#include "Poset/Model/Model.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace poset;

/// Needs no quotes, which $(...) would not take off.
static std::string modelFlag(StringRef Path) {
  return shellQuote(Path) == Path ? "-poset-model=" + Path.str()
                                  : "-poset-model-hex=" + toHex(Path);
}

Command poset::switchFlags(const SwitchSet &Switches) {
  Command Flags = Switches.flags();
  if (Flags.empty())
    return {};
  Flags.insert(Flags.begin(), "--start-no-unused-arguments");
  Flags.insert(Flags.end(), {ModelMark.str(), "--end-no-unused-arguments"});
  return Flags;
}

Command poset::pluginFlags(StringRef Plugin, StringRef ModelPath,
                           StringRef ModelDigest, const ResolvedPlan &R) {
  if (R.onlyHasSwitches())
    return {};
  // -fplugin loads it early enough for its options to be known. Plain -mllvm
  // would reach the assembler too, which does not load plugins.
  Command Flags{"--start-no-unused-arguments",
                ("-fplugin=" + Plugin).str(),
                ("-fpass-plugin=" + Plugin).str(),
                "-Xclang",
                "-mllvm",
                "-Xclang",
                modelFlag(ModelPath),
                "-Xclang",
                "-mllvm",
                "-Xclang",
                ("-poset-digest=" + ModelDigest).str(),
                ModelMark.str()};
  if (R.Tries)
    Flags.insert(Flags.end(), {"-Xclang", "-mllvm", "-Xclang",
                               "-poset-tries=" + utostr(R.Tries)});
  // Other programs of the same build must not get them, so lld then takes them
  // from the files that the model lists.
  if (!R.OnlySources)
    for (const std::string &Option : R.LinkOptions)
      Flags.push_back("-Wl,--plugin-opt=" + Option);
  if (R.reachesLinker() || (R.OnlySources && !R.LinkOptions.empty()))
    Flags.insert(Flags.end(),
                 {"-Xlinker", ("--load-pass-plugin=" + Plugin).str()});
  else if (R.Tries && !R.Builtin.empty())
    // That directory has an ld.lld which loads the plugin.
    Flags.push_back(
        ("-B" + sys::path::parent_path(Plugin) + "/llvm-poset").str());
  Flags.emplace_back("--end-no-unused-arguments");
  return Flags;
}

Command poset::buildDirectories(const Project &P, StringRef Directory) {
  Command Paths;
  for (const Compilation &C : P.Compilations)
    Paths.push_back(sys::path::parent_path(within(Directory, C.Object)).str());
  for (const Intermediate &Part : P.Intermediates)
    Paths.push_back(sys::path::parent_path(within(Directory, Part.Path)).str());
  if (P.Links.size() > 1)
    Paths.push_back(libraryDirectory(Directory));
  return Paths;
}

Error poset::makeBuildDirectories(const Project &P, StringRef Directory) {
  for (const std::string &Path : buildDirectories(P, Directory))
    if (Error E = makeParent(Path + "/"))
      return E;
  return Error::success();
}

std::vector<Command> poset::compileCommands(const Project &P,
                                            StringRef Directory,
                                            ArrayRef<std::string> Extra) {
  std::vector<Command> Commands;
  Commands.reserve(P.Compilations.size());
  for (const Compilation &C : P.Compilations)
    Commands.push_back(C.command(within(Directory, C.Object), Extra));
  return Commands;
}

Command poset::linkCommand(const Link &L, StringRef Directory,
                           ArrayRef<std::string> Extra) {
  Command Line =
      L.command(Directory, L.isStaged() ? flagsForLinker(Extra) : Extra.vec());
  if (L.PostLink.empty())
    return Line;
  std::string Output = within(Directory, L.Output);
  return {"sh", "-c",
          shellLine(Line) + " && " + shellLine(L.PostLink) + " " +
              shellLine({Output, "-o", Output})};
}

/// Takes the job that optimises \p C out of the driver's \p Answer.
static Expected<Command> findFrontendJob(const Compilation &C,
                                         StringRef Answer) {
  // A C++ module is precompiled first.
  std::vector<Command> Jobs = parseJobs(Answer);
  for (Command &Job : reverse(Jobs))
    if (is_contained(Job, "-cc1"))
      return std::move(Job);
  return createStringError("'" + C.Line.front() + "' would not compile '" +
                           C.Source + "':\n" + Answer);
}

/// Takes the linker's own job out of the driver's \p Answer for \p L.
static Expected<Link> findLinkerJob(const Link &L, StringRef Answer,
                                    StringRef Directory) {
  std::vector<Command> Jobs = parseJobs(Answer);
  if (Jobs.empty() || is_contained(Jobs.front(), "-cc1") ||
      is_contained(Jobs.front(), "-cc1as"))
    return createStringError("the flags after '--' name source files; list "
                             "those before it, as inputs");
  Expected<Link> Own =
      keepLink(Jobs.front(), L.Directory, (Directory + "/inputs").str());
  if (!Own)
    return Own;
  Own->Output = L.Output;
  Own->PostLink = findPostLink(Jobs);
  for (StringRef Word : L.Line)
    if (Word.contains(OwnObjectMark))
      Own->Inputs[absolutePath(within(Directory, Word))] = Word;
  return Own;
}

/// Has the driver say what each command of \p P means, and emit the IR.
static Error askDriver(const Project &P, StringRef Directory, CommandRunner Run,
                       Program &Captured) {
  // The driver wants the objects to exist, even to say how it would link them.
  if (Error E = makeBuildDirectories(P, Directory))
    return E;
  for (const Compilation &C : P.Compilations)
    if (Error E = writeScratchFile(within(Directory, C.Object), ""))
      return E;
  std::vector<Command> Queries = compileCommands(P, Directory, {"-###"});
  for (const Link &L : P.Links)
    Queries.push_back(L.command(Directory, {"-###"}));
  Expected<Command> Answers = Run(Queries);
  if (!Answers)
    return Answers.takeError();

  std::vector<Command> Emitters;
  for (auto [C, U, Answer] : zip(P.Compilations, Captured.Units, *Answers)) {
    U.Bitcode = (Directory + "/" + Twine(Emitters.size()) + ".bc").str();
    if (Error E = findFrontendJob(C, Answer).moveInto(U.Frontend))
      return E;
    // Some passes depend on the order of uses, which bitcode omits by default.
    Emitters.push_back(C.command(
        U.Bitcode, {"-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang",
                    "-emit-llvm-uselists", "-MD", "-MF", U.Bitcode + ".d"}));
  }
  for (auto [L, Answer] :
       zip(Captured.Links, ArrayRef(*Answers).take_back(P.Links.size())))
    if (Error E = findLinkerJob(L, Answer, Directory).moveInto(L))
      return E;
  return Run(Emitters).takeError();
}

/// The plugin knows IR by the source that it was made from, and not by its own
/// file.
static void nameAfterSource(Unit &U) {
  LLVMContext Context;
  SMDiagnostic Trouble;
  std::unique_ptr<Module> IR = getLazyIRFileModule(U.Bitcode, Trouble, Context);
  if (!IR || matchesFile(sourcePath(*IR), U.File))
    return;
  // The last two parts of its path are the same in any checkout.
  SmallString<128> Path(IR->getSourceFileName());
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  StringRef Parent = sys::path::filename(sys::path::parent_path(Path));
  U.File = sys::path::filename(Path);
  if (!Parent.empty() && Parent != ".." && Parent != "/")
    U.File = (Parent + "/" + U.File).str();
}

Expected<Program> poset::captureProgram(const Project &P, StringRef Directory,
                                        CommandRunner Run) {
  Program Captured{{}, "", P.Intermediates, P.Links, P.Name};
  for (const Compilation &C : P.Compilations) {
    Captured.Units.push_back(
        {C.Source, C.File, C.Bitcode, C.Line, C.Directory, C.Object});
    Captured.Level = P.Level.empty() ? C.level() : P.Level;
  }
  Captured.IsByOtherCompiler = P.IsByOtherCompiler;
  Captured.OtherIR = P.OtherIR;
  copy_if(P.Members, std::back_inserter(Captured.OtherObjects),
          [](StringRef Member) { return !Member.starts_with(InBuild); });
  // Candidates are held to an image that only the user's linker lays out alike.
  Captured.UsesLld =
      !P.Trained.StandsIn || all_of(P.Links, std::mem_fn(&Link::isByLld));
  if (P.Binaries.empty())
    if (Error E = askDriver(P, Directory, Run, Captured))
      return E;

  for (Unit &U : Captured.Units)
    if (languageOf(U.Source) == Language::IR)
      nameAfterSource(U);

  if (Captured.isSharedLibrary())
    Captured.Name = loadedName(Captured.Links.front().Line, Captured.Name);
  if (!Captured.usesLTO())
    return Captured;
  if (!Captured.isLinked())
    return createStringError(
        P.Binaries.empty()
            ? "with -flto there is no code until the link, so -c "
              "cannot be among the flags"
            : "with -flto there is no code until the link, so --exe must be a "
              "linked program");
  for (const Link &L : Captured.Links)
    if (!L.isByLld())
      return createStringError("training with -flto needs lld, not '" +
                               sys::path::filename(L.Line.front()) +
                               "'; add -fuse-ld=lld");
  return Captured;
}

Command poset::dependencies(const Program &P) {
  Command Paths;
  for (const Unit &U : P.Units) {
    // IR includes nothing, and gets no such file.
    std::string Rule =
        expectedToOptional(readFile(U.Bitcode + ".d")).value_or("");
    for (StringRef Path : tokenize(Rule))
      Paths.push_back(absolutePath(Path, U.Directory));
    Paths.push_back(absolutePath(U.Source, U.Directory));
  }
  sort(Paths);
  Paths.erase(unique(Paths), Paths.end());
  erase_if(Paths,
           [](StringRef Path) { return !sys::fs::is_regular_file(Path); });
  return Paths;
}
