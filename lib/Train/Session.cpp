//===- Session.cpp - What the steps of training share ---------------------===//

#include "Session.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Pipeline/Recipe.h"
#include "Poset/Support/Files.h"

using namespace llvm;
using namespace poset;

std::optional<std::string> RealBuild::failure() const {
  for (const Execution &Step : Steps)
    if (Step.How != Fault::None)
      return Compiler + " " + Step.Messages;
  return std::nullopt;
}

double RealBuild::seconds() const {
  double Sum = 0;
  for (const Execution &Step : Steps)
    Sum += Step.Seconds;
  return Sum;
}

Session::Session(const TrainOptions &Options, TrainObserver &Observer,
                 Project Commands)
    : Options(Options), Observer(Observer), Commands(std::move(Commands)) {
  Now.MaxTrials = Options.MaxTrials;
}

double Session::secondsLeft() const {
  return Options.TimeLimit.value_or(INFINITY) - elapsed();
}

void Session::begin(StringRef Activity, std::function<bool()> When) {
  Now.Activity = Activity;
  Stop = std::move(When);
  Pool.stopWhen([this] { return poll(); });
}

bool Session::poll() {
  Now.SecondsSpent = elapsed();
  Progress Shown = Now;
  if (Options.TimeLimit)
    Shown.SecondsLeft = std::clamp(Now.SecondsLeft.value_or(INFINITY), 0.0,
                                   std::max(0.0, secondsLeft()));
  Observer.progress(Shown);
  return Stop();
}

void Session::warn(const Twine &Message) {
  Seen.Warnings.push_back(Message.str());
  Observer.warning(Message);
}

Error Session::startBuild(const Plan &Candidate, double Seconds,
                          OwnBuild &Build, bool WithTable) {
  if (Error E = Pool.makeDirectory().moveInto(Build.Directory))
    return E;
  Pool.build(
      Candidate, Build.Directory,
      limitsOfBuild(Seconds, Options.Measuring.MemoryLimit), Checkpoint(),
      [&Build](BuildResult Result) {
        static_cast<BuildResult &>(Build) = std::move(Result);
        return Error::success();
      },
      WithTable);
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

Command poset::strictFlags(const Session &S, StringRef Path, StringRef Digest,
                           const Command &LinkOptions) {
  Command Flags = pluginFlags(S.Options.Plugin, Path, Digest, LinkOptions,
                              S.Options.borrowsBuild());
  Flags.insert(Flags.end(), {"-Xclang", "-mllvm", "-Xclang", "-poset-strict"});
  return Flags;
}

Error Session::startTunedBuild(RealBuild &Build, StringRef Path) {
  std::string Digest;
  Expected<Recipe> R = readRecipe(Path, /*Minimize=*/false, &Digest);
  if (!R)
    return R.takeError();
  Build.LinkOptions = std::move(R->LinkOptions);
  std::string Name =
      Path.starts_with(BuiltinPrefix) ? Path.str() : absolutePath(Path);
  return startBuild(Build, strictFlags(*this, Name, Digest, Build.LinkOptions));
}

Error Session::startBuild(RealBuild &Build, ArrayRef<std::string> Extra) {
  if (Error E = Pool.makeDirectory().moveInto(Build.Directory))
    return E;
  if (Error E = makeBuildDirectories(Commands, Build.Directory))
    return E;
  Build.Extra = Extra.vec();
  Build.Compiler = compilerName();
  for (const Command &Line : compileCommands(Commands, Build.Directory, Extra))
    Pool.execute(Line, Build.Steps.emplace_back());
  return Error::success();
}

Error Session::finishBuilds(ArrayRef<RealBuild *> Builds) {
  if (Error E = Pool.wait())
    return E;
  for (RealBuild *Build : Builds) {
    if (Build->Steps.empty() || Build->failure())
      continue;
    if (Error E = writeArchives(Commands.Archives, Build->Directory))
      return E;
    for (const Command &Line :
         linkCommands(Commands, Build->Directory, Build->Extra))
      Pool.execute(Line, Build->Steps.emplace_back());
  }
  return Pool.wait();
}

Expected<Command> Session::runAll(ArrayRef<Command> Lines) {
  RealBuild Jobs;
  Jobs.Compiler = compilerName();
  for (const Command &Line : Lines)
    Pool.execute(Line, Jobs.Steps.emplace_back());
  if (Error E = Pool.wait())
    return E;
  if (std::optional<std::string> Failure = Jobs.failure())
    return createStringError(*Failure);
  Command Messages;
  for (Execution &Step : Jobs.Steps)
    Messages.push_back(std::move(Step.Messages));
  return Messages;
}

Expected<const Harness *> Session::runsAt(uint64_t Size) {
  if (Options.Sizes.empty() || Size == Options.Sizes.back())
    return Runs.get();
  if (auto It = Rungs.find(Size); It != Rungs.end())
    return &It->second;
  std::vector<Workload> Workloads = Options.SizedWorkloads;
  for (Workload &W : Workloads)
    W = withSize(W, Size);
  HarnessOptions Measuring = measuring();
  Measuring.KnownNoisy = Runs->isNoisy();
  Expected<Harness> New = Harness::calibrate(Pool.site(), std::move(Workloads),
                                             Stock.binary(), Measuring);
  if (!New)
    return New.takeError();
  return &Rungs.emplace(Size, std::move(*New)).first->second;
}

HarnessOptions Session::measuring() const {
  HarnessOptions Measuring = Options.Measuring;
  Measuring.MayUseThreads = !Pool.choices().empty();
  Measuring.Patient = Options.Thesis.has_value();
  return Measuring;
}

Model Session::modelWith(Plan P) const {
  Model M;
  M.Level = Captured.Level;
  M.Words = vocabulary();
  if (Captured.usesLTO())
    P.Link = {linkPart(M.Words, P.Compile.Module), {}};
  M.OnlySources = Options.borrowsBuild();
  for (const Unit &U : Captured.Units)
    M.Sources.push_back({U.File, ""});
  // Headers bring thousands of inline functions, of which few matter.
  for (const FunctionInfo &F : Functions)
    if (!F.IsInline || P.Compile.Functions.count(F.Key)) {
      std::string &Hashes = M.Sources[F.Unit].Functions;
      Hashes += (Hashes.empty() ? "" : " ") + F.Hash;
    }
  M.Verified = std::move(P);
  return M;
}
