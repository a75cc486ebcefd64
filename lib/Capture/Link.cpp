//===- Link.cpp - Links that can be repeated anywhere ---------------------===//

#include "Poset/Capture/Link.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

std::string poset::within(StringRef Directory, StringRef Word) {
  return Word.consume_front(InBuild) ? (Directory + Word).str() : Word.str();
}

Command poset::inDirectory(StringRef Directory, Command Line) {
  if (Directory != absolutePath("."))
    Line.insert(Line.begin(), {"env", "-C", Directory.str()});
  return Line;
}

bool Link::isForWasm() const {
  return sys::path::filename(Line.front()).contains("wasm-ld");
}

bool Link::isByLld() const {
  return isForWasm() || sys::path::filename(Line.front()).contains("lld");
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

void Link::adaptToLld(StringRef Machine) {
  if (isByLld())
    return;
  // Where lld has other defaults.
  Command Own{Line.front(), "--undefined-version", "-znostart-stop-gc"};
  Triple Target(Machine);
  if ((Target.isARM() || Target.isThumb()) && !Target.isOSLinux())
    Own.emplace_back("--target2=rel");
  if (Target.isRISCV() && compat::LldRelaxesGP)
    Own.emplace_back("--relax-gp");
  // GCC names its plugin for LTO at every link.
  StringRef Previous;
  for (StringRef Word : drop_begin(Line))
    if (std::exchange(Previous, Word) != "-plugin" &&
        !Word.starts_with("-plugin") && !concernsOnlyGNU(Word))
      Own.push_back(Word.str());
  Line = std::move(Own);
}

void Link::keepSymbols() {
  erase_if(Line, [](StringRef Word) {
    return is_contained({"s", "strip-all", "x", "discard-all"},
                        Word.ltrim('-')) &&
           Word.starts_with("-");
  });
}

void Link::keepRelocations() {
  keepSymbols();
  erase(Line, "--orphan-handling=error");
  Line.emplace_back("--emit-relocs");
}

std::string Link::stage(StringRef Build) const {
  return (Build + "/link-" + digest(Output).substr(0, 8)).str();
}

std::string Link::originalPath(StringRef Name) const {
  if (size_t At = Name.rfind((StagedRoot + "/").str()); At != StringRef::npos)
    Name = Name.drop_front(At + StagedRoot.size());
  return absolutePath(Name, Directory);
}

StringRef Link::standInFor(StringRef Name) const {
  auto It = Inputs.find(originalPath(Name));
  return It == Inputs.end() ? StringRef() : It->second;
}

std::map<std::string, std::string> Link::stagedPaths(StringRef Objects,
                                                     StringRef Build) const {
  std::string Root = stage(Build);
  std::map<std::string, std::string> Paths{
      {Root + absolutePath(StagedRoot, Directory), Root}};
  for (const auto &[Path, StandIn] : Inputs) {
    Paths[Root + Path] = within(Objects, StandIn);
    // gold looks beside a script for the files that the script names.
    if (StandIn.empty() && !isByLld())
      Paths[Root + absolutePath(StagedRoot, Path)] = Root;
  }
  return Paths;
}

Error Link::makeStage(StringRef Objects, StringRef Build) const {
  if (Error E = makeParent(within(Build, Output)))
    return E;
  if (!isStaged())
    return Error::success();
  discardDirectory(stage(Build));
  for (const auto &[Path, Target] : stagedPaths(Objects, Build)) {
    if (Error E = makeParent(Target.empty() ? Path + "/" : Path))
      return E;
    if (!Target.empty())
      if (std::error_code EC = sys::fs::create_link(Target, Path))
        return createFileError(Path, EC);
  }
  return Error::success();
}

Command Link::command(StringRef Build, ArrayRef<std::string> Extra) const {
  Command Whole;
  if (isStaged()) {
    // Its map and its messages are read, so they must be in English.
    Whole = {"env", "-C", stagedDirectory(Build), "LC_ALL=C"};
    append_range(Whole, Environment);
  }
  for (StringRef Word : Line)
    Whole.push_back(within(Build, Word));
  append_range(Whole, Extra);
  Whole.insert(Whole.end(), {"-o", within(Build, Output)});
  if (isStaged()) {
    Whole.push_back("-Map=" + mapPath(Build));
    return Whole;
  }
  // These would replace the user's files with a candidate's. The last wins.
  for (StringRef Report : {"-Map", "--dependency-file"})
    if (any_of(Line, [&](StringRef Word) { return Word.contains(Report); }))
      Whole.insert(Whole.end(),
                   {"-Xlinker", (Report + "=" + Build + "/report").str()});
  return inDirectory(Directory, std::move(Whole));
}

Error poset::makeIntermediates(ArrayRef<Intermediate> All, StringRef Directory,
                               function_ref<Error(const Link &)> Run) {
  for (const Intermediate &Part : All)
    if (!sys::fs::exists(within(Directory, Part.Path)))
      if (Error E = Part.isArchive() ? writeArchive(Part, Directory)
                                     : Run(Part.Partial))
        return E;
  return Error::success();
}
