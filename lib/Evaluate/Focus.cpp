//===- Focus.cpp - Find what is worth recompiling -------------------------===//

#include "Poset/Evaluate/Focus.h"
#include "Poset/Support/Files.h"

using namespace llvm;
using namespace poset;

Expected<std::string> poset::buildSampler(Workers &Pool, const Program &P,
                                          StringRef Directory,
                                          StringRef Clang) {
  std::string Source = (Directory + "/sampler.c").str(),
              Object = (Directory + "/sampler.o").str();
  if (Error E = writeScratchFile(Source, samplerSource(P)))
    return E;
  Execution Compiled;
  Pool.execute({Clang.str(), "-O1", "-fPIC", "-w", "-c", Source, "-o", Object},
               Compiled);
  if (Error E = Pool.wait())
    return E;
  return Compiled.How == Fault::None ? Object : "";
}

Expected<std::vector<uint64_t>> poset::takeSamples(Workers &Pool,
                                                   ArrayRef<Workload> Workloads,
                                                   StringRef Binary,
                                                   const Limits &L) {
  constexpr size_t EnoughSamples = 400;
  constexpr double EnoughSeconds = 2.5;
  std::vector<uint64_t> Samples;
  for (double Began = steadySeconds(); Samples.size() < EnoughSamples &&
                                       steadySeconds() - Began < EnoughSeconds;)
    for (Workload W : Workloads) {
      W.Sampled = true;
      Expected<Observation> Seen = Pool.site().run(W, Binary, L);
      if (!Seen)
        return Seen.takeError();
      if (Seen->How != Fault::None)
        return std::vector<uint64_t>();
      append_range(Samples, Seen->Samples);
    }
  return Samples;
}

Expected<Checkpoint> poset::makeCheckpoint(Workers &Pool, const Harness &Runs,
                                           const Program &P, const Plan &Base,
                                           StringRef Clang,
                                           const Limits &BuildLimits) {
  Checkpoint Saved;
  if (Error E = Pool.makeDirectory().moveInto(Saved.Directory))
    return E;
  std::string Sampler;
  if (Error E = buildSampler(Pool, P, Saved.Directory, Clang).moveInto(Sampler))
    return E;
  if (Sampler.empty())
    return Saved;
  Expected<BuildResult> Built =
      Pool.checkpoint(Base, Saved.Directory, Sampler, BuildLimits);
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
  std::vector<uint64_t> Samples;
  if (Error E =
          takeSamples(Pool, Runs.workloads(), Binary, Runs.baselineLimits())
              .moveInto(Samples))
    return E;
  if (Error E =
          findHotFunctions(P, Saved.Directory, Samples).moveInto(Saved.Hot))
    return E;
  return Saved;
}
