//===- Failures.cpp - Keep a reproducer of each failure -------------------===//

#include "Poset/Model/Describe.h"
#include "Poset/Search/Reduce.h"
#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

std::string poset::failureSignature(const Measurement &M) {
  if (is_contained(
          {Fault::None, Fault::OverLimit, Fault::Cancelled, Fault::SetAside},
          M.How))
    return "";
  std::string Signature = faultName(M.How).str();
  if (!M.failedToBuild())
    return Signature;
  // From its first number on, a message has addresses and names of values.
  auto [First, Rest] = StringRef(M.Detail).split('\n');
  for (StringRef Line : {First, Rest.split('\n').first})
    Signature += "\n" + Line.take_until(isDigit).str();
  return Signature;
}

void poset::noteFailure(Session &S, const Trial &T, std::vector<Trial> &Kept) {
  constexpr unsigned MaxAlike = 8, MaxSignatures = 16;
  ++S.Seen.Faults[T.Result.How];
  std::string Signature = failureSignature(T.Result);
  StringMap<unsigned> Counts;
  for (const Trial &Other : Kept)
    ++Counts[failureSignature(Other.Result)];
  if (!Signature.empty() && ++Counts[Signature] <= MaxAlike &&
      Counts.size() <= MaxSignatures)
    Kept.push_back(T);
}

/// The search's limits are tight, so what ran into one may only be slow.
static StringRef kindOf(const Measurement &M, bool Confirmed) {
  bool InCompiler = M.failedToBuild();
  switch (M.How) {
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

/// Builds and runs \p P, with limits that only a hang would reach.
static Expected<Measurement> attempt(Session &S, const Plan &P, bool Run) {
  OwnBuild Build;
  if (Error E = S.startBuild(P, S.generousBuildSeconds(), Build))
    return E;
  if (Error E = S.Pool.wait())
    return E;
  Measurement M{Build};
  if (Run && M.succeeded()) {
    Expected<RunResult> Seen = S.Runs->run(Build.binary(), S.generousGrace());
    if (!Seen)
      return Seen.takeError();
    M.How = Seen->How;
    M.Detail = Seen->Detail;
  }
  discardDirectory(Build.Directory);
  return M;
}

namespace {
struct Reduction {
  Trial Smallest;
  /// Whether it failed again, and whether there was time to try everything.
  bool Confirmed = false, Complete = false;
};
} // namespace

static Expected<Reduction> reduce(Session &S, const Trial &Failure) {
  Reduction Result{Failure, false, true};
  std::string Signature = failureSignature(Failure.Result);
  std::optional<std::string> Trouble;
  auto Fails = [&](const Phase &P) {
    Result.Complete &= !Trouble && !S.shouldStop();
    if (!Result.Complete)
      return false;
    Expected<Measurement> M = attempt(S, {P, {}, {}, Failure.Candidate.Choices},
                                      /*Run=*/!Failure.Result.failedToBuild());
    if (!M) {
      Trouble = toString(M.takeError());
      return false;
    }
    Result.Complete = M->How != Fault::Cancelled;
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

static std::vector<std::string> passesOf(const Vocabulary &Words,
                                         const Phase &P) {
  const Point &X = P.Functions.empty() ? P.Module : P.Functions.begin()->second;
  std::vector<std::string> Passes;
  for (SlotIndex Index : X.Slots)
    Passes.push_back(Words.Slots[Index].text());
  append_range(Passes, describeSettings(Words, X));
  return Passes;
}

static Error write(Session &S, const Trial &Original, const Reduction &R) {
  const Trial &Failure = R.Smallest;
  std::string Whole = modelText(S.modelWith(Original.Candidate));
  // Named after the original, so that a later, longer reduction replaces it.
  std::string Directory = S.Options.FailuresPath + "/" +
                          faultName(Failure.Result.How).str() + "-" +
                          digest(Whole).substr(0, 8);
  SmallString<256> Absolute, Here;
  std::error_code EC = sys::fs::create_directories(Directory);
  if (!EC)
    EC = sys::fs::real_path(Directory, Absolute);
  if (!EC)
    EC = sys::fs::current_path(Here);
  if (Failure.Result.failedToBuild())
    for (auto [Index, U] : enumerate(S.Captured.Units))
      if (!EC)
        EC = sys::fs::copy_file(U.Bitcode,
                                Directory + "/unit-" + Twine(Index) + ".bc");
  if (EC)
    return createFileError(Directory, EC);

  std::string Script = reproducerScript(S, Failure, Absolute, Here);
  if (!S.Kept.empty()) {
    std::string Copy = absolutePath("../objects", Absolute);
    if (S.Seen.Reproducers.empty())
      for (const std::string &Path : listFiles(S.Kept))
        if (Error E = copyFile(Path, Copy + Path.substr(S.Kept.size())))
          return E;
    Script = replaceAll(Script, S.Kept + "/", Copy + "/");
  }
  std::pair<StringRef, std::string> Files[] = {
      {"original.poset", Whole},
      {"model.poset", modelText(S.modelWith(Failure.Candidate))},
      {"failure.txt", Failure.Result.Detail + "\n"},
      {"reproduce.sh", Script}};
  for (const auto &[Name, Contents] : Files)
    if (Error E = replaceFile((Directory + "/" + Name).str(), Contents,
                              /*Executable=*/Name.ends_with(".sh")))
      return E;
  S.Seen.Reproducers.push_back(
      {kindOf(Failure.Result, R.Confirmed).str(), Failure.Result.Detail,
       Directory + "/reproduce.sh",
       passesOf(S.vocabulary(), Failure.Candidate.Compile), R.Complete});
  return Error::success();
}

Error poset::keepReproducers(Session &S, ArrayRef<Trial> Failures) {
  // Hangs go last, since each try of one takes as long as its limit.
  std::vector<const Trial *> Queue;
  for (bool Hangs : {false, true})
    for (const Trial &T : Failures)
      if ((T.Result.How == Fault::TimedOut) == Hangs)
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
    Expected<Reduction> R = reduce(S, *T);
    if (!R)
      return R.takeError();
    bool WentAway = R->Complete && !R->Confirmed;
    if (WentAway || (!R->Confirmed && Kept.count(Signature)))
      continue;
    if (Error E = write(S, *T, *R))
      return E;
    Kept.emplace(Signature, std::move(*R));
  }
  return Error::success();
}
