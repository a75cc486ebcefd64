//===- TrialQueue.cpp - Where rounds wait to be evaluated -----------------===//

#include "Poset/Evaluate/TrialQueue.h"
#include "Poset/Evaluate/InProcessBuilder.h"
#include <future>

using namespace llvm;
using namespace poset;

Error TrialQueue::submit(std::vector<Plan> Candidates, Random &Rng,
                         const Harness *Sized) {
  auto Round = Measurer.evaluate(std::move(Candidates), Rng, Sized);
  if (Round)
    addRound(std::move(*Round));
  return Round.takeError();
}

namespace {
class ClusterQueue : public TrialQueue {
public:
  ClusterQueue(Evaluator &Measurer, const InProcessBuilder &Maker,
               Cluster &Workers)
      : TrialQueue(Measurer), Maker(Maker), Workers(Workers),
        Pool(Workers.pool()) {}
  ~ClusterQueue() override { Pool.abandon(); }

  Error submit(std::vector<Plan> Candidates, Random &Rng,
               const Harness *Sized) override;
  bool isIdle() const override { return Out.empty(); }
  bool hasRoom() const override {
    return Pool.numQueued() < std::max(1U, Pool.numReady());
  }
  unsigned minRoundSize() const override { return Pool.numReady() / 2; }
  void recall() override;
  Error meanwhile(function_ref<Error()> Work) override;
  Error waitUntil(function_ref<bool()> Done) override {
    return Pool.waitUntil(Done);
  }

private:
  /// A trial counts as cancelled until it is in.
  struct OpenRound {
    std::vector<Trial> Trials;
    size_t Outstanding;
  };
  /// What one worker has found so far. A slow candidate may be with two.
  struct Attempt {
    Measurement Result;
    Evaluator::Batch Steps;
    uint64_t Seed;
  };

  /// Asks for the next race, or else gives \p T its result.
  NextExchange advance(std::shared_ptr<Attempt> A, Trial &T);
  bool fitsProgram(const BuildResult &Result) const;
  void close(std::list<OpenRound>::iterator Round);

  const InProcessBuilder &Maker;
  Cluster &Workers;
  WorkerPool &Pool;
  std::list<OpenRound> Out;
};
} // namespace

NextExchange ClusterQueue::advance(std::shared_ptr<Attempt> A, Trial &T) {
  std::optional<Evaluator::Race> Next = A->Steps.nextRace();
  if (!Next) {
    T.Result = A->Result;
    return nullptr;
  }
  return Workers.askToRace(*Next->Runs, Measurer.baseline().binary(),
                           Next->Binaries, Next->Rules, A->Seed,
                           [this, A, &T](std::vector<RaceResult> Results) {
                             A->Steps.accept(std::move(Results));
                             return advance(A, T);
                           });
}

bool ClusterQueue::fitsProgram(const BuildResult &Result) const {
  const Artifact &Built = Result.Built;
  size_t NumFunctions = Measurer.baseline().Built.FunctionSizes.size();
  return !Result.succeeded() ||
         (!Built.CodeHash.empty() && Built.partsFit(NumFunctions) &&
          (Built.IsEstimate ||
           (Built.Size && Built.FunctionSizes.size() == NumFunctions)));
}

Error ClusterQueue::submit(std::vector<Plan> Candidates, Random &Rng,
                           const Harness *Sized) {
  auto Round = Out.insert(Out.end(), {{}, Candidates.size()});
  for (Plan &Candidate : Candidates)
    Round->Trials.push_back({std::move(Candidate), {{Fault::Cancelled}}});
  for (Trial &T : Round->Trials) {
    BuildRequest Request = Maker.request(T.Candidate, Workers.buildDirectory(),
                                         Measurer.buildSeconds());

    auto OnBuilt = [this, &T, Sized, Seed = Rng.below(UINT32_MAX)](
                       BuildResult Built) -> NextExchange {
      Built.Directory = Workers.buildDirectory();

      if (!fitsProgram(Built))
        return createStringError("its reply does not fit the program");
      auto A = std::make_shared<Attempt>(
          Attempt{{std::move(Built)}, Evaluator::Batch(Measurer, Sized), Seed});
      A->Steps.add(A->Result);
      return advance(A, T);
    };
    auto Finish = [this, Round, &T](StringRef WhySetAside) -> Error {
      if (!findShortage(WhySetAside).empty())
        return createStringError("on the workers: " + WhySetAside);
      if (!WhySetAside.empty())
        T.Result = {{Fault::SetAside, WhySetAside.str()}};

      if (!--Round->Outstanding)
        close(Round);
      return Error::success();
    };
    Pool.submit({ask(Request, OnBuilt), Finish, /*IsCandidate=*/true});
  }
  return Error::success();
}

void ClusterQueue::close(std::list<OpenRound>::iterator Round) {
  addRound(std::move(Round->Trials));
  Out.erase(Round);
}

void ClusterQueue::recall() {
  Pool.abandon();
  while (!Out.empty())
    close(Out.begin());
}

Error ClusterQueue::meanwhile(function_ref<Error()> Work) {
  constexpr double TickSeconds = 0.002;
  if (isIdle())
    return Work();
  std::future<Error> Result = std::async(std::launch::async, Work);
  auto IsDone = [&] {
    return Result.wait_for(std::chrono::seconds(0)) ==
           std::future_status::ready;
  };
  Error Waited = Pool.waitUntil(IsDone, TickSeconds);
  return joinErrors(std::move(Waited), Result.get());
}

std::unique_ptr<TrialQueue>
poset::createClusterQueue(Evaluator &Measurer, const InProcessBuilder &Maker,
                          Cluster &Workers) {
  return std::make_unique<ClusterQueue>(Measurer, Maker, Workers);
}
