//===- Failures.cpp - Keep a reproducer of each failure -------------------===//

#include "Poset/Model/Describe.h"
#include "Poset/Search/Reduce.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

/// The search's limits are tight, so what ran into one may only be slow.
static StringRef kindOf(const Measurement &M, bool Confirmed) {
  bool InCompiler = M.failedToBuild();
  switch (M.Status) {
  case Fault::Crashed:
    return InCompiler ? "compiler crash" : "program crash";
  case Fault::TimedOut:
    if (!Confirmed)
      return InCompiler ? "slow compile" : "slow run";
    return InCompiler ? "compiler hang" : "program hang";
  case Fault::OutOfMemory:
    return InCompiler ? "compiler out of memory" : "program out of memory";
  case Fault::InvalidIR:
    return "invalid IR";
  default:
    return InCompiler ? "build failure" : "wrong output";
  }
}

namespace {
struct Reduction {
  Trial Smallest;
  /// Whether it failed again, and whether there was time to try everything.
  bool Confirmed = false, Complete = false;
};
} // namespace

static Expected<Reduction> reduce(const Trial &Failure, Evaluator &Measurer,
                                  const Budget &Time) {
  Random Rng(0);
  Reduction Result{Failure, false, true};
  std::string Signature = failureSignature(Failure.Result);
  std::optional<std::string> Trouble;
  auto Fails = [&](const Phase &P) {
    Result.Complete &= !Trouble && !Time.shouldStop();
    if (!Result.Complete)
      return false;
    auto Tried =
        Measurer.evaluate({{P, {}, {}, Failure.Candidate.Choices}}, Rng);
    if (!Tried) {
      Trouble = toString(Tried.takeError());
      return false;
    }
    Measurement *M = &Tried->front().Result;
    Result.Complete = M->Status != Fault::Cancelled;
    if (failureSignature(*M) != Signature)
      return false;
    Result.Smallest.Result = std::move(*M);
    return true;
  };
  Phase &P = Result.Smallest.Candidate.Compile;
  Result.Confirmed = Fails(P);
  if (Result.Confirmed)
    P = reduceFailure(P, Fails);
  if (Trouble)
    return createStringError(*Trouble);
  return Result;
}

static std::vector<std::string> passesOf(const Vocabulary &Vocab,
                                         const Phase &P) {
  const Point &X = P.Functions.empty() ? P.Module : P.Functions.begin()->second;
  std::vector<std::string> Passes;
  for (SlotIndex Index : X.Slots)
    Passes.push_back(Vocab.Slots[Index].text());
  append_range(Passes, describeSettings(Vocab, X));
  return Passes;
}

static Error writeReproducer(const Trial &Original, const Reduction &R,
                             const TrainOptions &Options,
                             const TunableProgram &Code, const Baseline &Base,
                             const Budget &Time,
                             std::vector<Reproducer> &Written) {
  const Trial &Failure = R.Smallest;
  std::string Whole = modelText(Code.modelWith(Original.Candidate));
  // Named after the original, so that a later, longer reduction replaces it.
  std::string Directory = Options.Results.FailuresPath + "/" +
                          nameOf(Failure.Result.Status).str() + "-" +
                          digest(Whole).substr(0, 8);
  SmallString<256> Absolute;
  std::error_code EC = sys::fs::create_directories(Directory);
  if (!EC)
    EC = sys::fs::real_path(Directory, Absolute);
  if (Failure.Result.failedToBuild())
    for (auto [Index, U] : enumerate(Code.Captured.Units))
      if (!EC)
        EC = sys::fs::copy_file(U.Bitcode,
                                Directory + "/unit-" + Twine(Index) + ".bc");
  if (EC)
    return createFileError(Directory, EC);

  std::string Script = reproducerScript(
      Failure, Absolute, Options.Setup, Options.Measuring, Code, Base,
      Time.generousBuildSeconds() + Base.External.Seconds);
  if (!Code.Kept.empty()) {
    std::string Copy = absolutePath("../objects", Absolute);
    if (Written.empty())
      for (const std::string &Path : listFiles(Code.Kept))
        if (Error E = copyFile(Path, Copy + Path.substr(Code.Kept.size())))
          return E;
    Script = replaceAll(Script, Code.Kept + "/", Copy + "/");
  }
  std::pair<StringRef, std::string> Files[] = {
      {"original.poset", Whole},
      {"model.poset", modelText(Code.modelWith(Failure.Candidate))},
      {"failure.txt", Failure.Result.Detail + "\n"},
      {"reproduce.sh", Script}};
  for (const auto &[Name, Contents] : Files)
    if (Error E = replaceFile((Directory + "/" + Name).str(), Contents,
                              /*Executable=*/Name.ends_with(".sh")))
      return E;
  Written.push_back({kindOf(Failure.Result, R.Confirmed).str(),
                     Failure.Result.Detail, Directory + "/reproduce.sh",
                     passesOf(Code.Vocab, Failure.Candidate.Compile),
                     R.Complete});
  return Error::success();
}

Error poset::keepReproducers(ArrayRef<Trial> Failures,
                             const TrainOptions &Options, Toolchain &Tools,
                             const Baseline &Base, Budget &Time,
                             std::vector<Reproducer> &Written) {
  // These limits only a hang would reach.
  EvaluatorOptions Once =
      fixedRuns(Options.Measuring.Goal, Base.Reference, 0, Time);
  Once.GraceSeconds = Base.generousGrace();
  Once.SharesByCode = false;
  Evaluator Measurer(Tools.searchBuilder(), *Base.Runs, Once);

  // Hangs go last, since each try of one takes as long as its limit.
  std::vector<const Trial *> Queue;
  for (bool Hangs : {false, true})
    for (const Trial &T : Failures)
      if ((T.Result.Status == Fault::TimedOut) == Hangs)
        Queue.push_back(&T);

  std::multimap<std::string, Reduction> Kept;
  for (const Trial *T : Queue) {
    std::string Signature = failureSignature(T->Result);
    // Failures that look alike are told apart by the passes that they need.
    auto IsKept = [&](const Phase &P) {
      return any_of(make_second_range(make_range(Kept.equal_range(Signature))),
                    [&](const Reduction &R) {
                      return !R.Complete ||
                             hasPart(P, R.Smallest.Candidate.Compile);
                    });
    };
    if (IsKept(T->Candidate.Compile))
      continue;
    Expected<Reduction> R = reduce(*T, Measurer, Time);
    if (!R)
      return R.takeError();
    bool WentAway = R->Complete && !R->Confirmed;
    if (WentAway || (!R->Confirmed && Kept.count(Signature)))
      continue;
    if (Error E = writeReproducer(*T, *R, Options, Tools.program(), Base, Time,
                                  Written))
      return E;
    Kept.emplace(Signature, std::move(*R));
  }
  return Error::success();
}
