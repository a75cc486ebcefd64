//===- LinkInputs.cpp - Keep a link's inputs ------------------------------===//

#include "LinkInputs.h"
#include "CommandLine.h"
#include "Poset/Capture/Program.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/InterfaceStub/ELFObjHandler.h"
#include "llvm/InterfaceStub/IFSStub.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include <sys/stat.h>

using namespace llvm;
using namespace poset;

bool poset::isLinker(StringRef Path) {
  static const Regex Name(
      "^(.*-)?(ld|mold)(\\.(bfd|gold|lld|mold))?(-[0-9]+)?$");
  return Name.match(sys::path::filename(Path));
}

/// A thin archive only names its members, which may not last.
static Error copyWithMembers(MemoryBufferRef Thin, StringRef To,
                             StringRef Copies) {
  auto File = object::Archive::create(Thin);
  if (!File)
    return File.takeError();
  Intermediate Whole{To.str()};
  Error Trouble = Error::success();
  for (const object::Archive::Child &Child : (*File)->children(Trouble)) {
    Expected<std::string> Copy = Child.getFullName();
    if (Copy)
      Copy = keepCopy(*Copy, Copies);
    if (!Copy)
      return joinErrors(Copy.takeError(), std::move(Trouble));
    Whole.Members.push_back(std::move(*Copy));
  }
  return Trouble ? std::move(Trouble) : writeArchive(Whole, "");
}

Expected<std::string> poset::keepCopy(StringRef Path, StringRef Copies) {
  struct stat Status{};
  if (stat(Path.str().c_str(), &Status))
    return systemError("cannot read '" + Path + "'");
  // Unlike the time of modification, that of change cannot be set.
  std::string Copy = formatv("{0}/{1}-{2}-{3}.{4}/{5}", Copies, Status.st_dev,
                             Status.st_ino, Status.st_ctim.tv_sec,
                             Status.st_ctim.tv_nsec, sys::path::filename(Path));
  if (sys::fs::exists(Copy))
    return Copy;
  Expected<std::string> Contents = readFile(Path);
  if (!Contents)
    return Contents.takeError();

  // Links that run at the same time may want the same file.
  std::string Draft = Copy + "." + itostr(sys::Process::getProcessId());
  if (Error E = makeParent(Copy))
    return E;
  if (Error E = StringRef(*Contents).starts_with(object::ThinArchiveMagic)
                    ? copyWithMembers({*Contents, Path}, Draft, Copies)
                    : writeScratchFile(Draft, *Contents))
    return E;
  if (std::error_code EC = sys::fs::rename(Draft, Copy))
    return createFileError(Copy, EC);
  return Copy;
}

namespace {
/// An argument of the linker, or an option with the argument that follows it.
struct LinkerArgument {
  /// As it was spelt, with any "=".
  std::string Prefix, Value;
  bool IsSeparate = false;

  /// Linkers take one dash or two.
  StringRef option() const { return StringRef(Prefix).ltrim('-').rtrim('='); }
  bool is(std::initializer_list<StringRef> Options) const {
    return is_contained(Options, option());
  }

  /// Its value goes into the binary, or is no file of the link's.
  bool isVerbatim() const {
    return is({"audit",
               "defsym",
               "dynamic-linker",
               "e",
               "entry",
               "F",
               "f",
               "h",
               "I",
               "load-pass-plugin",
               "m",
               "plugin",
               "R",
               "rpath",
               "soname",
               "sysroot",
               "u",
               "undefined",
               "wrap",
               "z"}) ||
           StringRef(Value).ends_with("/lto-wrapper");
  }
  bool isWritten() const {
    return is({"dependency-file", "Map", "out-implib", "print-archive-stats",
               "reproduce", "why-extract"});
  }
  bool takesValue() const {
    return isVerbatim() || isWritten() ||
           is({"b", "format", "L", "l", "library", "library-path", "o",
               "output", "rpath-link", "script", "T"});
  }
};

/// Linkers have hundreds of options, so any word that names a file counts.
class InputFinder {
public:
  InputFinder(StringRef Directory, StringRef Copies)
      : Copies(Copies), Result{Directory.str(), {}, "a.out"} {}

  Expected<Link> run(ArrayRef<std::string> Job);

private:
  std::string expandSysroot(StringRef Path) const;
  std::string realPath(StringRef Path) const;
  void addDirectories(StringRef Path);
  Error addFile(StringRef Path);
  Error addLibrary(StringRef Name);
  Error addWhereverFound(StringRef Name, StringRef AlsoIn = "");
  Expected<std::string> followScript(StringRef Text, StringRef Path);
  Error follow(LinkerArgument &A);

  StringRef Copies;
  Link Result;
  std::string Sysroot;
  Command SearchPath;
  /// Whether only static libraries are taken, for each --push-state.
  SmallVector<bool> Static{false};
  bool ReadsRawData = false;
};
} // namespace

static std::vector<LinkerArgument>
parseLinkerLine(ArrayRef<std::string> Words) {
  std::vector<LinkerArgument> Arguments;
  for (size_t I = 0; I != Words.size(); ++I) {
    StringRef Word = Words[I];
    size_t End = !Word.starts_with("-")          ? 0
                 : Word.contains("-plugin-opt=") ? Word.rfind('=')
                                                 : Word.find('=');
    bool IsJoined = Word.starts_with("-L") || Word.starts_with("-l") ||
                    (Word.starts_with("-T") && End == StringRef::npos) ||
                    Word.starts_with("-o/") || Word.starts_with("-o.");
    End = IsJoined ? 2 : End + (End && End != StringRef::npos);
    LinkerArgument A{Word.substr(0, End).str(), Word.substr(End).str()};
    A.IsSeparate = End >= Word.size() && !Word.ends_with("=") &&
                   A.takesValue() && I + 1 != Words.size();
    if (A.IsSeparate)
      A.Value = Words[++I];
    Arguments.push_back(std::move(A));
  }
  return Arguments;
}

static std::string onStage(StringRef Path) {
  return ((Path.starts_with("/") ? StagedRoot : "") + Path).str();
}

std::string InputFinder::expandSysroot(StringRef Path) const {
  bool IsBelow = Path.consume_front("=") || Path.consume_front("$SYSROOT");
  return (IsBelow ? Sysroot : "") + Path.str();
}

/// With its dots, since after a symbolic link ".." leads elsewhere.
std::string InputFinder::realPath(StringRef Path) const {
  return (Path.starts_with("/") ? "" : Result.Directory + "/") + Path.str();
}

/// Adds those that the linker passes through on its way to the file \p Path.
void InputFinder::addDirectories(StringRef Path) {
  for (StringRef Parent = sys::path::parent_path(Path); !Parent.empty();
       Parent = sys::path::parent_path(Parent))
    if (sys::fs::is_directory(realPath(Parent)))
      Result.Inputs[absolutePath(Parent, Result.Directory)];
}

Error InputFinder::addFile(StringRef Path) {
  auto [It, IsNew] =
      Result.Inputs.try_emplace(absolutePath(Path, Result.Directory));
  addDirectories(Path);
  if (!IsNew)
    return Error::success();
  std::string &Copy = It->second;
  if (Error E = keepCopy(realPath(Path), Copies).moveInto(Copy))
    return E;
  file_magic Kind;
  if (ReadsRawData || identify_magic(Copy, Kind) || Kind != file_magic::unknown)
    return Error::success();

  Expected<std::string> Text = readFile(Copy);
  if (!Text || StringRef(*Text).contains('\0'))
    return Text.takeError();
  Expected<std::string> Staged = followScript(*Text, Path);
  if (!Staged || *Staged == *Text)
    return Staged.takeError();
  Copy += "." + digest(*Staged);
  return sys::fs::exists(Copy) ? Error::success() : replaceFile(Copy, *Staged);
}

Error InputFinder::addLibrary(StringRef Name) {
  Command Files{("lib" + Name + ".so").str(), ("lib" + Name + ".a").str()};
  if (Name.consume_front(":"))
    Files = {Name.str()};
  else if (Static.back())
    Files.erase(Files.begin());
  for (const std::string &Directory : SearchPath)
    for (const std::string &File : Files)
      if (std::string Path = (Twine(Directory) + "/" + File).str();
          sys::fs::is_regular_file(realPath(Path)))
        return addFile(Path);
  return Error::success();
}

/// Linkers differ in where they look first for a script, or for what one names.
Error InputFinder::addWhereverFound(StringRef Name, StringRef AlsoIn) {
  Command Places = SearchPath;
  Places.insert(Places.end(), {".", AlsoIn.empty() ? "." : AlsoIn.str()});
  for (const std::string &Directory : Places)
    if (std::string Path = Directory + "/" + Name.str();
        sys::fs::is_regular_file(realPath(Path)))
      if (Error E = addFile(Path))
        return E;
  return Error::success();
}

/// Adds the files that a script names, and returns it as the stage needs it.
Expected<std::string> InputFinder::followScript(StringRef Text,
                                                StringRef Path) {
  constexpr StringLiteral Breaks = " \t\r\n\"(),:;{}";
  bool IsInSysroot = StringRef(absolutePath(Path, Result.Directory))
                         .starts_with(absolutePath(Sysroot + "/", "/"));
  std::string Staged;
  StringSet<> Seen;
  for (StringRef Previous; !Text.empty();) {
    StringRef Gap = Text.take_front(Text.find_first_not_of(Breaks));
    Text = Text.drop_front(Gap.size());
    bool IsQuoted = Gap.ends_with("\"") && StringRef(Gap).count('"') == 1;
    StringRef Token =
        Text.take_front(Text.find_first_of(IsQuoted ? "\"\n" : Breaks));
    Text = Text.drop_front(Token.size());
    Staged += Gap;
    if (Token.empty())
      continue;

    bool IsSearched = std::exchange(Previous, Token) == "SEARCH_DIR";
    std::string Name = Token.starts_with("/") && IsInSysroot && !IsSearched
                           ? Sysroot + Token.str()
                           : expandSysroot(Token);
    bool IsAbsolute = StringRef(Name).starts_with("/");
    bool IsMoved = IsAbsolute && (IsSearched || sys::fs::is_regular_file(Name));
    Staged += IsMoved ? onStage(Name) : Token.str();
    if (IsSearched)
      SearchPath.push_back(Name);
    else if ((IsMoved || !IsAbsolute) && Seen.insert(Token).second)
      if (Error E = IsMoved ? addFile(Name)
                    : Token.starts_with("-l")
                        ? addLibrary(Token.drop_front(2))
                        : addWhereverFound(Name, sys::path::parent_path(Path)))
        return E;
  }
  return Staged;
}

/// A binary loads such a library by the path that its linker was given.
static bool lacksSoname(StringRef Path) {
  file_magic Kind;
  if (identify_magic(Path, Kind) || Kind != file_magic::elf_shared_object)
    return false;
  std::string Contents = expectedToOptional(readFile(Path)).value_or("");
  auto Stub = expectedToOptional(ifs::readELFFile({Contents, Path}));
  return Stub && !(*Stub)->SoName;
}

/// Adds what \p A names, and changes it to name the same on the stage.
Error InputFinder::follow(LinkerArgument &A) {
  if (A.is({"Bstatic", "dn", "non_shared", "static"}))
    Static.back() = true;
  else if (A.is({"Bdynamic", "call_shared", "dy"}))
    Static.back() = false;
  else if (A.is({"push-state"}))
    Static.push_back(bool(Static.back()));
  else if (A.is({"pop-state"}) && Static.size() > 1)
    Static.pop_back();
  else if (A.is({"b", "format"}))
    ReadsRawData = A.Value == "binary";
  else if (A.is({"l", "library"}))
    return addLibrary(A.Value);

  if (A.is({"rpath-link"})) {
    A.Value = realPath(A.Value);
    return Error::success();
  }
  std::string Path = expandSysroot(A.Value), Real = realPath(Path);
  bool IsFile = !A.isWritten() && sys::fs::is_regular_file(Real);
  // -R takes a file's symbols, or else is -rpath.
  if (Path.empty() || (A.isVerbatim() && !(A.is({"R"}) && IsFile)))
    return Error::success();

  addDirectories(sys::fs::is_directory(Real) ? Path + "/." : Path);
  // The symbols of raw data are named after its path.
  if (Path.front() == '/' && !(IsFile && (ReadsRawData || lacksSoname(Real))))
    A.Value = onStage(Path);
  if (IsFile)
    return addFile(Path);
  return A.is({"script", "T"}) ? addWhereverFound(Path) : Error::success();
}

Expected<Link> InputFinder::run(ArrayRef<std::string> Job) {
  Expected<Command> Words =
      expandResponseFiles(Job.drop_front(), Result.Directory);
  if (!Words)
    return Words.takeError();
  std::vector<LinkerArgument> Arguments = parseLinkerLine(*Words);
  // These apply to the whole line, wherever they are.
  for (const LinkerArgument &A : Arguments)
    if (A.is({"sysroot"}))
      Sysroot = StringRef(realPath(A.Value)).rtrim('/');
  for (const LinkerArgument &A : Arguments)
    if (A.is({"L", "library-path"}))
      SearchPath.push_back(expandSysroot(A.Value));

  Result.Line = {Job.front()};
  Result.Inputs[Result.Directory];
  for (LinkerArgument &A : Arguments) {
    if (A.is({"o", "output"}))
      Result.Output = A.Value;
    if (A.is({"Map"}) && A.Value != "-")
      Result.UsersMap = realPath(A.Value);
    // Each build asks for a map of its own.
    if (A.is({"M", "Map", "o", "output", "print-map"}))
      continue;
    if (Error E = follow(A))
      return E;
    if (A.IsSeparate)
      Result.Line.push_back(std::exchange(A.Prefix, ""));
    Result.Line.push_back(A.Prefix + A.Value);
  }
  Result.Output = realPath(Result.Output);
  return std::move(Result);
}

Expected<Link> poset::keepLink(ArrayRef<std::string> Job, StringRef Directory,
                               StringRef Copies) {
  return InputFinder(Directory, Copies).run(Job);
}
