//===- Comparisons.cpp - What the verdict sets side by side ---------------===//

#include "Poset/Build/Binary.h"
#include "Poset/Build/Linker.h"
#include "Steps.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

Expected<Footprint> poset::measureFootprint(const BuildResult &Shipped,
                                            Toolchain &Tools,
                                            const Constraints &Keep) {
  Footprint Found{{}, std::nullopt, Shipped.Built.Overflowed};
  if (Error E = readSections(Shipped.binary()).moveInto(Found.Sections))
    return E;
  Expected<Images> Described = Tools.external().describe(Shipped);
  if (!Described)
    return Described.takeError();
  if (!Described->empty() &&
      (Described->front().IsBareMetal || Keep.MaxStack || Keep.MaxFrame))
    Found.Stack = measureStack(Described->front());
  if (!Described->empty())
    Found.Libraries = findLibraryMembers(Described->front());
  return Found;
}

Expected<std::optional<MemoryUse>>
poset::measureMemory(const BuildResult *Tuned, const Constraints &Keep,
                     Toolchain &Tools, const Baseline &Base) {
  const TunableProgram &Code = Tools.program();
  if (!Code.Captured.isLinked())
    return std::nullopt;
  MemoryUse Memory{Code.Regions, {}, {}, Keep.MaxStack};
  if (Error E = measureFootprint(Base.External, Tools, Keep)
                    .moveInto(Memory.Baseline))
    return E;
  Memory.Tuned = Memory.Baseline;
  if (Tuned)
    if (Error E = measureFootprint(*Tuned, Tools, Keep).moveInto(Memory.Tuned))
      return E;
  return Memory;
}

Expected<std::vector<Rival>>
poset::compareWithRivals(const BuildResult &Ours, const TrainOptions &Options,
                         Toolchain &Tools, const Baseline &Base, Budget &Time) {
  std::vector<Rival> Rivals;
  Random Rng(Options.Seed);
  for (const auto &[Label, Path] : Options.Results.Rivals) {
    Rival &Theirs = Rivals.emplace_back(Rival{Label});
    if (Error E = imageBytes(Path).moveInto(Theirs.Bytes))
      return E;
    if (isStatic(Options.Measuring.Goal))
      continue;
    Expected<std::string> Copy = Tools.importBinary(Path);
    if (!Copy)
      return Copy.takeError();
    auto Results =
        Base.Runs->race(Ours.binary(), binaryPath(*Copy),
                        {Time.repetitionsWithin(std::min(Time.secondsToRace(),
                                                         Time.secondsLeft()))},
                        Rng);
    if (!Results)
      return Results.takeError();
    const RaceResult &R = Results->front();
    Theirs.Trouble = R.Detail;
    if (R.Status != Fault::None)
      continue;
    Estimate Ratio = Options.Measuring.displayed(
        R.Samples.ratio(VerdictConfidence).inverse());
    Theirs.Ratio = Ratio.Value;
    Theirs.Low = Ratio.Low;
    Theirs.High = Ratio.High;
  }
  return Rivals;
}
