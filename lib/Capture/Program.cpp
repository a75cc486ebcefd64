//===- Program.cpp - The user's program, captured -------------------------===//

#include "Poset/Capture/Program.h"

using namespace llvm;

namespace poset {

std::string within(StringRef Directory, StringRef Word) {
  return Word.consume_front(InBuild) ? (Directory + Word).str() : Word.str();
}

bool Unit::hasFlag(StringRef Prefix) const {
  return any_of(Frontend, [&](StringRef F) { return F.starts_with(Prefix); });
}

Command Unit::profiles() const {
  Command Paths;
  for (StringRef Word : Frontend)
    if (auto [Flag, Path] = Word.split('=');
        is_contained({"-fprofile-instrument-use-path", "-fprofile-sample-use",
                      "-fprofile-remapping-file"},
                     Flag))
      Paths.push_back(absolutePath(Path, Directory));
  return Paths;
}

bool Program::hasFlag(StringRef Prefix) const {
  return any_of(Units, [&](const Unit &U) { return U.hasFlag(Prefix); });
}

bool Program::isSharedLibrary() const {
  return isLinked() && is_contained(Links.front().Line, "-shared");
}

StringRef Program::triple() const {
  return *std::next(find(Units.front().Frontend, "-triple"));
}

} // namespace poset
