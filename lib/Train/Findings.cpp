//===- Findings.cpp - What a search has found -----------------------------===//

#include "Poset/Train/Findings.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

std::string poset::failureSignature(const Measurement &M) {
  if (!M.wentWrong())
    return "";
  std::string Signature = nameOf(M.Status).str();
  if (!M.failedToBuild())
    return Signature;
  // From its first number on, a message has addresses and names of values.
  auto [First, Rest] = StringRef(M.Detail).split('\n');
  for (StringRef Line : {First, Rest.split('\n').first})
    Signature += "\n" + Line.take_until(isDigit).str();
  return Signature;
}

Error poset::attemptAndMend(ArrayRef<Trial> Trials, const Mender &Mend,
                            Attempt Try) {
  constexpr unsigned MaxMends = 3;
  std::optional<Trial> Failed;
  if (Error E = Try(Trials).moveInto(Failed))
    return E;
  for (unsigned Count = 0; Count != MaxMends && Failed && Mend; ++Count) {
    std::optional<Plan> Mended = Mend(*Failed);
    if (!Mended)
      break;
    if (Error E = Try(Trial{std::move(*Mended)}).moveInto(Failed))
      return E;
  }
  return Error::success();
}

void Findings::noteFailure(const Trial &T) {
  constexpr unsigned MaxAlike = 8, MaxSignatures = 16;
  ++Seen.Faults[T.Result.Status];
  std::string Signature = failureSignature(T.Result);
  StringMap<unsigned> Counts;
  for (const Trial &Other : Failures)
    ++Counts[failureSignature(Other.Result)];
  if (!Signature.empty() && ++Counts[Signature] <= MaxAlike &&
      Counts.size() <= MaxSignatures)
    Failures.push_back(T);
}

void Findings::count(const Trial &T) {
  const std::string &Code = T.Result.Built.CodeHash;
  ++Seen.Trials;
  Seen.SampleTrials += T.Candidate.Builds == Extent::Sample;
  Seen.Duplicates += !Code.empty() && !SeenCode.insert(Code).second;
  if (!T.Result.succeeded())
    noteFailure(T);
}

Error Findings::addFinalists(std::vector<Plan> Candidates,
                             const TrainOptions &Options, Toolchain &Tools,
                             const Baseline &Base, SearchLoop &Loop) {
  Loop.budget().begin("measuring the winner");
  EvaluatorOptions Checks =
      constrainedBy(Options, Tools.program(), Base.Reference);
  Checks.BuildSeconds = Loop.budget().generousBuildSeconds();
  Checks.Repetitions = 0;
  Random Rng(Options.Seed);
  auto Trials = Evaluator(Tools.searchBuilder(), *Base.Runs, Checks)
                    .evaluate(std::move(Candidates), Rng);
  if (!Trials)
    return Trials.takeError();
  for (Trial &T : *Trials) {
    if (T.Result.succeeded())
      Finalists.push_back(std::move(T));
    else
      Loop.observer().warning("rejected a finalist: " + T.Result.Detail);
  }
  return Error::success();
}
