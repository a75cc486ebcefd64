//===- ExploreVerdict.cpp - Judge the switches with the passes ------------===//

#include "Explore.h"
#include "Poset/Pipeline/Catalogue.h"
#include "RecordedBuild.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

struct Exploration::Conclusion {
  TunedBuild &Winner;
  Verifier &Judge;
  const TrainOptions &Options;
  Toolchain &Tools;
  const Baseline &Base;
  Budget &Time;
  TrainObserver &Observer;
  TrainResult &Result;

  bool hasTimeFor(double Seconds) const {
    return !Time.interrupted() &&
           Time.secondsLeft() >= Seconds + Time.secondsToRace();
  }
};

static Expected<std::string> digestProfile(const SwitchSet &Switches) {
  if (!Switches.hasProfile())
    return "";
  Expected<std::string> Profile = readFile(Switches.Profile);
  return Profile ? digest(*Profile) : std::move(Profile);
}

/// The plan of \p M, without overrides for functions that \p Code lacks.
static Plan planFor(const TunableProgram &Code, const Model &M) {
  Plan Own = planOf(M, Code);
  auto All = std::exchange(Own.Compile.Functions, {});
  for (const FunctionInfo &F : Code.Functions)
    Own.Compile.Functions.insert(All.extract(F.Key));
  return Own;
}

Expected<bool> Exploration::changeSwitches(SwitchSet Other, Conclusion &C) {
  Model &M = C.Result.Trained;
  Expected<std::string> Why =
      findProfile(Other, C.Options, C.Tools, C.Base, C.Time);
  if (!Why)
    return Why.takeError();
  // Its files are to be tuned at whichever level they then have.
  Model Files = M;
  Files.OtherLevels = {"O2", "O3", "Os", "Oz"};
  SwitchedBuild Switched;
  if (!Why->empty() ||
      errorToBool(Switched.make(C.Options, Other, &Files, C.Time)))
    return false;
  Switched.tools().holdTo(Own.Described, C.Options.Keep);
  const TunableProgram &Code = Switched.tools().program();
  Configuration Changed{Code.modelWith(planFor(Code, M)),
                        Scratch + "/changed.poset"};
  Model &New = Changed.Tuning;
  New.Provenance = provenance(C.Options, Code,
                              M.Provenance.getInteger("trials").value_or(0));
  New.Switches = Other.Names;
  if (Error E = joinErrors(digestProfile(Other).moveInto(New.ProfileDigest),
                           writeScratchFile(Changed.Path, modelText(New))))
    return E;
  Expected<TunedBuild> Built =
      Switched.withPlan(Changed, Own, C.Tools, C.Base.Runs->isNoisy());
  if (!Built)
    return Built.takeError();
  if (Error E = C.Judge.vet(Built->Shipped.Build).moveInto(*Why))
    return E;
  if (!Why->empty())
    return false;
  Expected<bool> IsWorse =
      !C.Winner.Shipped.Build.Built.Harms.empty()
          ? false
          : C.Judge.beats(
                C.Winner.Shipped, Built->Shipped,
                std::min(C.Time.secondsToRace() / 2, C.Time.secondsLeft()),
                /*WinsTies=*/false);
  if (!IsWorse || *IsWorse)
    return IsWorse ? Expected<bool>(false) : IsWorse.takeError();

  // What was learnt is in the terms of the level's own passes.
  if (New.Level == M.Level)
    New.Predictor = std::move(M.Predictor);
  New.Outcome = M.Outcome;
  M = std::move(New);
  C.Winner = std::move(*Built);
  C.Result.WasRebuilt = true;
  Chosen = std::move(Other);
  return true;
}

Error Exploration::dropIdleSwitches(const Command &Doubtful, Conclusion &C) {
  std::vector<SwitchStep> &Steps = C.Result.Seen.Steps;
  for (const std::string &Name : Doubtful) {
    if (Name == CompilerSwitch || !C.hasTimeFor(SecondsPerSwitch))
      continue;
    Expected<bool> IsIdle = changeSwitches(Chosen.without(Name), C);
    if (!IsIdle)
      return IsIdle.takeError();
    if (!*IsIdle)
      continue;
    C.Observer.note("the switch " + Name +
                    " adds nothing to the rest, and is dropped");
    // What it seemed to gain is the next one's.
    auto Step =
        find_if(Steps, [&](const SwitchStep &S) { return S.Name == Name; });
    if (Steps.end() - Step > 1)
      Step[1].Ratio *= Step->Ratio;
    if (Step != Steps.end())
      Steps.erase(Step);
  }
  return Error::success();
}

Error Exploration::compareWinner(Conclusion &C) {
  BuildResult &Build = C.Winner.Shipped.Build;
  Expected<Images> Described = C.Tools.external().describe(Build);
  if (!Described)
    return Described.takeError();
  Build.Built.Harms =
      compareImages({Own.Described.Shipped, Own.allowances(C.Options.Keep)},
                    *Described, C.Tools.program().Source);
  return Error::success();
}

/// Only once a file is tuned can it be told which compiler makes it smaller,
/// and whether it still takes too much stack.
Error Exploration::leaveMoreFiles(Conclusion &C) {
  bool BySize = isStatic(C.Options.Measuring.Goal) &&
                !C.Result.Trained.Provenance.get("lto") &&
                C.hasTimeFor(2 * SecondsPerSwitch);
  if (!Chosen.changesCompiler() ||
      (!BySize && C.Winner.Shipped.Build.Built.Harms.empty()))
    return Error::success();
  Configuration Tuned{C.Result.Trained, Scratch + "/tuned.poset"};
  if (Error E = writeScratchFile(Tuned.Path, modelText(Tuned.Tuning)))
    return E;
  Expected<ExternalBuilder::Job> Job = C.Tools.external().jobFor(Tuned);
  if (!Job)
    return Job.takeError();
  Expected<Mix> Files = chooseLeftFiles(
      Chosen, Job->Flags,
      {Own.allowances(C.Options.Keep), BySize, /*MayOverflow=*/true}, C.Options,
      C.Tools.client());
  if (!Files || !Files->Objection.empty())
    return Files.takeError();

  // A file that was left all along has not been tuned.
  SwitchSet Other = Chosen;
  Other.Left.insert(Files->Left.begin(), Files->Left.end());
  if (Other.Left == Chosen.Left)
    return Error::success();
  auto Before = double(C.Winner.Shipped.Counted.Size);
  if (Error E = changeSwitches(std::move(Other), C).takeError())
    return E;
  C.Result.Seen.Steps.front().Ratio *=
      double(C.Winner.Shipped.Counted.Size) / Before;
  return Error::success();
}

Error Exploration::conclude(std::optional<TunedBuild> &Winner, Verifier &Judge,
                            const TrainOptions &Options, Toolchain &Tools,
                            const Baseline &Base, Budget &Time,
                            TrainObserver &Observer, TrainResult &Result) {
  Model &M = Result.Trained;
  Evidence &Seen = Result.Seen;
  M.Switches = Chosen.Names;
  if (Error E = digestProfile(Chosen).moveInto(M.ProfileDigest))
    return E;
  Time.begin("measuring the switches");
  Command Doubtful;
  if (Error E = measureSteps(Options, Tools, Base, Time, Doubtful)
                    .moveInto(Seen.Steps))
    return E;
  Conclusion C{*Winner, Judge, Options, Tools, Base, Time, Observer, Result};
  if (Error E = Untuned.Harms.empty() ? Error::success() : compareWinner(C))
    return E;
  if (Error E = leaveMoreFiles(C))
    return E;
  if (Error E = dropIdleSwitches(Doubtful, C))
    return E;
  double CompilerRatio = Chosen.changesCompiler() && !Seen.Steps.empty()
                             ? Seen.Steps.front().Ratio
                             : 1;
  if (Chosen.changesCompiler() && !Seen.Steps.empty())
    Seen.Steps.erase(Seen.Steps.begin());
  if (Seen.Steps.size() < 2)
    Seen.Steps.clear();

  Expected<Assessment> Whole = Judge.assess(
      Winner->Shipped, std::min(Time.secondsToRace(), Time.secondsLeft()),
      /*IsIncumbent=*/false);
  if (!Whole)
    return Whole.takeError();
  Verdict &V = Whole->Figures;
  Seen.Runs = std::move(Whole->Runs);
  Seen.Validation = std::move(Whole->Validation);
  // It has been held only to clang's own image, which may be over a limit.
  if (Artifact Built = Winner->Shipped.Build.Built;
      V.Improved && Chosen.changesCompiler()) {
    Built.Imports.clear();
    if (std::string Breach = findBreach(Built, Own.Checks); !Breach.empty()) {
      V.Improved = false;
      V.Reason = formatv("with clang it would come to {0:f3}, but {1}{2}",
                         V.Ratio, Breach,
                         !Built.Harms.empty() && Built.Harms.front().IsOfStack
                             ? "; --max-stack gives room"
                             : "");
    }
  }
  if (!V.Improved) {
    M = stockModel(M, Own.Described.Level, V);
    Winner.reset();
    Seen.Steps.clear();
    return Error::success();
  }
  V.CompilerRatio = CompilerRatio;
  if (!Chosen.without(CompilerSwitch).empty())
    V.SwitchRatio = V.Ratio / M.Outcome->Ratio / CompilerRatio;
  M.Outcome = V;
  return Chosen.hasProfile() ? readFile(Chosen.Profile).moveInto(Result.Profile)
                             : Error::success();
}
