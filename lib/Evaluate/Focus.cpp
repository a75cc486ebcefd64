//===- Focus.cpp - Find what is worth recompiling -------------------------===//

#include "Poset/Evaluate/Focus.h"

using namespace llvm;
using namespace poset;

Expected<std::vector<Hit>> poset::takeSamples(Workers &Pool,
                                              ArrayRef<Workload> Workloads,
                                              StringRef Binary,
                                              const Limits &L) {
  constexpr size_t EnoughSamples = 400;
  constexpr double EnoughSeconds = 2.5;
  std::vector<Hit> Samples;
  for (double Began = steadySeconds(); Pool.canSample() &&
                                       countSamples(Samples) < EnoughSamples &&
                                       steadySeconds() - Began < EnoughSeconds;)
    for (Workload W : Workloads) {
      W.Sampled = true;
      Expected<Observation> Seen = Pool.site().run(W, Binary, L);
      if (!Seen)
        return Seen.takeError();
      if (Seen->SamplingRefused)
        Pool.giveUpSampling(Seen->Detail);
      if (Seen->How != Fault::None)
        return std::vector<Hit>();
      append_range(Samples, Seen->Samples);
    }
  return Samples;
}

Expected<Checkpoint> poset::makeCheckpoint(Workers &Pool, const Harness &Runs,
                                           const Program &P, const Plan &Base,
                                           const Limits &BuildLimits) {
  Checkpoint Saved;
  if (!Pool.canSample())
    return Saved;
  if (Error E = Pool.makeDirectory().moveInto(Saved.Directory))
    return E;
  Expected<BuildResult> Built =
      Pool.checkpoint(Base, Saved.Directory, BuildLimits);
  if (!Built)
    return Built.takeError();
  if (Built->How != Fault::None)
    return Saved;

  std::string Binary = binaryPath(Saved.Directory);
  Expected<RunResult> Seen = Runs.run(Binary);
  if (!Seen)
    return Seen.takeError();
  if (Seen->How != Fault::None)
    return Saved;
  std::vector<Hit> Samples;
  if (Error E =
          takeSamples(Pool, Runs.workloads(), Binary, Runs.baselineLimits())
              .moveInto(Samples))
    return E;
  if (Error E =
          findHotFunctions(P, Saved.Directory, Samples).moveInto(Saved.Hot))
    return E;
  return Saved;
}
