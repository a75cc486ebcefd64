//===- Recording.cpp - From records to a project --------------------------===//
//
// Starts at the link that made the binary, and follows its inputs back to the
// commands that made them. Objects are known by their contents, which finds
// them inside archives and after they were moved.
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "Poset/Model/Describe.h"
#include "RecordedRun.h"
#include "StandIn.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;
using namespace poset;

namespace fs = sys::fs;

namespace {
/// An object, and the run that made it.
using Origin = std::pair<const RecordedRun *, const RecordedObject *>;

class Tracer {
public:
  Tracer(const BuildWrapping &Request, StringRef Directory, StringRef Kept,
         Command &Foreign)
      : Request(Request), Directory(Directory), Kept(Kept), Foreign(Foreign) {}

  Error readRecords();
  Expected<Project> trace(StringRef Binary);

private:
  const RecordedRun *linkOf(StringRef Path) const;
  std::string explainUnwatched() const;
  Error explainMissing(StringRef Binary) const;
  /// Takes \p Path out of the recording, most of which is of no further use.
  Expected<std::string> keep(StringRef Path) const;
  /// \p R's link, with our own objects among its inputs.
  Expected<Link> redirect(const RecordedRun &R);
  /// What each build has in place of \p Contents, which the linker read as \p
  /// Name; nothing if the build did not make it.
  Expected<std::string> standIn(StringRef Name, StringRef Contents);
  Expected<std::string> addObject(Origin From);
  Expected<std::string> addArchive(StringRef Name, StringRef Contents);
  Expected<std::string> addPartial(const RecordedRun &R);
  std::string nextIntermediate(StringRef Name);

  Error traceLinks(const RecordedRun &Main, StringRef Binary);
  /// Returns whether \p Binary is a static library or an object of the build's.
  Expected<bool> traceMembers(StringRef Binary);
  void nameAll();

  const BuildWrapping &Request;
  StringRef Directory, Kept;
  Command &Foreign;
  std::vector<RecordedRun> Records;
  StringMap<SmallVector<Origin, 1>> ObjectsByDigest;
  StringMap<const RecordedRun *> LinksByDigest;

  Project P;
  SetVector<const RecordedRun *> Links;
  std::map<Origin, std::string> Objects;
  /// What each compilation was made from.
  std::vector<const RecordedObject *> Recorded;
  /// By the digests of the user's.
  StringMap<std::string> Intermediates;
  unsigned NumIntermediates = 0;
};
} // namespace

Error Tracer::readRecords() {
  if (Error E = RecordedRun::loadAll(Directory).moveInto(Records))
    return E;
  for (const RecordedRun &R : Records) {
    // A partial link may give back its input, so the first is its maker.
    if (R.links() &&
        !(R.isPartialLink() && LinksByDigest.count(R.OutputDigest)))
      LinksByDigest[R.OutputDigest] = &R;
    for (const RecordedObject &Object : R.Objects)
      for (const std::string &Copy : {Object.Copy, Object.Twin})
        if (auto Contents = expectedToOptional(readFile(Copy)))
          ObjectsByDigest[digest(*Contents)].emplace_back(&R, &Object);
  }
  return Error::success();
}

/// The binary may have been stripped in place, or copied.
const RecordedRun *Tracer::linkOf(StringRef Path) const {
  for (const RecordedRun &R : reverse(Records))
    if (R.links() && (fs::equivalent(R.Linked.Output, Path) ||
                      absolutePath(R.Linked.Output) == absolutePath(Path)))
      return &R;
  std::optional<std::string> Contents = expectedToOptional(readFile(Path));
  return Contents ? LinksByDigest.lookup(digest(*Contents)) : nullptr;
}

Expected<std::string> Tracer::keep(StringRef Path) const {
  std::string Own = (Kept + Path.drop_front(Directory.size())).str();
  if (Error E = makeParent(Own))
    return E;
  if (std::error_code EC = fs::create_hard_link(Path, Own);
      EC && EC != std::errc::file_exists)
    return createFileError(Own, EC);
  return Own;
}

Expected<std::string> Tracer::addObject(Origin From) {
  auto [It, IsNew] = Objects.try_emplace(From);
  if (!IsNew)
    return It->second;
  const RecordedObject &Object = *From.second;
  if (!From.first->Problem.empty())
    return createStringError(From.first->Problem);

  Compilation C{Object.Source, "", From.first->Directory, Object.Frontend};
  C.Object =
      objectPath(P.Compilations.size(), sys::path::filename(Object.Path));
  C.Assembler = Object.Assembler;
  C.Seconds = Object.Seconds;
  C.Explicit = Object.Explicit;
  P.HasTwins |= !Object.Twin.empty();
  C.HasIR = !Object.Bitcode.empty();
  // The plugin knows a source by the end of its path.
  if (!fs::is_directory(C.Directory))
    C.Directory.insert(0, (Kept + "/removed").str());
  if (Error E = makeParent(C.Directory + "/"))
    return E;
  // With a model, it is no baseline.
  if (!Object.HadModel || Request.Installed || !Object.Twin.empty())
    C.Built = Object.Twin.empty() ? Object.Copy : Object.Twin;
  if (C.HasIR)
    if (Error E = joinErrors(keep(Object.Bitcode).moveInto(C.Bitcode),
                             keep(Object.Bitcode + ".d").takeError()))
      return E;
  for (std::string &Word : C.Line)
    if (auto [Flag, Path] = StringRef(Word).split('='); namesProfile(Flag)) {
      Expected<std::string> Profile = keep(Path);
      if (!Profile)
        return Profile;
      Word = (Flag + "=" + *Profile).str();
    }
  P.Compilations.push_back(std::move(C));
  Recorded.push_back(&Object);
  return It->second = P.Compilations.back().Object;
}

std::string Tracer::nextIntermediate(StringRef Name) {
  return formatv("{0}{1}{2}/{3}", InBuild, IntermediateMark, NumIntermediates++,
                 sys::path::filename(Name));
}

Expected<std::string> Tracer::addArchive(StringRef Name, StringRef Contents) {
  auto File = object::Archive::create({Contents, Name});
  if (!File)
    return createFileError(Name, File.takeError());
  std::vector<MemoryBufferRef> Members;
  Error Trouble = Error::success();
  for (const object::Archive::Child &Child : (*File)->children(Trouble))
    if (Error E = Child.getMemoryBufferRef().moveInto(Members.emplace_back()))
      return createFileError(Name,
                             joinErrors(std::move(E), std::move(Trouble)));
  if (Trouble)
    return createFileError(Name, std::move(Trouble));
  if (none_of(Members, [&](MemoryBufferRef Member) {
        std::string Digest = digest(Member.getBuffer());
        return ObjectsByDigest.count(Digest) || LinksByDigest.count(Digest);
      }))
    return "";

  Intermediate Library{nextIntermediate(Name)};
  for (MemoryBufferRef Member : Members) {
    StringRef Own = sys::path::filename(Member.getBufferIdentifier());
    std::string &Path = Library.Members.emplace_back();
    if (Error E = standIn((Name + "(" + Own + ")").str(), Member.getBuffer())
                      .moveInto(Path))
      return E;
    if (!Path.empty())
      continue;
    Path = formatv("{0}.{1}/{2}", within(Kept, Library.Path),
                   Library.Members.size(), Own);
    if (Error E = makeParent(Path))
      return E;
    if (Error E = writeScratchFile(Path, Member.getBuffer()))
      return E;
  }
  P.Intermediates.push_back(std::move(Library));
  return P.Intermediates.back().Path;
}

Expected<std::string> Tracer::addPartial(const RecordedRun &R) {
  Intermediate Object{nextIntermediate(R.Linked.Output)};
  if (Error E = redirect(R).moveInto(Object.Partial))
    return E;
  Object.Partial.Output = Object.Path;
  for (StringRef Input : make_second_range(Object.Partial.Inputs))
    if (Input.starts_with(InBuild))
      Object.Members.push_back(Input.str());
  P.Intermediates.push_back(std::move(Object));
  return P.Intermediates.back().Path;
}

Expected<std::string> Tracer::standIn(StringRef Name, StringRef Contents) {
  std::string Digest = digest(Contents);
  if (auto It = ObjectsByDigest.find(Digest); It != ObjectsByDigest.end()) {
    // Two files can have the same object.
    auto Makers = reverse(It->second);
    auto Named =
        find_if(Makers, [&](Origin O) { return O.second->Path == Name; });
    return addObject(Named == Makers.end() ? It->second.back() : *Named);
  }

  file_magic Kind = identify_magic(Contents);
  const RecordedRun *Maker = LinksByDigest.lookup(Digest);
  if (Kind == file_magic::archive || (Maker && Maker->isPartialLink())) {
    auto [It, IsNew] = Intermediates.try_emplace(Digest);
    std::string &Path = It->second;
    if (IsNew)
      if (Error E = (Maker ? addPartial(*Maker) : addArchive(Name, Contents))
                        .moveInto(Path))
        return E;
    return Path;
  }

  // The interface of a library does not change, so only its users' runs need
  // the new one.
  if (Kind == file_magic::elf_shared_object)
    if (const RecordedRun *R = Maker ? Maker : linkOf(Name))
      Links.insert(R);
  if ((Kind == file_magic::elf_relocatable || Kind == file_magic::bitcode) &&
      !sys::path::filename(Name).contains("crt"))
    Foreign.push_back(Name.str());
  return "";
}

Expected<Link> Tracer::redirect(const RecordedRun &R) {
  if (!R.Problem.empty())
    return createStringError(R.Problem);
  Link L = R.Linked;
  // The order in which they are linked is that of the project's files.
  SetVector<std::string, Command, std::set<std::string>> Names;
  for (StringRef Word : L.Line)
    if (!L.standInFor(Word).empty())
      Names.insert(L.originalPath(Word));
  for (const auto &[Name, Copy] : L.Inputs)
    if (!Copy.empty())
      Names.insert(Name);
  for (const std::string &Name : Names) {
    std::string &Copy = L.Inputs[Name];
    Expected<std::string> Own = readFile(Copy);
    if (Own)
      Own = standIn(Name, std::string(std::move(*Own)));
    if (Own && Own->empty())
      Own = keep(Copy);
    if (Error E = std::move(Own).moveInto(Copy))
      return E;
  }
  return L;
}

/// Empty if the build's processes could be watched.
std::string Tracer::explainUnwatched() const {
  std::optional<std::string> Reason =
      expectedToOptional(readFile(unwatchedPath(Directory)));
  if (!Reason)
    return "";
  return ". Only $CC and $CXX can be seen here, since ptrace fails: " +
         *Reason +
         ". Pass them on, as in --build 'make CC=\"$CC\" CXX=\"$CXX\"'";
}

Error Tracer::explainMissing(StringRef Binary) const {
  Command Linked;
  for (const RecordedRun &R : Records)
    if (StringRef Path = R.Linked.Output;
        R.links() && fs::exists(Path) && !isOfConfiguring(Path))
      Linked.push_back("'" + absolutePath(Path) + "'");
  std::string Seen =
      "; it linked " +
      (Linked.empty() ? "nothing" : join(ArrayRef(Linked).take_back(8), ", "));
  fs::file_status Made, Began;
  if (fs::status(Binary, Made))
    return createStringError("the build made no '" + Binary + "'" + Seen);
  if (!fs::status(requestPath(Directory), Began) &&
      Made.getLastModificationTime() < Began.getLastModificationTime())
    return createStringError(
        "the build did not link '" + Binary +
        "', which is already up to date; have the command clean first, as in "
        "--build 'make clean && make'");
  if (std::string Why = explainUnwatched(); !Why.empty())
    return createStringError("the build did not link '" + Binary +
                             "' with $CC or $CXX" + Seen + Why);
  return createStringError(
      "no linker of the build wrote '" + Binary + "'" + Seen +
      (Linked.empty() ? "" : ". Give --exe the one that it is made from"));
}

Error Tracer::traceLinks(const RecordedRun &Main, StringRef Binary) {
  Links.insert(&Main);
  // The list grows as libraries are found.
  for (size_t I = 0; I != Links.size(); ++I) {
    Expected<Link> L = redirect(*Links[I]);
    if (!L)
      return L.takeError();
    P.Binaries.push_back(I ? L->Output : absolutePath(Binary));
    std::string Name = loadedName(L->Line, L->Output);
    P.Trained.Binaries.push_back(sys::path::filename(L->Output).str());
    L->Output =
        I ? libraryDirectory(InBuild) + "/" + Name : binaryPath(InBuild);
    P.Name = I ? P.Name : Name;
    P.Links.push_back(std::move(*L));
  }
  return Error::success();
}

Expected<bool> Tracer::traceMembers(StringRef Binary) {
  std::string Path = absolutePath(Binary), Own;
  std::optional<std::string> Contents = expectedToOptional(readFile(Path));
  if (Contents)
    if (Error E = standIn(Path, *Contents).moveInto(Own))
      return E;
  if (Own.empty())
    return false;
  P.Members = {Own};
  std::vector<Intermediate> Parts = std::exchange(P.Intermediates, {});
  for (const Intermediate &Part : reverse(Parts)) {
    erase(P.Members, Part.Path);
    append_range(P.Members, Part.Members);
  }
  P.Binaries = {Path};
  P.Name = sys::path::filename(Path);
  P.Trained.Binaries = {P.Name};
  P.Trained.IsLinked = false;
  return true;
}

void Tracer::nameAll() {
  Command Paths;
  for (const RecordedRun &R : Records)
    for (const RecordedObject &Object : R.Objects)
      if (fs::exists(Object.Source))
        Paths.push_back(Object.Source);
  for (const Compilation &C : P.Compilations)
    Paths.push_back(C.Source);
  nameFiles(P.Compilations, Paths);
  P.findNamesakes(Paths);
}

Expected<Project> Tracer::trace(StringRef Binary) {
  if (const RecordedRun *Main = linkOf(Binary);
      Main && !Main->isPartialLink()) {
    if (Error E = traceLinks(*Main, Binary))
      return E;
  } else if (Expected<bool> IsOwn = traceMembers(Binary); !IsOwn || !*IsOwn) {
    return IsOwn ? explainMissing(Binary) : IsOwn.takeError();
  }
  if (P.Compilations.empty() && Request.Installed)
    return std::move(P);
  if (P.Compilations.empty())
    return createStringError(
        "the build linked '" + Binary + "', but compiled none of its objects" +
        (Foreign.empty() ? "" : ", such as '" + Foreign.front() + "'") +
        ". If they are already up to date, have the command clean first" +
        explainUnwatched());

  nameAll();
  if (Error E = makeParent((Kept + "/").str()))
    return E;
  if (Error E = settleCompilers(P, Recorded, Request, Kept))
    return E;
  for (const Compilation &C : P.Compilations)
    if (!C.WhyLeft.empty())
      P.Trained.Left[C.File] = C.WhyLeft;
  P.Flags = Request.Flags;
  return std::move(P);
}

Expected<Project> poset::readRecording(const BuildWrapping &Request,
                                       StringRef Directory, StringRef Kept,
                                       Command &Foreign) {
  Tracer Build(Request, Directory, Kept, Foreign);
  if (Error E = Build.readRecords())
    return E;
  return Build.trace(Request.Binary);
}
