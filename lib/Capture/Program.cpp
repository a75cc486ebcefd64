//===- Program.cpp - The user's program, captured -------------------------===//

#include "Poset/Capture/Program.h"
#include "CommandLine.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

bool Unit::hasFlag(StringRef Prefix) const {
  return any_of(Frontend, [&](StringRef F) { return F.starts_with(Prefix); });
}

Command Unit::profiles() const {
  Command Paths;
  for (StringRef Word : Frontend)
    if (auto [Flag, Path] = Word.split('='); namesProfile(Flag))
      Paths.push_back(absolutePath(Path, Directory));
  return Paths;
}

bool Program::hasFlag(StringRef Prefix) const {
  return any_of(Units, [&](const Unit &U) { return U.hasFlag(Prefix); });
}

bool Program::isSharedLibrary() const {
  return isLinked() && any_of(Links.front().Line, [](StringRef Word) {
           return is_contained({"-shared", "--shared", "-Bshareable"}, Word);
         });
}

StringRef Program::triple() const {
  return *std::next(find(Units.front().Frontend, "-triple"));
}

std::string poset::pluginPath() {
  std::string Self = sys::fs::getMainExecutable(nullptr, nullptr);
  return (sys::path::parent_path(sys::path::parent_path(Self)) +
          "/lib/LLVMPoset.so")
      .str();
}

bool Program::isBareMetal() const {
  Triple Target(Triple::normalize(triple()));
  return Target.isOSBinFormatELF() && Target.getOS() == Triple::UnknownOS;
}
