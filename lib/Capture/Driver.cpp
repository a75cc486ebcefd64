//===- Driver.cpp - Build the program with real clang ---------------------===//

#include "Poset/Capture/Driver.h"
#include "CommandLine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

Command poset::pluginFlags(StringRef Plugin, StringRef ModelPath,
                           StringRef ModelDigest,
                           ArrayRef<std::string> LinkOptions,
                           bool OnlySources) {
  // -fplugin loads it early enough for its options to be known. Plain -mllvm
  // would reach the assembler too, which does not load plugins.
  Command Flags{"--start-no-unused-arguments",
                ("-fplugin=" + Plugin).str(),
                ("-fpass-plugin=" + Plugin).str(),
                "-Xclang",
                "-mllvm",
                "-Xclang",
                ("-poset-model=" + ModelPath).str(),
                "-Xclang",
                "-mllvm",
                "-Xclang",
                ("-poset-digest=" + ModelDigest).str(),
                "-Wno-error=backend-plugin"};
  if (!OnlySources)
    for (const std::string &Option : LinkOptions)
      Flags.push_back("-Wl,--plugin-opt=" + Option);
  else if (!LinkOptions.empty())
    Flags.insert(Flags.end(),
                 {"-Xlinker", ("--load-pass-plugin=" + Plugin).str()});
  Flags.emplace_back("--end-no-unused-arguments");
  return Flags;
}

/// What a build of \p P makes before it links.
static Command linkInputs(const Project &P, StringRef Directory) {
  Command Paths;
  for (const Compilation &C : P.Compilations)
    Paths.push_back(within(Directory, C.Object));
  for (const Archive &A : P.Archives)
    Paths.push_back(within(Directory, A.Path));
  return Paths;
}

Command poset::buildDirectories(const Project &P, StringRef Directory) {
  Command Paths;
  for (StringRef Path : linkInputs(P, Directory))
    Paths.push_back(sys::path::parent_path(Path).str());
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

std::vector<Command> poset::linkCommands(const Project &P, StringRef Directory,
                                         ArrayRef<std::string> Extra) {
  std::vector<Command> Commands;
  for (const Link &L : P.Links) {
    Command Line;
    for (StringRef Word : L.Line)
      Line.push_back(within(Directory, Word));
    append_range(Line, Extra);
    std::string Output = within(Directory, L.Output);
    // These would replace the user's files with a candidate's. The last wins.
    for (StringRef Report : {"-Map", "--dependency-file"})
      if (any_of(L.Line, [&](StringRef Word) { return Word.contains(Report); }))
        Line.insert(Line.end(),
                    {"-Xlinker", (Report + "=" + Directory + "/report").str()});
    Line.insert(Line.end(), {"-o", Output});
    Commands.push_back(inDirectory(L.Directory, std::move(Line)));
  }
  return Commands;
}

static Expected<Unit> describeUnit(const Compilation &C, StringRef Answer,
                                   std::string Bitcode) {
  std::vector<Command> Jobs = parseJobs(Answer);
  if (Jobs.empty() || !is_contained(Jobs.front(), "-cc1"))
    return createStringError("'" + C.Line.front() + "' would not compile '" +
                             C.Source + "':\n" + Answer);
  Unit U{C.Source,     C.File,      std::move(Bitcode),
         Jobs.front(), C.Directory, C.Object};
  if (U.hasFlag("-fprofile-instrument="))
    return createStringError("a build that collects a profile cannot be tuned; "
                             "train with -fprofile-use");
  return U;
}

/// Whether \p Option of GNU's linkers changes nothing that they write, yet may
/// stop lld.
static bool concernsOnlyGNU(StringRef Option) {
  return is_contained(
      {"--fatal-warnings", "--hash-size", "--max-cache-size",
       "--no-enum-size-warning", "--no-threads", "--no-warn-execstack",
       "--no-warn-rwx-segments", "--no-warn-search-mismatch",
       "--no-wchar-size-warning", "--reduce-memory-overheads", "--thread-count",
       "--warn-constructors", "--warn-multiple-gp", "--warn-rwx-segments",
       "--warn-section-align", "--warn-textrel"},
      Option.split('=').first);
}

static Expected<Link> describeLink(const Link &L, StringRef Answer,
                                   StringRef Directory, bool UsesLTO) {
  std::vector<Command> Jobs = parseJobs(Answer);
  if (Jobs.empty() || is_contained(Jobs.front(), "-cc1") ||
      is_contained(Jobs.front(), "-cc1as"))
    return createStringError("the flags after '--' name source files; list "
                             "those before it, as inputs");
  StringRef Linker = sys::path::filename(Jobs.front().front());
  bool IsWasm = Linker.contains("wasm-ld");
  if (UsesLTO && !Linker.contains("lld"))
    return createStringError("training with -flto needs ELF and lld, not '" +
                             Linker + "'; add -fuse-ld=lld");
  Link Own{L.Directory, {IsWasm ? "wasm-ld" : "ld.lld"}, L.Output};
  if (!IsWasm && !Linker.contains("lld")) {
    // Where lld's defaults are stricter than those of GNU's linkers.
    Own.Line.insert(Own.Line.end(),
                    {"--undefined-version", "-znostart-stop-gc"});
    erase_if(Jobs.front(), concernsOnlyGNU);
  }
  for (StringRef Word : drop_begin(Jobs.front()))
    Own.Line.push_back(Word.consume_front((Directory + "/").str())
                           ? (InBuild + "/" + Word).str()
                           : Word.str());
  return Own;
}

Expected<Program> poset::captureProgram(const Project &P, StringRef Directory,
                                        CommandRunner Run) {
  // The driver wants the objects to exist, even to say how it would link them.
  if (Error E = makeBuildDirectories(P, Directory))
    return E;
  for (StringRef Path : linkInputs(P, Directory))
    if (Error E = writeScratchFile(Path, ""))
      return E;
  std::vector<Command> Queries = compileCommands(P, Directory, {"-###"});
  append_range(Queries, linkCommands(P, Directory, {"-###"}));
  Expected<Command> Answers = Run(Queries);
  if (!Answers)
    return Answers.takeError();

  Program Captured{{}, "", P.Archives, {}, P.Name};
  std::vector<Command> Emitters;
  for (auto [C, Answer] : zip(P.Compilations, *Answers)) {
    std::string Bitcode =
        (Directory + "/" + Twine(Emitters.size()) + ".bc").str();
    if (Error E = describeUnit(C, Answer, Bitcode)
                      .moveInto(Captured.Units.emplace_back()))
      return E;
    Captured.Level = C.level();
    // Some passes depend on the order of uses, which bitcode omits by default.
    Emitters.push_back(C.command(
        Bitcode, {"-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang",
                  "-emit-llvm-uselists", "-MD", "-MF", Bitcode + ".d"}));
  }
  if (Captured.usesLTO() && P.Links.empty())
    return createStringError(
        "with -flto there is no code until the link, so -c "
        "cannot be among the flags");
  for (auto [L, Answer] :
       zip(P.Links, ArrayRef(*Answers).take_back(P.Links.size())))
    if (Error E = describeLink(L, Answer, Directory, Captured.usesLTO())
                      .moveInto(Captured.Links.emplace_back()))
      return E;
  if (Captured.isSharedLibrary())
    Captured.Name = loadedName(Captured.Links.front().Line, Captured.Name);
  if (Error E = Run(Emitters).takeError())
    return E;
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
  return Paths;
}
