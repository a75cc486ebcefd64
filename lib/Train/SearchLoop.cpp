//===- SearchLoop.cpp - The one loop that every strategy runs in ----------===//

#include "Poset/Train/SearchLoop.h"
#include "Poset/Model/Describe.h"

using namespace llvm;
using namespace poset;

Expected<uint64_t> SearchLoop::resume(Strategy &Proposer, Evaluator &Measurer,
                                      const LoopOptions &Options) {
  uint64_t Trials = 0;
  if (!Store)
    return Trials;
  if (Error E = Store->selectStudy(Options.Study))
    return E;

  auto Replay = [&](ArrayRef<Trial> Round) {
    for (const Trial &T : Round)
      Measurer.remember(T.Result);
    Trials += Round.size();
    if (Options.OnRound)
      Options.OnRound(Round, /*Resumed=*/true);
    Proposer.learn(Round);
  };
  if (Error E = Store->forEachRound(
          Options.MaxTrials.value_or(INT64_MAX),
          Measurer.baseline().Built.FunctionSizes.size(), Replay))
    return E;
  if (Trials && Options.NotesResuming)
    Observer.note("resuming after " + counted(Trials, "trial") + " from '" +
                  Store->path() + "'");
  return Trials;
}

/// Later rounds learn less, and larger ones keep the workers busier.
static uint64_t roundSize(const LoopOptions &Options, uint64_t Proposed) {
  constexpr uint64_t OpeningTrials = 16, EarlyTrials = 64;
  if (Options.OpeningRoundSize && Proposed < OpeningTrials)
    return Options.OpeningRoundSize;
  return uint64_t(Options.RoundSize) * (Proposed < EarlyTrials ? 1 : 2);
}

Error SearchLoop::run(Strategy &Proposer, TrialQueue &Queue,
                      const LoopOptions &Options) {
  uint64_t MaxTrials = Options.MaxTrials.value_or(INT64_MAX), Trials = 0;
  if (Error E = resume(Proposer, Queue.evaluator(), Options).moveInto(Trials))
    return E;
  auto Progress = [&] {
    return Options.MaxTrials ? double(Trials) / double(MaxTrials)
                             : Options.TimeSpent();
  };

  for (uint64_t Proposed = Trials;;) {
    bool Stopping = Time.shouldStop();
    if (Stopping)
      Queue.recall();
    std::vector<std::vector<Trial>> Rounds = Queue.takeRounds();
    for (std::vector<Trial> &Round : Rounds) {
      for (Trial &T : Round)
        T.Result.InputSize = Proposer.inputSize();
      Trials += Round.size();
      if (Options.OnRound)
        Options.OnRound(Round, /*Resumed=*/false);
    }
    if (Queue.isIdle())
      Proposed = Trials;

    bool Proposing = !Stopping && Proposed < MaxTrials && Queue.hasRoom();
    uint64_t Size = std::min(
        std::max<uint64_t>(roundSize(Options, Proposed), Queue.minRoundSize()),
        MaxTrials - Proposed);
    Random Rng(Seed, Proposed);

    std::vector<Plan> Candidates;
    Error Trouble = Queue.meanwhile([&]() -> Error {
      for (ArrayRef<Trial> Round : Rounds) {
        if (Error E = Store ? Store->addRound(Round) : Error::success())
          return E;
        Proposer.learn(Round);
      }
      if (Proposing)
        Candidates = Proposer.propose(Size, Progress(), Rng);
      return Error::success();
    });
    bool IsDrained = Queue.isIdle() && !Queue.hasRounds();
    if (Trouble || Stopping || (IsDrained && Candidates.empty()))
      return joinErrors(std::move(Trouble),
                        Store ? Store->flush() : Error::success());

    // A strategy that had nothing to propose is waiting for trials.
    bool IsWaiting = Proposing && Candidates.empty();
    Proposed += Candidates.size();
    if (!Candidates.empty()) {
      Expected<const Harness *> Sized =
          Options.Sizes ? Options.Sizes->at(Proposer.inputSize()) : nullptr;
      Error E = Sized ? Queue.submit(std::move(Candidates), Rng, *Sized)
                      : Sized.takeError();
      // A baseline that was cut short at a new size is no error.
      if (E && (Sized || !Time.shouldStop()))
        return E;
      consumeError(std::move(E));
    }
    if (Error E = Queue.waitUntil([&] {
          return Queue.hasRounds() || Queue.isIdle() || Time.shouldStop() ||
                 (!IsWaiting && Proposed < MaxTrials && Queue.hasRoom());
        }))
      return E;
  }
}
