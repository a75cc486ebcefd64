//===- GccSession.cpp - Train with GCC in place of clang ------------------===//

#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Program/Gcc.h"
#include "Session.h"

using namespace llvm;
using namespace poset;

namespace {
class GccSession : public Session {
public:
  using Session::Session;

  Error buildBaseline(RealBuild &Unoptimized) override;
  const Vocabulary &vocabulary() const override { return Words; }
  Error startTunedBuild(RealBuild &Build, const Plan &Candidate) override {
    return startBuild(Build, gccFlags(Words, Candidate.Compile.Module.Slots));
  }
  Expected<BuildResult> inspect(const RealBuild &Build) override;
  Model modelWith(Plan P) const override;

private:
  Vocabulary Words;
};
} // namespace

Error GccSession::buildBaseline(RealBuild &Unoptimized) {
  if (Error E = switchToGcc(Commands, Options.Gcc))
    return E;
  const Compilation &First = Commands.Compilations.front();
  Captured = {{}, First.level(), {}, Commands.Links, Commands.Name};
  if (Error E = parseLevel(Captured.Level).takeError())
    return E;
  auto Run = [&](ArrayRef<Command> Lines) { return runAll(Lines); };
  if (Error E = findGccFlags(First, Run).moveInto(Words))
    return E;

  if (Error E = startBuild(Stock, {}))
    return E;
  // An object changes with its source, headers and compiler, as IR does.
  for (const Compilation &C : Commands.Compilations)
    Captured.Units.push_back({C.Source,
                              C.File,
                              within(Stock.Directory, C.Object),
                              {},
                              C.Directory,
                              C.Object});
  if (Error E = checkProgram(Options, Captured))
    return E;
  Pool.expectBinariesOf(Captured);
  if (!Options.Workloads.empty())
    if (Error E = startBuild(Unoptimized, {"-O0", "-w"}))
      return E;
  if (Error E = finishBuilds({&Stock, &Unoptimized}))
    return E;
  if (std::optional<std::string> Failure = Stock.failure())
    return createStringError("the baseline does not build: " + *Failure);
  Expected<BuildResult> Inspected = inspect(Stock);
  if (!Inspected)
    return Inspected.takeError();
  Reference = {std::move(*Inspected), Stock.Directory};
  StockArtifact = Reference.Built;
  if (!StockArtifact.OwnBytes)
    return createStringError(
        "the objects have no code; --gcc does not work with -flto");
  return Error::success();
}

Expected<BuildResult> GccSession::inspect(const RealBuild &Build) {
  BuildResult Result;
  Result.Seconds = Build.seconds();
  if (Error E =
          describeObjects(Commands, Build.Directory).moveInto(Result.Built))
    return E;
  return Result;
}

Model GccSession::modelWith(Plan P) const {
  Model M{GccKind.str(), Captured.Level, Words};
  M.Verified = std::move(P);
  return M;
}

std::unique_ptr<Session> poset::createGccSession(const TrainOptions &Options,
                                                 TrainObserver &Observer,
                                                 Project Commands) {
  return std::make_unique<GccSession>(Options, Observer, std::move(Commands));
}
