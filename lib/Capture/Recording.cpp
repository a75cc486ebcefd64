//===- Recording.cpp - From records to a project --------------------------===//
//
// Starts at the link that made the binary, and follows its inputs back to the
// commands that made them. Objects are known by their contents, which finds
// them inside archives and after they were moved.
//
//===----------------------------------------------------------------------===//

#include "Poset/Capture/Recording.h"
#include "RecordedRun.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;
namespace fs = sys::fs;

namespace {
/// A record, and the index of one of its sources.
using Origin = std::pair<const RecordedRun *, size_t>;

class Tracer {
public:
  Tracer(StringRef Directory, Command &Foreign)
      : Directory(Directory), Foreign(Foreign) {}

  Error readRecords();
  Expected<Project> trace(StringRef Binary);

private:
  const RecordedRun *linkOf(StringRef Path) const;
  Error explainMissing(StringRef Binary) const;
  Error addLink(const RecordedRun &R);
  /// What stands for the linker's input at \p Path, if anything does.
  Expected<std::string> replacement(StringRef Path);
  Expected<std::string> addArchive(StringRef Path, StringRef Contents);
  std::string addObject(Origin From);

  std::string Directory;
  Command &Foreign;
  std::vector<RecordedRun> Records;
  StringMap<Origin> ObjectsByPath, ObjectsByDigest;
  StringMap<const RecordedRun *> LinksByDigest;

  Project P;
  SetVector<const RecordedRun *> Links;
  std::map<Origin, std::string> Objects;
  StringMap<std::string> Archives;
  std::vector<Origin> Origins;
};
} // namespace

Error Tracer::readRecords() {
  for (const std::string &Path : listDirectory(Directory))
    if (fs::exists(RecordedRun::commandPath(Path)))
      if (Error E = RecordedRun::read(Path).moveInto(Records.emplace_back()))
        return E;
  for (const RecordedRun &R : Records) {
    if (auto Digest = expectedToOptional(readFile(R.digestPath())))
      LinksByDigest[*Digest] = &R;
    for (size_t I = 0; I != R.Sources.size(); ++I)
      if (auto Object = expectedToOptional(readFile(R.objectCopy(I))))
        ObjectsByDigest[digest(*Object)] =
            ObjectsByPath[absolutePath(R.objectName(I), R.Directory)] = {&R, I};
  }
  return Error::success();
}

/// The binary may have been stripped in place, or copied.
const RecordedRun *Tracer::linkOf(StringRef Path) const {
  for (const RecordedRun &R : reverse(Records))
    if (R.links() && fs::equivalent(R.binary(), Path))
      return &R;
  std::optional<std::string> Contents = expectedToOptional(readFile(Path));
  return Contents ? LinksByDigest.lookup(digest(*Contents)) : nullptr;
}

static Command compilerOf(const RecordedRun &R) {
  return {R.Compiler, "-Qunused-arguments"};
}

std::string Tracer::addObject(Origin From) {
  auto [It, IsNew] = Objects.try_emplace(From);
  if (!IsNew)
    return It->second;
  auto [R, Index] = From;
  StringRef Source = R->Sources[Index];
  Compilation C = R->Line.compilation(compilerOf(*R), Source, R->Directory);
  C.Object = objectPath(P.Compilations.size(), R->objectName(Index));
  C.HasIR = !is_contained(R->Assembly, Source);
  // An object that a model was applied to is no baseline.
  if (R->Compiles && !R->Line.HadModel)
    C.Built = R->objectCopy(Index);
  P.Compilations.push_back(std::move(C));
  Origins.push_back(From);
  return It->second = P.Compilations.back().Object;
}

Expected<std::string> Tracer::addArchive(StringRef Path, StringRef Contents) {
  if (auto It = Archives.find(Path); It != Archives.end())
    return It->second;
  auto File = object::Archive::create({Contents, Path});
  if (!File)
    return createFileError(Path, File.takeError());
  std::vector<MemoryBufferRef> Members;
  Error Trouble = Error::success();
  for (const object::Archive::Child &Child : (*File)->children(Trouble))
    if (Error E = Child.getMemoryBufferRef().moveInto(Members.emplace_back()))
      return createFileError(Path,
                             joinErrors(std::move(E), std::move(Trouble)));
  if (Trouble)
    return createFileError(Path, std::move(Trouble));
  if (none_of(Members, [&](MemoryBufferRef Member) {
        return ObjectsByDigest.count(digest(Member.getBuffer()));
      }))
    return Archives[Path] = "";

  std::string Own = "/poset-archive-" + utostr(P.Archives.size()) + "/";
  poset::Archive A{(InBuild + Own + sys::path::filename(Path)).str()};
  for (MemoryBufferRef Member : Members) {
    if (auto It = ObjectsByDigest.find(digest(Member.getBuffer()));
        It != ObjectsByDigest.end()) {
      A.Members.push_back(addObject(It->second));
      continue;
    }
    StringRef Name = sys::path::filename(Member.getBufferIdentifier());
    Foreign.push_back((Path + "(" + Name + ")").str());
    A.Members.push_back(Directory + Own + utostr(A.Members.size()) + "/" +
                        Name.str());
    if (Error E = makeParent(A.Members.back()))
      return E;
    if (Error E = writeScratchFile(A.Members.back(), Member.getBuffer()))
      return E;
  }
  P.Archives.push_back(std::move(A));
  return Archives[Path] = P.Archives.back().Path;
}

Expected<std::string> Tracer::replacement(StringRef Path) {
  std::optional<std::string> Contents = fs::is_regular_file(Path)
                                            ? expectedToOptional(readFile(Path))
                                            : std::nullopt;
  auto AtPath = ObjectsByPath.find(Path);
  // Two files can have the same object, so the path is asked first.
  if (AtPath != ObjectsByPath.end() &&
      (!Contents ||
       Contents == expectedToOptional(readFile(AtPath->second.first->objectCopy(
                       AtPath->second.second)))))
    return addObject(AtPath->second);
  if (!Contents)
    return "";
  if (auto It = ObjectsByDigest.find(digest(*Contents));
      It != ObjectsByDigest.end())
    return addObject(It->second);
  file_magic Kind = identify_magic(*Contents);
  if (Kind == file_magic::archive)
    return addArchive(Path, *Contents);
  if (Kind == file_magic::elf_relocatable || Kind == file_magic::bitcode)
    Foreign.push_back(Path.str());
  // The interface of a library does not change, so only its users' runs need
  // the new one.
  if (Kind == file_magic::elf_shared_object)
    if (const RecordedRun *R = linkOf(Path))
      Links.insert(R);
  return "";
}

/// The file that the linker's \p Job takes for \p Flag, such as -lz.
static std::string findLibrary(StringRef Flag, const Command &Job,
                               StringRef Directory) {
  bool Static = false;
  for (StringRef Word :
       ArrayRef(Job).take_until([&](StringRef W) { return W == Flag; }))
    if (is_contained({"-static", "-Bstatic", "-Bdynamic"}, Word))
      Static = Word != "-Bdynamic";
  StringRef Name = Flag.drop_front(2);
  Command Names{("lib" + Name + ".so").str(), ("lib" + Name + ".a").str()};
  if (Name.consume_front(":"))
    Names = {Name.str()};
  else if (Static)
    Names.erase(Names.begin());
  for (auto [Word, Next] : zip(Job, drop_begin(Job))) {
    if (!StringRef(Word).starts_with("-L"))
      continue;
    std::string Searched =
        absolutePath(Word == "-L" ? Next : Word.substr(2), Directory);
    for (StringRef File : Names)
      if (std::string Path = absolutePath(File, Searched); fs::exists(Path))
        return Path;
  }
  return "";
}

Error Tracer::addLink(const RecordedRun &R) {
  std::string Name = loadedName(R.LinkJob, sys::path::filename(R.binary()));
  Link L{R.Directory, compilerOf(R), libraryDirectory(InBuild) + "/" + Name};
  if (P.Links.empty()) {
    L.Output = binaryPath(InBuild);
    P.Name = Name;
  }
  const Command &Words = R.Line.Words;
  for (size_t I = 0; I != Words.size(); ++I) {
    std::string Word = Words[I], Own;
    if (Word == "-l" && I + 1 != Words.size())
      Word += Words[++I];
    if (auto It = find(R.Sources, Word); It != R.Sources.end())
      Own = addObject({&R, It - R.Sources.begin()});
    else if (Word != Name)
      if (Error E = replacement(StringRef(Word).starts_with("-l")
                                    ? findLibrary(Word, R.LinkJob, R.Directory)
                                    : absolutePath(Word, R.Directory))
                        .moveInto(Own))
        return E;
    L.Line.push_back(Own.empty() ? Word : Own);
  }
  P.Links.push_back(std::move(L));
  return Error::success();
}

Error Tracer::explainMissing(StringRef Binary) const {
  Command Linked;
  for (const RecordedRun &R : Records)
    if (R.links() && fs::exists(R.binary()) &&
        !StringRef(R.binary()).contains("/CMakeFiles/") &&
        !StringRef(R.binary()).contains("/meson-private/"))
      Linked.push_back("'" + R.binary() + "'");
  std::string Others =
      Linked.empty()
          ? ""
          : "; it linked " + join(ArrayRef(Linked).take_back(8), ", ");
  fs::file_status Made, Began;
  if (fs::status(Binary, Made))
    return createStringError("the build made no '" + Binary + "'" + Others);
  if (!fs::status(Directory + "/began", Began) &&
      Made.getLastModificationTime() < Began.getLastModificationTime())
    return createStringError(
        "the build did not link '" + Binary +
        "', which is already up to date; have the command clean first, as in "
        "--build 'make clean && make'");
  return createStringError(
      "the build did not link '" + Binary + "' with $CC or $CXX" + Others +
      ". If it ignores those, pass them on, as in --build 'make CC=\"$CC\" "
      "CXX=\"$CXX\"'. CMake and Meson read them only when configuring, so have "
      "the command configure a new directory");
}

Expected<Project> Tracer::trace(StringRef Binary) {
  const RecordedRun *Main = linkOf(Binary);
  if (!Main)
    return explainMissing(Binary);
  Links.insert(Main);
  // The list grows as libraries are found.
  for (size_t I = 0; I != Links.size(); ++I)
    if (Error E = addLink(*Links[I]))
      return E;
  if (P.Compilations.empty())
    return createStringError(
        "the build linked '" + Binary +
        "', but compiled none of its objects with $CC or $CXX; if they are "
        "already up to date, have the command clean first");

  Command Paths;
  for (const RecordedRun &R : Records)
    for (StringRef Source : R.Sources)
      if (std::string Path = absolutePath(Source, R.Directory);
          fs::exists(Path))
        Paths.push_back(std::move(Path));
  for (const Compilation &C : P.Compilations)
    Paths.push_back(absolutePath(C.Source, C.Directory));
  nameFiles(P.Compilations, std::move(Paths));

  // Make deletes the generated sources that it thinks of as intermediate.
  for (auto [C, From] : zip(P.Compilations, Origins)) {
    if (fs::exists(absolutePath(C.Source, C.Directory)))
      continue;
    std::string Copy = From.first->sourceCopy(From.second);
    StringRef Home = sys::path::parent_path(C.Source);
    C.Line.insert(C.Line.end(), {"-iquote", Home.empty() ? "." : Home.str(),
                                 "-ffile-prefix-map=" + Copy + "=" + C.Source});
    C.Source = std::move(Copy);
  }
  return std::move(P);
}

Expected<Project> poset::readRecording(const RecordingRequest &Request,
                                       StringRef Directory, Command &Foreign) {
  Tracer Build(Directory, Foreign);
  if (Error E = Build.readRecords())
    return E;
  Expected<Project> P = Build.trace(Request.Binary);
  if (!P)
    return P;
  P->Flags = Request.Flags;
  // Workers are sent JSON.
  for (const Compilation &C : P->Compilations)
    if (std::string Line = shellLine(C.command(C.Object)); !json::isUTF8(Line))
      return createStringError("a command of the build is not valid UTF-8: " +
                               json::fixUTF8(Line));
  return P;
}
