//===- FirstVersions.cpp - As on an old processor -------------------------===//

#include "Poset/Evaluate/FirstVersions.h"
#include "Poset/Model/Versions.h"

using namespace llvm;
using namespace poset;

Expected<std::string> poset::withFirstVersions(const BuildResult &Built,
                                               BuildClient &Client) {
  auto Marked = [](VersionChoice Choice) {
    return VersionMarker.str() + static_cast<char>(Choice);
  };
  Command Paths = listDirectory(libraryDirectory(Built.Directory)), Patched;
  Paths.push_back(Built.binary());
  bool HasVersions = false;
  for (StringRef Path : Paths) {
    Expected<std::string> Contents = readFile(Path);
    if (!Contents)
      return Contents;
    Patched.push_back(replaceAll(*Contents, Marked(VersionChoice::NotYetMade),
                                 Marked(VersionChoice::First)));
    HasVersions |= Patched.back() != *Contents;
  }
  if (!HasVersions)
    return "";

  Expected<std::string> Directory = Client.makeDirectory();
  if (!Directory)
    return Directory;
  for (auto [Path, Contents] : zip(Paths, Patched)) {
    std::string Copy = *Directory + Path.substr(Built.Directory.size());
    if (Error E = makeParent(Copy))
      return E;
    if (Error E = writeScratchFile(Copy, Contents, /*Executable=*/true))
      return E;
  }
  return binaryPath(*Directory);
}
