//===- Project.cpp - The commands that build a program --------------------===//

#include "Poset/Capture/Project.h"
#include "CommandLine.h"
#include "Poset/Model/Switches.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;
using namespace poset;

std::string poset::levelOf(ArrayRef<std::string> Line) {
  StringRef Level = "O0", Previous;
  for (StringRef Flag : Line)
    if (std::exchange(Previous, Flag) != "-Xlinker" && Flag.starts_with("-O"))
      Level = Flag.drop_front();
  return Level == "Ofast" || Level == "O4" ? "O3" : Level.str();
}

Command Compilation::command(StringRef Output,
                             ArrayRef<std::string> Extra) const {
  Command Whole = Line;
  if (!Bitcode.empty()) {
    std::string Own = Output.str() + (Assembler.empty() ? "" : ".s");
    append_range(Whole, flagsForFrontend(Extra));
    if (is_contained(Line, "-split-dwarf-file"))
      Whole.insert(Whole.end(), {"-split-dwarf-output", Own + ".dwo"});
    Whole.insert(Whole.end(), {"-o", Own, "-x", "ir", Bitcode});
    if (!Assembler.empty())
      Whole = {"sh", "-c",
               shellLine(Whole) + " && " + shellLine(Assembler) + " " +
                   shellLine({"-o", Output.str(), Own})};
    return inDirectory(Directory, std::move(Whole));
  }
  append_range(Whole, Extra);
  if (!Language.empty())
    Whole.insert(Whole.end(), {"-x", Language});
  Whole.insert(Whole.end(), {"-c", Source, "-o", Output.str()});
  return inDirectory(Directory, std::move(Whole));
}

void Project::findExplicitFlags() {
  for (const Compilation &C : Compilations) {
    Command Own = C.Bitcode.empty() ? flagsAgainstSwitches(C.Line) : C.Explicit;
    if (C.HasIR)
      Own.push_back("-" + C.level());
    for (const std::string &Flag : Own)
      ExplicitFlags.try_emplace(Flag, C.File);
  }
  for (const Link &L : Links)
    for (const std::string &Flag :
         flagsAgainstSwitches(L.isStaged() ? L.Line : flagsForLinker(L.Line)))
      ExplicitFlags.try_emplace(Flag, Name);
}

void Project::findNamesakes(ArrayRef<std::string> Paths) {
  std::multimap<StringRef, StringRef> Others;
  std::set<StringRef> Left(Paths.begin(), Paths.end());
  for (const Compilation &C : Compilations)
    Left.erase(C.Source);
  for (StringRef Path : Left)
    Others.emplace(sys::path::filename(Path), Path);

  SmallString<256> Here;
  if (!sys::fs::real_path(".", Here))
    Here += '/';
  for (const Compilation &C : Compilations) {
    StringRef Below = C.Source;
    Trained.Files[C.File] = Below.consume_front(Here) ? Below : "";
    for (const auto &[Name, Other] :
         make_range(Others.equal_range(sys::path::filename(C.File)))) {
      if (!matchesFile(Other, C.File))
        continue;
      // The shortest end that tells the two apart.
      size_t Slash = Other.size();
      do
        Slash = Other.rfind('/', Slash);
      while (Slash && matchesFile(C.Source, Other.substr(Slash + 1)));
      if (Slash)
        Namesakes[C.File].push_back(Other.substr(Slash + 1).str());
    }
  }
}

Error Project::narrow(const std::vector<bool> &Wanted, StringRef Kept) {
  StringSet<> Settled;
  auto Settle = [&](auto &&Words) {
    for (std::string &Word : Words)
      if (Settled.contains(Word))
        Word = within(Kept, Word);
  };
  std::vector<Compilation> All = std::exchange(Compilations, {});
  for (size_t I = 0; I != All.size(); ++I) {
    IsPartlyTuned |= !Wanted[I] && All[I].HasIR;
    if (!Wanted[I] && Trained.StandsIn && !All[I].Bitcode.empty())
      OtherIR.push_back(All[I].Bitcode);
    if (Wanted[I])
      Compilations.push_back(std::move(All[I]));
    else
      Settled.insert(All[I].Object);
  }
  for (Intermediate &Part : std::exchange(Intermediates, {})) {
    Settle(Part.Members);
    Settle(make_second_range(Part.Partial.Inputs));
    if (Part.isArchive() && none_of(Part.Members, [](StringRef Member) {
          return Member.starts_with(InBuild);
        })) {
      Settled.insert(Part.Path);
      if (Error E = writeArchive(Part, Kept))
        return E;
    }
    // Even so, a linker's map needs it to tell whose its members are.
    Part.Path =
        Settled.contains(Part.Path) ? within(Kept, Part.Path) : Part.Path;
    Intermediates.push_back(std::move(Part));
  }
  Settle(Members);
  for (Link &L : Links) {
    Settle(L.Line);
    Settle(make_second_range(L.Inputs));
  }
  return Error::success();
}

static Error checkInputs(ArrayRef<std::string> Inputs) {
  std::set<sys::fs::UniqueID> Seen;
  for (StringRef Input : Inputs) {
    sys::fs::UniqueID ID{};
    if (std::error_code EC = sys::fs::getUniqueID(Input, ID))
      return createFileError(Input, EC);
    if (is_contained({Language::Unknown, Language::Assembly},
                     languageOf(Input)))
      return createStringError("'" + Input +
                               "' is not a C, C++, .ll or .bc file; objects "
                               "and libraries go after '--'");
    if (!Seen.insert(ID).second)
      return createStringError("'" + Input + "' is given twice");
  }
  return Error::success();
}

Expected<Project> poset::listedProject(StringRef Clang,
                                       ArrayRef<std::string> Inputs,
                                       Command Flags, StringRef DefaultLevel) {
  if (Error E = checkInputs(Inputs))
    return E;
  if (Error E = expandAndCheckFlags(Flags))
    return E;
  Command WithDefault{("-" + DefaultLevel).str()};
  append_range(WithDefault, Flags);
  if (levelOf(WithDefault) != levelOf(Flags))
    Flags = std::move(WithDefault);

  auto IsCXX = [](StringRef Path) { return languageOf(Path) == Language::CXX; };
  bool Mixed = any_of(Inputs, IsCXX) && !all_of(Inputs, IsCXX);
  Command Paths;
  for (StringRef Input : Inputs)
    Paths.push_back(absolutePath(Input));
  Command Files = relativeToRoot(std::move(Paths));
  Project P;
  for (size_t I = 0; I != Inputs.size(); ++I) {
    Command Line{Clang.str(), "-Qunused-arguments"};
    // One list of flags serves C and C++ files, and a standard suits only one.
    for (StringRef Flag : Flags)
      if (!Mixed || !Flag.starts_with("-std=") ||
          Flag.contains("++") == IsCXX(Inputs[I]))
        Line.push_back(Flag.str());
    P.Compilations.push_back({Inputs[I], Files[I], absolutePath("."),
                              std::move(Line), "",
                              objectPath(I, defaultObject(Inputs[I]))});
  }
  P.Flags = std::move(Flags);
  linkAll(P, Clang, any_of(Inputs, IsCXX));
  P.findExplicitFlags();
  return P;
}
