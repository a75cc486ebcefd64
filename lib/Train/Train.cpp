//===- Train.cpp - From sources to a verified model -----------------------===//

#include "Poset/Train/Train.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Program/Compiler.h"
#include "Poset/Store/TrialStore.h"
#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;
using namespace poset;

static Error checkOptions(const TrainOptions &Options) {
  Command Inputs = filesNamedByWorkloads(Options);
  append_range(Inputs, Options.Inputs);
  append_range(Inputs, Options.Sent);
  for (StringRef Flag : Options.Flags) {
    // As in @FILE and -Wl,--script=FILE.
    SmallVector<StringRef> Pieces{Flag};
    SplitString(Flag, Pieces, "@,=");
    append_range(Inputs, map_range(Pieces, std::mem_fn(&StringRef::str)));
  }
  Inputs.insert(Inputs.end(), {Options.BuiltBinary, Options.CompileCommands,
                               Options.Clang, Options.Gcc});
  if (!Options.CompileCommands.empty())
    Inputs.push_back(Options.CompileCommands + "/compile_commands.json");
  for (const Workload &W :
       concat<const Workload>(Options.Workloads, Options.Validations)) {
    Inputs.push_back(W.Input);
    append_range(Inputs, W.CheckFiles);
  }
  if (Options.borrowsBuild() && !(Options.Gcc + Options.LinkedModule).empty())
    return createStringError("--gcc and --link-modules need the inputs listed, "
                             "without --build or -p");
  if (Options.Workloads.empty() && !isStatic(Options.Measuring.Goal))
    return createStringError(
        "the " + objectiveName(Options.Measuring.Goal) +
        " objective needs a workload; give one with --run");
  return checkOutputs(Options.Outputs, Inputs);
}

Expected<Project> poset::describeProject(const TrainOptions &Options,
                                         StringRef DefaultLevel) {
  if (Error E = checkOptions(Options))
    return E;
  if (!Options.BuildScript.empty())
    return Project();
  if (!Options.CompileCommands.empty())
    return readCompileCommands(Options.Clang, Options.CompileCommands,
                               Options.Inputs, Options.Flags);
  return listedProject(Options.Clang, Options.Inputs, Options.Flags,
                       DefaultLevel);
}

static Error checkExclusions(const Session &S) {
  for (StringRef Name : S.Options.Keep.Functions) {
    auto It = find_if(S.Functions, [&](const FunctionInfo &F) {
      return F.Key.Symbol == Name;
    });
    if (It == S.Functions.end())
      return createStringError("the program defines no function '" + Name +
                               "'; give its symbol, mangled if it is C++");
    if (!S.Reference.Built.FunctionSizes[It - S.Functions.begin()])
      return createStringError(
          "cannot exclude '" + Name +
          "': the baseline inlines it away; mark it noinline");
  }
  const Vocabulary &Words = S.vocabulary();
  // A pass that the search leaves alone anyway may still be named.
  for (StringRef Name : S.Options.Keep.Passes)
    if (!nestingOf(Name) &&
        none_of(Words.Slots,
                [&](const Slot &Use) { return Use.Pass == Name; }) &&
        none_of(Words.Parameters,
                [&](const Parameter &P) { return P.Name == Name; }))
      return createStringError("cannot exclude '" + Name +
                               "': the search has no such pass or parameter");
  return Error::success();
}

/// Holds no time or absolute path, so the same training gives the same file.
static json::Object provenance(const Session &S) {

  json::Array Inputs, Workloads;
  for (const Unit &U : S.Captured.Units)
    Inputs.push_back(U.File);
  for (const Workload &W :
       S.Options.Sizes.empty() ? S.Options.Workloads : S.Options.SizedWorkloads)
    Workloads.push_back(W.Run);
  json::Object Facts{{"tool", "llvm-poset " POSET_VERSION},

                     {"inputs", std::move(Inputs)},
                     {"flags", S.Commands.Flags},
                     {"workloads", std::move(Workloads)},
                     {"strategy", S.Options.StrategyName},
                     {"seed", S.Options.Seed},
                     {"trials", S.Seen.Trials}};
  if (!S.Options.Sizes.empty())
    Facts["sizes"] = {S.Options.Sizes.front(), S.Options.Sizes.back()};
  if (!S.Options.BuildScript.empty())
    Facts["build"] = S.Options.BuildScript;
  if (!S.buildsInProcess())
    return Facts;
  Facts["llvm"] = LLVM_VERSION_STRING;
  Facts["target"] = S.Captured.triple().str();
  HostOptions Host = hostOf(S.Captured.Units.front());
  if (Host.isPreLink())
    Facts["lto"] = Host.isThin() ? "thin" : "full";
  if (Host.Profile)
    Facts["profile"] =
        Host.Profile == HostOptions::UseCounts ? "counts" : "samples";
  return Facts;
}

double poset::secondsToExplain(const Session &S) {
  constexpr double Share = 0.08;
  double Limit = S.Options.TimeLimit.value_or(0);
  return std::min(S.Options.ExplainSeconds.value_or(Share * Limit), Limit / 2);
}

/// Finds out what the report will say. None of this changes the model.
static Error explain(Session &S, const TrainResult &Result,
                     const Findings &Found) {
  const Model &Trained = Result.Trained;
  constexpr double SecondsToExit = 0.3, MinSeconds = 30;
  double Began = S.elapsed();
  double Wanted =
      S.Options.ExplainSeconds.value_or(std::max(MinSeconds, Began / 4));
  double Budget = std::min(Wanted, S.secondsLeft() - SecondsToExit);
  auto StopAfter = [&](double Share) {
    return [&S, Deadline = Began + Share * Budget] {
      return S.interrupted() || S.elapsed() >= Deadline;
    };
  };

  // This search's trials say nothing of an incumbent.
  if (Result.Fate != IncumbentFate::Kept && !StopAfter(1)()) {
    S.begin("explaining the result",
            StopAfter(Found.Failures.empty() ? 1 : 0.6));
    Random Rng(S.Options.Seed);
    if (!Found.Fitted)
      S.Seen.Terms = bootstrapTerms(Trained.Predictor, Found.Learnt, Rng);
    S.Seen.HeldOut = crossValidate(Found.Learnt, Rng);
    if (Trained.Outcome->Improved && S.buildsInProcess())
      if (Error E = measureEffects(S, Trained))
        return E;
  }
  S.begin("reducing failures", StopAfter(1));
  return keepReproducers(S, Found.Failures);
}

static Expected<Findings> findCandidates(Session &S, TrialStore &Store) {
  if (S.Options.FreezeOrdering && !S.tunesChoices())
    return createStringError(
        "--freeze-ordering leaves nothing to tune: that takes a program with "
        "choices, and an objective that is measured by running it");
  if (!S.Options.OptionForChoices.empty() && !S.tunesChoices())
    return createStringError("--" + S.Options.OptionForChoices +
                             " needs a strategy that evolves, or a program "
                             "with choices to settle by running it");
  if (S.Options.Thesis)
    return followThesis(S, Store);
  if (S.Options.Evolve)
    return evolve(S, Store);
  Expected<json::Object> Choices = S.tunesChoices() && S.Options.MaxTrials != 0U
                                       ? settleChoices(S, Store)
                                       : json::Object();
  if (!Choices)
    return Choices.takeError();
  return search(S, Store, *Choices);
}

Expected<TrainResult>
poset::train(const TrainOptions &Options, TrainObserver &Observer,
             function_ref<Error(const TrainResult &)> OnVerdict) {
  const Model *Earlier = Options.Earlier ? &*Options.Earlier : nullptr;
  StringRef Level = isStatic(Options.Measuring.Goal) ? "Oz" : "O3";
  Expected<Project> Commands =
      describeProject(Options, Earlier ? Earlier->Level : Level);
  if (!Commands)
    return Commands.takeError();
  Expected<TrialStore> Store = TrialStore::open(Options.StorePath);
  if (!Store)
    return Store.takeError();

  std::unique_ptr<Session> Own =
      Options.Gcc.empty()
          ? std::make_unique<Session>(Options, Observer, std::move(*Commands))
          : createGccSession(Options, Observer, std::move(*Commands));
  Session &S = *Own;
  // The incumbent can be measured only if its files are among those rebuilt.
  const Model *Covered = Earlier || !whyIncumbentIsOut(Options).empty()
                             ? Earlier
                             : &*Options.Existing.Parsed;
  if (Error E = prepareBaseline(S, {&*Store, Covered}))
    return E;
  if (Earlier)
    reportDrift(S, *Earlier);
  if (Error E = checkExclusions(S))
    return E;
  Store->setTraining(S.Training, S.vocabulary(), Options.Fresh);
  if (S.Stale)
    if (Error E = Store->findBestPlan(*S.Stale).moveInto(S.StoredBest))
      return E;
  if (S.StoredBest)
    Observer.note("the stored trials measured size in another way, so only "
                  "their best plan is used");

  Expected<Findings> Found = findCandidates(S, *Store);
  if (!Found)
    return Found.takeError();

  TrainResult Result{S.modelWith({{S.vocabulary().reference(), {}}})};
  S.Seen.Study = Store->selected();
  Result.Trained.Predictor = Found->Fitted.value_or(Found->Learnt.fit());
  Result.Trained.IsLinear = Found->Fitted.has_value();
  Result.Trained.Provenance = provenance(S);
  if (Error E = judge(S, Found->Finalists, Result))
    return E;
  if (Error E = OnVerdict(Result))
    return E;

  if (Error E = explain(S, Result, *Found))
    S.warn("could not finish explaining the result: " + toString(std::move(E)));
  // A file that is kept has the figures of its own training, as its record
  // does.
  bool IsNew = Result.Fate != IncumbentFate::Kept;
  if (Error E = Store->putEvidence(
          digest(modelText(IsNew ? Result.Trained : *Options.Existing.Parsed)),
          S.Seen, /*Replace=*/IsNew))
    return E;
  Result.Seen = std::move(S.Seen);
  return Result;
}
