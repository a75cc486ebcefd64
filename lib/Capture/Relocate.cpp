//===- Relocate.cpp - Build a program on another machine ------------------===//

#include "Poset/Capture/Relocate.h"
#include "CommandLine.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

std::map<std::string, std::string> poset::relocate(Program &P, StringRef Root) {
  std::map<std::string, std::string> Files;
  auto Keep = [&](const std::string &Path) {
    if (sys::fs::is_regular_file(Path))
      Files[Path] = Path;
  };
  for (Unit &U : P.Units) {
    Keep(U.Bitcode);
    for (std::string &Word : U.Frontend)
      if (auto [Flag, Given] = StringRef(Word).split('='); namesProfile(Flag)) {
        std::string Profile = absolutePath(Given, U.Directory);
        Files[Root.str() + Profile] = Profile;
        Word = (Flag + "=" + Root + Profile).str();
      }
    U.Directory.insert(0, Root);
    Files[U.Directory + "/"];
  }
  for_each(concat<std::string>(P.OtherIR, P.OtherObjects), Keep);
  for (const Intermediate &Part : P.Intermediates) {
    Keep(Part.Path);
    for_each(Part.Members, Keep);
    for_each(make_second_range(Part.Partial.Inputs), Keep);
  }
  for (const Link &L : P.Links)
    for_each(make_second_range(L.Inputs), Keep);
  return Files;
}
