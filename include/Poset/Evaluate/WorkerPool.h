//===- WorkerPool.h - Send requests to worker processes ---------*- C++ -*-===//

#ifndef POSET_EVALUATE_WORKERPOOL_H
#define POSET_EVALUATE_WORKERPOOL_H

#include "Poset/Evaluate/Connection.h"
#include "Poset/Support/JSON.h"
#include <cmath>
#include <functional>
#include <list>

namespace poset {

struct PoolOptions {
  /// The worker's program, and a shell command to put before it if it is
  /// remote.
  std::string Executable, Launcher;
  unsigned Count = 1;
  /// If not zero, a busy worker that says nothing for this long is lost.
  double SilenceSeconds = 0;
  /// If not zero, it is an error to have no worker for this long.
  double LaunchSeconds = 0;
  std::function<void(const llvm::Twine &)> Warn;
};

/// Work for one worker.
struct Job {
  llvm::json::Object Request;
  /// Takes a reply, and may return a further request for the same worker. An
  /// error means that the reply makes no sense. It must not use the pool.
  std::function<llvm::Expected<std::optional<llvm::json::Object>>(
      const llvm::json::Value &)>
      Accept;
  /// Follows the last reply, or gets the reason why it was set aside.
  std::function<llvm::Error(llvm::StringRef WhySetAside)> Finish = nullptr;
  /// Whether it may be set aside, and be given to a second worker if it is
  /// slow.
  bool IsCandidate = false;
};

/// A Job::Accept that decodes the one reply into \p Result.
template <typename T> auto decodeInto(T &Result) {
  return [&Result](const llvm::json::Value &Reply)
             -> llvm::Expected<std::optional<llvm::json::Object>> {
    if (llvm::Error E = decodeAs<T>(Reply, "reply").moveInto(Result))
      return E;
    return std::nullopt;
  };
}

/// Carries requests to workers and replies back, knowing nothing of what they
/// mean. A worker that fails is replaced, and its job starts again elsewhere.
class WorkerPool {
public:
  explicit WorkerPool(PoolOptions Options);
  WorkerPool(const WorkerPool &) = delete;
  WorkerPool &operator=(const WorkerPool &) = delete;
  /// Waits for the workers to clean up and exit.
  ~WorkerPool();

  /// \p ShouldStop is asked several times a second while waiting. Once it says
  /// so, requests are cancelled; each still gets its reply.
  void stopWhen(std::function<bool()> ShouldStop) {
    Stop = std::move(ShouldStop);
  }

  /// Every worker, now or later, does \p Step before it takes another job.
  void addSetup(Job Step);
  void submit(Job Work);
  /// Does \p Work ahead of the queue, and finishes no other job meanwhile.
  llvm::Error call(Job Work);
  /// While this is on, all jobs go to one worker, for as long as that lasts.
  void keepToOneWorker(bool On) {
    KeepingToOne = On;
    Chosen = nullptr;
  }
  /// Forgets all jobs, without waiting for those that have begun.
  void abandon();

  /// Returns when every job is finished.
  llvm::Error wait();
  /// Asks \p Done after each event, and every \p TickSeconds.
  llvm::Error waitUntil(llvm::function_ref<bool()> Done,
                        double TickSeconds = 0.1);

  /// Workers that have done every step of the set-up.
  unsigned numReady() const;
  /// Within Job::Accept, which place in the pool the reply is from.
  size_t replier() const { return Replier; }
  /// Jobs that no worker has begun.
  size_t numQueued() const { return Queue.size(); }

private:
  struct Task;
  struct Member;

  std::shared_ptr<Task> makeTask(Job Work);
  llvm::Error pump(double TickSeconds, bool InCall);
  bool isGivenUp(const Member &M) const;
  llvm::Error launch(Member &M);
  void assign(Member &M);
  std::shared_ptr<Task> findStraggler() const;
  llvm::Error listen(Member &M, short Events);
  llvm::Error accept(Member &M, llvm::json::Object Reply);
  llvm::Error lose(Member &M, const std::string &Why, bool Refused);
  llvm::Error checkPatience(bool Stopping);
  bool isRemote() const { return !Options.Launcher.empty(); }

  PoolOptions Options;
  std::vector<Member> Members;
  std::vector<std::shared_ptr<Task>> Setup;
  std::deque<std::shared_ptr<Task>> Queue, Completed;
  /// Of lost workers, whose launchers have yet to exit.
  std::list<Connection> Closing;
  std::function<bool()> Stop = [] { return false; };
  bool EverReady = false, KeepingToOne = false;
  const Member *Chosen = nullptr;
  int64_t NextId = 0;
  size_t Replier = 0, Unfinished = 0, Losses = 0, LossesInARow = 0;
  double TypicalSeconds = INFINITY, LastSeenReady;
  std::string LastTrouble;
};

} // namespace poset

#endif // POSET_EVALUATE_WORKERPOOL_H
