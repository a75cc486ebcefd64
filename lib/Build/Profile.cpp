//===- Profile.cpp - Find hot functions by sampling -----------------------===//

#include "Poset/Build/Profile.h"
#include "Poset/Build/LinkMap.h"
#include "Poset/Build/Linker.h"
#include "Poset/Trial/SampledBinary.h"
#include "Poset/Trial/Trial.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

uint64_t poset::countSamples(ArrayRef<Hit> Samples) {
  uint64_t Total = 0;
  for (const Hit &H : Samples)
    Total += H.Count;
  return Total;
}

Expected<HotFunctions> poset::findHotFunctions(StringRef Directory,
                                               ArrayRef<Hit> Samples) {
  auto Counts = countByFunction(binaryPath(Directory), Samples);
  if (!Counts)
    return Counts.takeError();
  HotFunctions Hot;
  uint64_t Total = countSamples(Samples);
  if (Total < MinSamples)
    return Hot;
  std::multimap<uint64_t, StringRef, std::greater<>> Ranked;
  for (const auto &[Name, Seen] : *Counts)
    Ranked.emplace(Seen.Count, Name);
  constexpr double WantedShare = 0.97, MinShare = 0.005;
  for (auto [Count, Name] : Ranked) {
    double Share = double(Count) / double(Total);
    if (Share < MinShare || Hot.share() >= WantedShare)
      break;

    Hot.Symbols.push_back(Name.str());
    Hot.Shares.push_back(Share);
    Hot.Files.push_back(Counts->at(Name.str()).File);
  }
  return Hot;
}

Expected<StringMap<uint64_t>> poset::weighInputs(const Program &P,
                                                 StringRef Directory,
                                                 ArrayRef<Hit> Samples) {
  StringMap<uint64_t> Weights;
  for (auto [Index, L] : enumerate(P.Links)) {
    auto Placed = findPlacements(P, L, Directory, Directory);
    if (!Placed)
      return Placed.takeError();
    std::string Path = within(Directory, L.Output);
    auto Binary = SampledBinary::open(
        Path, Index ? sys::path::filename(Path) : "", Samples);
    if (!Binary)
      return Binary.takeError();
    for (const Placement &Part : *Placed)
      Weights[Part.Origin] += Samples.empty()
                                  ? Part.Size
                                  : Binary->samplesIn(Part.Address, Part.Size);
  }
  return Weights;
}
