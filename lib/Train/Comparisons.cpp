//===- Comparisons.cpp - What the verdict sets side by side ---------------===//

#include "Poset/Build/Binary.h"
#include "Poset/Build/Linker.h"
#include "Steps.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

Expected<Footprint> poset::measureFootprint(const Program &P,
                                            const BuildResult &Shipped,
                                            const BuildResult &InProcess) {
  Footprint Found;
  if (Error E = readSections(Shipped.binary()).moveInto(Found.Sections))
    return E;
  // Under LTO, inspecting a build has linked it again, in process.
  std::string Relinked = binaryPath(relinkedDirectory(InProcess.Directory));
  if (InProcess.Built.StackBytes)
    if (Error E = measureStack(sys::fs::exists(Relinked) ? Relinked
                                                         : InProcess.binary(),
                               P.triple())
                      .moveInto(Found.Stack))
      return E;
  return Found;
}

Expected<std::optional<MemoryUse>>
poset::measureMemory(const Model &M, const BuildResult *Tuned,
                     const TrainOptions &Options, Toolchain &Tools,
                     const Baseline &Base) {
  const TunableProgram &Code = Tools.program();
  if (!Code.Captured.isLinked())
    return std::nullopt;
  MemoryUse Memory{Code.Regions, {}, {}, Options.Keep.MaxStack};
  if (Error E = measureFootprint(Code.Captured, Base.External, Base.Reference)
                    .moveInto(Memory.Baseline))
    return E;
  Memory.Tuned = Memory.Baseline;
  if (!Tuned)
    return Memory;

  BuildResult WithFrames = *Tuned;
  if (Memory.Baseline.Stack && !WithFrames.Built.StackBytes)
    if (Error E = Tools.searchBuilder()
                      .buildOne(planOf(M, Code), /*Seconds=*/0)
                      .moveInto(WithFrames))
      return E;
  if (Error E = measureFootprint(Code.Captured, *Tuned, WithFrames)
                    .moveInto(Memory.Tuned))
    return E;
  return Memory;
}

Expected<std::vector<Rival>>
poset::compareWithRivals(const BuildResult &Ours, const TrainOptions &Options,
                         Toolchain &Tools, const Baseline &Base, Budget &Time) {
  std::vector<Rival> Rivals;
  Random Rng(Options.Seed);
  for (const auto &[Label, Path] : Options.Rivals) {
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
