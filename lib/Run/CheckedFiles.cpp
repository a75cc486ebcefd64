//===- CheckedFiles.cpp - Keep stale output out of a run ------------------===//

#include "CheckedFiles.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"
#include <fcntl.h>
#include <map>
#include <sys/file.h>

using namespace llvm;
using namespace poset;
namespace fs = sys::fs;

static std::string savedName(const std::string &Path) {
  return Path + ".poset-saved";
}

/// A run that was cut off leaves its saved file behind. Nothing tells whether
/// \p Path is that run's output or the user's later work, so both are kept.
static Error keepStaleCopy(const std::string &Path) {
  auto IsThere = [](const std::string &Name) {
    return fs::exists(Name) || fs::is_symlink_file(Name);
  };
  if (!IsThere(Path) || !IsThere(savedName(Path)))
    return Error::success();
  Expected<std::string> Older = createUnusedFile(savedName(Path));
  if (!Older)
    return Older.takeError();
  if (std::error_code EC = fs::rename(savedName(Path), *Older))
    return createFileError(savedName(Path), EC);
  WithColor::warning() << "a training that was cut off had saved an earlier '"
                       << Path << "'; that one is now '" << *Older << "'\n";
  return Error::success();
}

Error CheckedFiles::claim(ArrayRef<std::string> Paths) {
  // Locking each directory once, in a fixed order, cannot deadlock.
  std::map<fs::UniqueID, std::string> Directories;
  for (StringRef Path : Paths) {
    StringRef Parent = sys::path::parent_path(Path);
    std::string Directory = Parent.empty() ? "." : Parent.str();
    if (fs::UniqueID ID{}; !fs::getUniqueID(Directory, ID))
      Directories[ID] = Directory;
  }
  for (const auto &[ID, Directory] : Directories) {
    Locks.emplace_back(open(Directory.c_str(), O_RDONLY | O_CLOEXEC));
    flock(Locks.back().get(), LOCK_EX);
  }

  for (const std::string &Path : Paths) {
    if (any_of(Claimed,
               [&](const std::string &Other) { return Other == Path; }))
      continue;
    if (fs::exists(Path) && !fs::is_regular_file(Path))
      return createFileError(Path, createStringError("not a regular file"));
    if (Error E = keepStaleCopy(Path))
      return E;
    std::error_code EC = fs::rename(Path, savedName(Path));
    if (EC && EC != std::errc::no_such_file_or_directory)
      return createFileError(Path, EC);
    Claimed.push_back(Path);
  }
  return Error::success();
}

CheckedFiles::~CheckedFiles() {
  for (const std::string &Path : Claimed)
    unlink(Path.c_str());
  for (const std::string &Path : Claimed)
    rename(savedName(Path).c_str(), Path.c_str());
}

Expected<std::vector<std::string>> CheckedFiles::digests() const {
  std::vector<std::string> Digests;
  for (const std::string &Path : Claimed) {
    Digests.emplace_back();
    if (!fs::is_regular_file(Path))
      continue;
    ErrorOr<MD5::MD5Result> Hash = fs::md5_contents(Path);
    if (!Hash)
      return createFileError(Path, Hash.getError());
    Digests.back() = Hash->digest().str();
  }
  return Digests;
}
