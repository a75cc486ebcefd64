//===- Focus.cpp - Find what is worth recompiling -------------------------===//

#include "Poset/Evaluate/Focus.h"
#include "Poset/Support/Files.h"

using namespace llvm;
using namespace poset;

Expected<Checkpoint> poset::makeCheckpoint(Workers &Pool, const Harness &Runs,
                                           const Program &P, const Plan &Base,
                                           StringRef Clang,
                                           const Limits &BuildLimits) {
  Checkpoint Saved;
  if (Error E = Pool.makeDirectory().moveInto(Saved.Directory))
    return E;
  std::string Source = Saved.Directory + "/sampler.c",
              Sampler = Saved.Directory + "/sampler.o",
              SamplesPath = Saved.Directory + "/samples";
  if (Error E = joinErrors(writeScratchFile(Source, samplerSource(SamplesPath)),
                           writeScratchFile(SamplesPath, "")))
    return E;
  Execution Compiled;
  Pool.execute({Clang.str(), "-O1", "-fPIC", "-w", "-c", Source, "-o", Sampler},
               Compiled);
  if (Error E = Pool.wait())
    return E;
  if (Compiled.How != Fault::None)
    return Saved;
  Expected<BuildResult> Built =
      Pool.checkpoint(Base, Saved.Directory, Sampler, BuildLimits);
  if (!Built)
    return Built.takeError();
  if (Built->How != Fault::None)
    return Saved;

  constexpr size_t EnoughSamples = 400;
  constexpr double EnoughSeconds = 2.5;
  std::string Binary = binaryPath(Saved.Directory), Samples;
  for (double Began = steadySeconds();
       Samples.size() < EnoughSamples * BytesPerSample &&
       steadySeconds() - Began < EnoughSeconds;) {
    Expected<RunResult> Seen = Runs.run(Binary);
    if (!Seen)
      return Seen.takeError();
    if (Seen->How != Fault::None)
      return Saved;
    if (Error E = readFile(SamplesPath).moveInto(Samples))
      return E;
  }
  if (Error E =
          findHotFunctions(P, Saved.Directory, Samples).moveInto(Saved.Hot))
    return E;
  return Saved;
}
