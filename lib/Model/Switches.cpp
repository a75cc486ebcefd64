//===- Switches.cpp - The build switches of a model -----------------------===//

#include "Poset/Model/Switches.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

ArrayRef<BuildSwitch> poset::buildSwitches() {
  constexpr uint8_t Size = BuildSwitch::ForSize, Speed = BuildSwitch::ForSpeed;
  static constexpr BuildSwitch All[] = {
      {"gc-sections", "-ffunction-sections -fdata-sections -Wl,--gc-sections",
       Size, "-gc-sections"},
      {"omit-frame-pointer", "-fomit-frame-pointer", Size,
       "-mframe-pointer=none"},
      {"save-restore", "-msave-restore", Size, "+save-restore"},
      {ProfileSwitch, "-fprofile-use=", Speed,
       "-fprofile-instrument-use-path="},
      {"safe-icf", "-ffunction-sections -fuse-ld=lld -Wl,--icf=safe", Size,
       "--icf="},
      {"Oz", "-Oz", Size, "-Oz", "level"},
      {"Os", "-Os", Size, "-Os", "level"},
      {"O3", "-O3", Speed, "-O3", "level"},
      {"O2", "-O2", Speed, "-O2", "level", /*SeldomPays=*/true},
      // These come last, since they make every later build slow.
      {"lto", "-flto -fuse-ld=lld", Size | Speed, "-flto=", "lto"},
      {"thin-lto", "-flto=thin -fuse-ld=lld", Speed, "-flto=", "lto",
       /*SeldomPays=*/true}};
  return All;
}

const BuildSwitch *poset::findSwitch(StringRef Name) {
  const auto *It = find_if(
      buildSwitches(), [&](const BuildSwitch &S) { return S.Name == Name; });
  return It == buildSwitches().end() ? nullptr : It;
}

Command poset::switchFlags(ArrayRef<std::string> Names, StringRef Profile) {
  Command Flags;
  for (StringRef Name : Names)
    for (StringRef Flag : split(findSwitch(Name)->Flags, ' '))
      if (!is_contained(Flags, Flag))
        Flags.push_back((Flag + (Name == ProfileSwitch ? Profile : "")).str());
  return Flags;
}
