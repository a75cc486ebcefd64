//===- Files.cpp - Whole files, read and written --------------------------===//

#include "Poset/Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <climits>
#include <unistd.h>

using namespace llvm;
using namespace poset;
namespace fs = sys::fs;

Expected<std::string> poset::readFile(StringRef Path) {
  auto Buffer = MemoryBuffer::getFileAsStream(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

Expected<std::string> poset::readFile(StringRef Path, size_t MaxMebibytes) {
  Expected<fs::file_t> File = fs::openNativeFileForRead(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  auto Close = make_scope_exit([&] { close(*File); });
  // A pipe does not say how long it is.
  std::string Text;
  std::vector<char> Piece(1 << 16);
  while (Text.size() <= MaxMebibytes << 20) {
    Expected<size_t> Size = fs::readNativeFile(*File, Piece);
    if (!Size)
      return createFileError(Path, Size.takeError());
    if (*Size == 0)
      return Text;
    Text.append(Piece.data(), *Size);
  }
  return createStringError("'" + Path + "': too large: the limit is " +
                           Twine(MaxMebibytes) + " MiB");
}

static unsigned modeFor(bool Executable) {
  return Executable ? fs::all_all : fs::all_read | fs::all_write;
}

static std::error_code writeAll(int FD, StringRef Contents, bool Close) {
  raw_fd_ostream OS(FD, Close, /*unbuffered=*/true);
  OS << Contents;
  std::error_code EC = OS.error();
  OS.clear_error();
  return EC;
}

Error poset::writeScratchFile(StringRef Path, StringRef Contents,
                              bool Executable, bool Append) {
  int FD = -1;
  std::error_code EC = fs::openFileForWrite(
      Path, FD, fs::CD_CreateAlways, Append ? fs::OF_Append : fs::OF_None,
      modeFor(Executable));
  if (!EC)
    EC = writeAll(FD, Contents, /*Close=*/true);
  return EC ? createFileError(Path, EC) : Error::success();
}

/// The descriptor of this process that \p Path names, as /dev/fd/1 does.
static std::optional<int> descriptorAt(StringRef Path) {
  if (int FD = 0; to_integer(sys::path::filename(Path), FD, 10) &&
                  fs::equivalent(sys::path::parent_path(Path), "/proc/self/fd"))
    return FD;
  return std::nullopt;
}

std::string poset::followLinks(StringRef Path) {
  constexpr unsigned MaxLinks = 40;
  std::string Name = Path.str(), Target(PATH_MAX, '\0');
  for (unsigned I = 0; I != MaxLinks && !descriptorAt(Name); ++I) {
    ssize_t Length = readlink(Name.c_str(), Target.data(), Target.size());
    if (Length <= 0)
      break;
    Name.resize(Target.front() == '/' ? 0 : Name.rfind('/') + 1);
    Name.append(Target, 0, Length);
  }
  return Name;
}

Error poset::replaceFile(StringRef Path, StringRef Contents, bool Executable) {
  std::string Target = followLinks(Path);
  if (std::optional<int> Open = descriptorAt(Target)) {
    std::error_code EC = writeAll(*Open, Contents, /*Close=*/false);
    return EC ? createFileError(Path, EC) : Error::success();
  }
  // A device, a pipe or a loop of links is never renamed over.
  if (bool IsOther = false;
      (!fs::is_other(Path, IsOther) && IsOther) || fs::is_symlink_file(Target))
    return writeScratchFile(Path, Contents);

  SmallString<256> Temporary;
  int FD = -1;
  std::error_code EC = fs::createUniqueFile(
      Target + ".tmp%%%%%%", FD, Temporary, fs::OF_None, modeFor(Executable));
  if (EC)
    return createFileError(Path, EC);
  EC = writeAll(FD, Contents, /*Close=*/false);
  if (!EC && fsync(FD))
    EC = errnoAsErrorCode();
  close(FD);
  if (!EC)
    EC = fs::rename(Temporary, Target);
  if (!EC)
    return Error::success();
  unlink(Temporary.c_str());
  return createFileError(Path, EC);
}

Expected<std::string> poset::createUnusedFile(StringRef Stem,
                                              ArrayRef<std::string> Taken) {
  for (unsigned Number = 1;; ++Number) {
    std::string Path = Stem.str() + (Number == 1 ? "" : "." + utostr(Number));
    if (is_contained(
            map_range(Taken,
                      [](StringRef Other) { return absolutePath(Other); }),
            absolutePath(Path)))
      continue;
    int FD = -1;
    std::error_code EC = fs::openFileForWrite(Path, FD, fs::CD_CreateNew);
    if (EC == std::errc::file_exists)
      continue;
    if (EC)
      return createFileError(Path, EC);
    close(FD);
    return Path;
  }
}

std::string poset::absolutePath(StringRef Path, StringRef Directory) {
  SmallString<256> Result(sys::path::is_absolute(Path) ? "" : Directory);
  sys::path::append(Result, Path);
  // If the current directory is gone, whatever uses the path will say so.
  consumeError(errorCodeToError(fs::make_absolute(Result)));
  sys::path::remove_dots(Result, /*remove_dot_dot=*/true);
  return std::string(Result);
}

Expected<std::string> poset::makeScratchDirectory() {
  SmallString<128> Home, Directory;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Home);
  if (std::error_code EC = fs::createUniqueDirectory(
          absolutePath("llvm-poset", Home), Directory))
    return createStringError("cannot make a scratch directory in '" + Home +
                             "': " + EC.message());
  return std::string(Directory);
}

void poset::discardDirectory(StringRef Directory) {
  if (!Directory.empty())
    consumeError(errorCodeToError(fs::remove_directories(Directory)));
}

Error poset::makeParent(StringRef Path) {
  std::error_code EC = fs::create_directories(Path.take_front(Path.rfind('/')));
  return EC ? createFileError(Path, EC) : Error::success();
}

std::vector<std::string> poset::listDirectory(StringRef Directory) {
  std::vector<std::string> Paths;
  std::error_code EC;
  for (fs::directory_iterator It(Directory, EC), End; !EC && It != End;
       It.increment(EC))
    Paths.push_back(It->path());
  sort(Paths);
  return Paths;
}

std::vector<std::string> poset::listFiles(StringRef Path) {
  if (fs::is_regular_file(Path))
    return {Path.str()};
  std::vector<std::string> Paths;
  std::error_code EC;
  for (fs::recursive_directory_iterator It(Path, EC, /*follow_symlinks=*/false),
       End;
       !EC && It != End; It.increment(EC))
    if (fs::is_regular_file(It->path()))
      Paths.push_back(It->path());
  sort(Paths);
  return Paths;
}

Error poset::copyFile(StringRef From, StringRef To) {
  if (Error E = makeParent(To))
    return E;
  if (std::error_code EC = fs::copy_file(From, To))
    return createStringError("cannot copy '" + From + "' to '" + To +
                             "': " + EC.message());
  return Error::success();
}

std::string poset::replaceAll(StringRef Text, StringRef Old, StringRef New) {
  SmallVector<StringRef> Pieces;
  Text.split(Pieces, Old);
  return join(Pieces, New);
}

std::string poset::digest(StringRef Bytes) {
  return toHex(BLAKE3::hash<16>(arrayRefFromStringRef(Bytes)),
               /*LowerCase=*/true);
}

std::string poset::shellQuote(StringRef Word) {
  auto IsPlain = [](char C) {
    return isAlnum(C) || StringRef("%+,-./:=@_").contains(C) || !isASCII(C);
  };
  if (!Word.empty() && all_of(Word, IsPlain))
    return Word.str();
  return "'" + replaceAll(Word, "'", "'\\''") + "'";
}

std::string poset::shellLine(ArrayRef<std::string> Words) {
  return join(map_range(Words, shellQuote), " ");
}

Error poset::systemError(const Twine &What) {
  std::error_code EC = errnoAsErrorCode();
  return createStringError(EC, What + ": " + EC.message());
}
