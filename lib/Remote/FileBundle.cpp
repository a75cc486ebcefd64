//===- FileBundle.cpp - Files for another machine -------------------------===//

#include "Poset/Remote/FileBundle.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;
namespace fs = sys::fs;

/// The other machine has its own, which may be for another processor.
static bool isSystemProgram(StringRef Path) {
  static constexpr StringLiteral Homes[] = {"/bin/", "/opt/", "/sbin/",
                                            "/usr/"};
  return fs::can_execute(Path) &&
         any_of(Homes, [&](StringRef H) { return Path.starts_with(H); });
}

Expected<FileBundle> FileBundle::pack(ArrayRef<Workload> Workloads,
                                      ArrayRef<std::string> Paths) {
  FileBundle S;
  S.Home = absolutePath(".");
  S.Files[S.Home + "/"];
  std::vector<std::string> Wanted = Paths.vec();
  for (const Workload &W : Workloads) {
    if (fs::is_regular_file(W.Input))
      Wanted.push_back(W.Input);
    for (const std::string &Output : W.CheckFiles) {
      S.Files[sys::path::parent_path(absolutePath(Output)).str() + "/"];
      S.AbsolutePaths.push_back(Output);
    }
  }
  uint64_t Total = 0;
  for (const std::string &Path : Wanted) {
    if (std::error_code EC = fs::access(Path, fs::AccessMode::Exist))
      return createFileError(Path, EC);
    if (isSystemProgram(Path))
      continue;
    S.AbsolutePaths.push_back(Path);
    if (fs::is_directory(Path))
      S.Files[absolutePath(Path) + "/"];
    for (const std::string &File : listFiles(Path)) {
      if (!json::isUTF8(File))
        return createStringError("cannot send '" + json::fixUTF8(File) +
                                 "': its name is not valid UTF-8");
      if (uint64_t Size = 0; S.Files.emplace(absolutePath(File), File).second &&
                             !fs::file_size(File, Size))
        Total += Size;
      if (Total > MaxMebibytes << 20)
        return createStringError("with '" + Path +
                                 "', the workloads' files are over " +
                                 Twine(MaxMebibytes) +
                                 " MiB; put it on the other machine, and name "
                                 "it through a variable");
    }
  }
  erase_if(S.AbsolutePaths,
           [](StringRef Path) { return !Path.starts_with("/"); });
  return S;
}

std::string FileBundle::relocate(StringRef Script, StringRef Root) const {
  auto IsInName = [](char C) {
    return isAlnum(C) || StringRef("/._-}").contains(C);
  };
  std::string Moved;
  for (size_t I = 0; I != Script.size(); ++I) {
    auto StartsHere = [&](StringRef Path) {
      StringRef Rest = Script.substr(I);
      return Rest.consume_front(Path.rtrim('/')) &&
             (Rest.empty() || Rest.front() == '/' || !IsInName(Rest.front()));
    };
    if ((I == 0 || !IsInName(Script[I - 1])) &&
        any_of(AbsolutePaths, StartsHere))
      Moved += Root;
    Moved += Script[I];
  }
  return Moved;
}

Workload FileBundle::relocate(Workload W, StringRef Root) const {
  for (std::string *Script : W.scripts())
    *Script = relocate(*Script, Root);
  W.Input = relocate(W.Input, Root);
  for (std::string &Path : W.CheckFiles)
    Path = relocate(Path, Root);
  return W;
}
