//===- Session.cpp - What the steps of training share ---------------------===//

#include "Session.h"
#include "Poset/Support/Files.h"

using namespace llvm;
using namespace poset;

std::optional<std::string> RealBuild::failure() const {
  for (const Execution &Step : Steps)
    if (Step.How != Fault::None)
      return "clang " + Step.Messages;
  return std::nullopt;
}

double RealBuild::seconds() const {
  double Sum = 0;
  for (const Execution &Step : Steps)
    Sum += Step.Seconds;
  return Sum;
}

Session::Session(const TrainOptions &Options, TrainObserver &Observer,
                 Driver Clang)
    : Options(Options), Observer(Observer), Clang(std::move(Clang)) {
  Now.MaxTrials = Options.MaxTrials;
}

double Session::secondsLeft() const {
  return Options.TimeLimit.value_or(INFINITY) - elapsed();
}

void Session::begin(StringRef Activity, std::function<bool()> When) {
  Now.Activity = Activity;
  Stop = std::move(When);
  Pool.stopWhen([this] {
    Now.SecondsSpent = elapsed();
    Progress Shown = Now;
    if (Options.TimeLimit)
      Shown.SecondsLeft = std::clamp(Now.SecondsLeft.value_or(INFINITY), 0.0,
                                     std::max(0.0, secondsLeft()));
    Observer.progress(Shown);
    return Stop();
  });
}

void Session::warn(const Twine &Message) {
  Seen.Warnings.push_back(Message.str());
  Observer.warning(Message);
}

Error Session::startBuild(const Plan &Candidate, double Seconds,
                          OwnBuild &Build) {
  if (Error E = Pool.makeDirectory().moveInto(Build.Directory))
    return E;
  Pool.build(Candidate, Build.Directory,
             {Seconds, Options.Measuring.MemoryLimit, /*OutputBytes=*/64 << 20},
             Checkpoint(), [&Build](BuildResult Result) {
               static_cast<BuildResult &>(Build) = std::move(Result);
               return Error::success();
             });
  return Error::success();
}

Error Session::startTunedBuild(RealBuild &Build, const Plan &Candidate) {
  Expected<std::string> Directory = Pool.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  std::string Path = *Directory + "/model.poset";
  if (Error E = writeScratchFile(Path, modelText(modelWith(Candidate))))
    return E;
  return startTunedBuild(Build, Path);
}

Error Session::startTunedBuild(RealBuild &Build, StringRef Path) {
  std::string Digest;
  if (Error E = readModel(Path, &Digest).takeError())
    return E;
  Command Flags = pluginFlags(Options.Plugin, Path, Digest);
  Flags.insert(Flags.end(), {"-mllvm", "-poset-strict"});
  return startBuild(Build, Flags);
}

Error Session::startBuild(RealBuild &Build, ArrayRef<std::string> Extra) {
  if (Error E = Pool.makeDirectory().moveInto(Build.Directory))
    return E;
  std::vector<Command> Commands = Clang.compile(Build.Directory, Extra);
  Build.Steps.resize(Commands.size());
  for (auto [Line, Step] : zip(Commands, Build.Steps))
    Pool.execute(Line, Step);
  return Error::success();
}

Error Session::finishBuilds(ArrayRef<RealBuild *> Builds) {
  if (Error E = Pool.wait())
    return E;
  for (RealBuild *Build : Builds)
    if (Clang.links() && !Build->Steps.empty() && !Build->failure())
      Pool.execute(Clang.link(Build->Directory), Build->Steps.emplace_back());
  return Pool.wait();
}

Model Session::modelWith(Plan P) const {
  Model M;
  M.Level = Captured.Level;
  M.Words = Pool.vocabulary();
  M.Verified = std::move(P);
  return M;
}
