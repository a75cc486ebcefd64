//===- Train.cpp - From sources to a verified model -----------------------===//

#include "Poset/Train/Train.h"
#include "Poset/Store/TrialStore.h"
#include "Session.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;
using namespace poset;

static Error checkOptions(const TrainOptions &Options, const Driver &Clang) {
  Command Inputs = filesNamedByWorkloads(Options);
  append_range(Inputs, Options.Inputs);
  append_range(Inputs, Options.Flags);
  for (const Workload &W :
       concat<const Workload>(Options.Workloads, Options.Validations)) {
    if (!StringRef(W.Run).contains("{exe}"))
      return createStringError("the workload '" + W.Run +
                               "' lacks {exe}, so it would not run candidates");
    if (!Clang.links())
      return createStringError("with -c nothing is linked, so nothing can be "
                               "run");
    Inputs.push_back(W.Input);
    append_range(Inputs, W.CheckFiles);
  }
  if (Options.Workloads.empty() && !isStatic(Options.Measuring.Goal))
    return createStringError(
        "the " + objectiveName(Options.Measuring.Goal) +
        " objective needs a workload; give one with --run");
  if (Options.KeepBinary && !Clang.links() && Options.Inputs.size() > 1)
    return createStringError("with -c and several inputs there is no one "
                             "binary to save");
  return checkOutputs(Options, Inputs);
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
  const Vocabulary &Words = S.Pool.vocabulary();
  for (StringRef Name : S.Options.Keep.Passes)
    if (none_of(Words.Slots,
                [&](const Slot &Use) { return Use.Pass == Name; }) &&
        none_of(Words.Parameters,
                [&](const Parameter &P) { return P.Name == Name; }))
      return createStringError("cannot exclude '" + Name +
                               "': the search has no such pass or parameter");
  return Error::success();
}

/// Holds no time or absolute path, so the same training gives the same file.
static json::Object provenance(const Session &S, const TrainResult &Result) {
  const Command &Frontend = S.Captured.Units.front().Frontend;
  json::Array Inputs, Workloads;
  for (const Unit &U : S.Captured.Units)
    Inputs.push_back(U.File);
  for (const Workload &W : S.Options.Workloads)
    Workloads.push_back(W.Run);
  return json::Object{{"tool", "llvm-poset " POSET_VERSION},
                      {"llvm", LLVM_VERSION_STRING},
                      {"target", *std::next(find(Frontend, "-triple"))},
                      {"inputs", std::move(Inputs)},
                      {"flags", S.Clang.flags()},
                      {"workloads", std::move(Workloads)},
                      {"strategy", S.Options.StrategyName},
                      {"seed", S.Options.Seed},
                      {"trials", Result.Trials}};
}

Expected<TrainResult> poset::train(const TrainOptions &Options,
                                   TrainObserver &Observer) {
  Expected<Driver> Clang =
      Driver::create(Options.Clang, Options.Inputs, Options.Flags,
                     isStatic(Options.Measuring.Goal) ? "Oz" : "O3");
  if (!Clang)
    return Clang.takeError();
  if (Error E = checkOptions(Options, *Clang))
    return E;
  Expected<TrialStore> Store = TrialStore::open(Options.StorePath);
  if (!Store)
    return Store.takeError();

  Session S(Options, Observer, std::move(*Clang));
  if (Error E = S.Pool.start(Options.Worker, Options.Jobs))
    return E;
  auto ShouldStop = [&S] { return S.interrupted() || S.secondsLeft() <= 0; };
  S.begin("checking the baseline", ShouldStop);
  if (Error E = prepareBaseline(S)) {
    if (!ShouldStop())
      return E;
    consumeError(std::move(E));
    return createStringError(
        Twine(S.interrupted() ? "interrupted" : "the time limit ran out") +
        " before the baseline was measured");
  }
  if (Error E = checkExclusions(S))
    return E;

  TrainResult Result;
  Result.Trained = S.modelWith({});
  Expected<std::vector<Trial>> Finalists = search(S, *Store, Result);
  if (!Finalists)
    return Finalists.takeError();
  if (Error E = judge(S, *Finalists, Result))
    return E;
  Result.Trained.Provenance = provenance(S, Result);
  return Result;
}
