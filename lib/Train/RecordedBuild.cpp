//===- RecordedBuild.cpp - One run of the user's build --------------------===//

#include "RecordedBuild.h"

using namespace llvm;
using namespace poset;

Error poset::keepRecordings(TrainOptions &Options, BuildClient &Keeper) {
  if (Options.Source.BuildScript.empty())
    return Error::success();
  // Its worker removes the directory even if this process is killed.
  if (Error E = Keeper.start(Options.Setup.Worker, 1, [](const Twine &) {}))
    return E;
  return Keeper.makeDirectory().moveInto(Options.Source.Recordings);
}

Expected<RecordedBuild> RecordedBuild::make(const SourceOptions &Source,
                                            const SetupOptions &Setup,
                                            BuildClient &Client,
                                            const Command &ModelFlags) {
  RecordedBuild Run{{Source.BuildScript, Source.BuiltBinary, Setup.Clang,
                     Setup.Worker, Source.Flags, switchFlags(Source.Switches)},
                    Source.Recordings};
  append_range(Run.Request.TwinFlags, ModelFlags);
  if (Run.Directory.empty())
    if (Error E = Client.makeDirectory().moveInto(Run.Directory))
      return E;
  Run.Directory += "/" + digest(shellLine(Run.Request.TwinFlags));

  std::string Outcome = Run.Directory + "/failure";
  if (errorToBool(readFile(Outcome).moveInto(Run.Failure))) {
    Expected<Command> Line = startRecording(Run.Request, Run.Directory);
    if (!Line)
      return Line.takeError();
    Run.Failure = toString(Client.runAll("the build", *Line).takeError());
    if (Error E = writeScratchFile(Outcome, Run.Failure))
      return E;
  }
  if (Source.Switches.changesCompiler())
    Run.Request.Left = Source.Switches.Left;
  return Run;
}

Expected<Mix> poset::chooseLeftFiles(const SwitchSet &Switches,
                                     const Command &ModelFlags,
                                     const MixOptions &How,
                                     const TrainOptions &Options,
                                     BuildClient &Client) {
  SourceOptions Source = Options.Source;
  Source.Switches = Switches;
  Expected<RecordedBuild> Run =
      RecordedBuild::make(Source, Options.Setup, Client, ModelFlags);
  if (!Run)
    return Run.takeError();
  return mixCompilers(Run->Request, Run->Directory, How,
                      [&](ArrayRef<Command> Lines) {
                        return Client.runAll("the linker", Lines);
                      });
}
