//===- Switches.cpp - The build switches of a model -----------------------===//

#include "Poset/Model/Switches.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

ArrayRef<BuildSwitch> poset::buildSwitches() {
  constexpr uint8_t Size = BuildSwitch::ForSize, Speed = BuildSwitch::ForSpeed;
  constexpr StringLiteral Unoptimized = "-O0 -O1 -Og";
  static constexpr BuildSwitch All[] = {
      {CompilerSwitch, "", Size | Speed, "", ""},
      {"gc-sections", "-ffunction-sections -fdata-sections -Wl,--gc-sections",
       Size, "-gc-sections",
       "-fno-function-sections -fno-data-sections --no-gc-sections"},
      {"omit-frame-pointer", "-fomit-frame-pointer", Size,
       "-mframe-pointer=none",
       "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"},
      {"save-restore", "-msave-restore", Size, "+save-restore",
       "-mno-save-restore"},
      {ProfileSwitch, "-fprofile-use=", Speed, "-fprofile-instrument-use-path=",
       "-fno-profile-use -fno-profile-instr-use"},
      {"safe-icf", "-ffunction-sections -fuse-ld=lld -Wl,--icf=safe", Size,
       "--icf=", "-fno-function-sections"},
      {"Oz", "-Oz", Size, "-Oz", Unoptimized, "level"},
      {"Os", "-Os", Size, "-Os", Unoptimized, "level"},
      {"O3", "-O3", Speed, "-O3", Unoptimized, "level"},
      {"O2", "-O2", Speed, "-O2", Unoptimized, "level", /*SeldomPays=*/true},
      // These come late, since they make every later build slow.
      {"lto", "-flto -fuse-ld=lld", Size | Speed, "-flto=", "-fno-lto", "lto"},
      {"thin-lto", "-flto=thin -fuse-ld=lld", Speed, "-flto=", "-fno-lto",
       "lto",
       /*SeldomPays=*/true},
      // GNU ld does this unasked, so it follows all that can bring in lld.
      {GlobalPointerSwitch, "-msmall-data-limit=8 -fuse-ld=lld -Wl,--relax-gp",
       Size, "--relax-gp",
       "--no-relax --no-relax-gp -mno-relax -msmall-data-limit=0"}};
  return All;
}

const BuildSwitch *poset::findSwitch(StringRef Name) {
  const auto *It = find_if(
      buildSwitches(), [&](const BuildSwitch &S) { return S.Name == Name; });
  return It == buildSwitches().end() ? nullptr : It;
}

Command poset::flagsAgainstSwitches(ArrayRef<std::string> Words) {
  Command Found;
  for (StringRef Word : Words)
    // The level that counts is the last, and is not always spelt out.
    if (!Word.empty() && !Word.starts_with("-O") &&
        any_of(buildSwitches(), [&](const BuildSwitch &S) {
          return is_contained(split(S.Against, ' '), Word);
        }))
      Found.push_back(Word.str());
  return Found;
}

StringRef SwitchSet::memberOf(StringRef Group) const {
  auto It = find_if(Names, [&](StringRef Name) {
    return !Group.empty() && findSwitch(Name)->Group == Group;
  });
  return It == Names.end() ? StringRef() : *It;
}

SwitchSet SwitchSet::with(StringRef Name) const {
  SwitchSet Result = without(memberOf(findSwitch(Name)->Group));
  Result.Names.push_back(Name.str());
  return Result;
}

SwitchSet SwitchSet::without(StringRef Name) const {
  SwitchSet Result = *this;
  erase(Result.Names, Name);
  return Result;
}

Command SwitchSet::flags() const {
  Command Flags = Instruments;
  for (StringRef Name : Names)
    for (StringRef Flag : split(findSwitch(Name)->Flags, ' '))
      if (Name == ProfileSwitch)
        Flags.push_back(
            (Collects ? StringRef("-fprofile-generate=") : Flag).str() +
            Profile);
      else if (!Flag.empty() && !is_contained(Flags, Flag))
        Flags.push_back(Flag.str());
  if (hasProfile() && IsPortable)
    Flags.insert(Flags.end(), {"-Xclang", "-mllvm", "-Xclang",
                               "-static-func-full-module-prefix=false"});
  return Flags;
}
