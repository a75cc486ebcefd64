//===- WorkerPool.h - Send requests to worker processes ---------*- C++ -*-===//

#ifndef POSET_REMOTE_WORKERPOOL_H
#define POSET_REMOTE_WORKERPOOL_H

#include "Poset/Remote/Connection.h"
#include "Poset/Support/Clock.h"
#include "Poset/Support/JSON.h"
#include <cmath>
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
  Clock Now = steadySeconds;
};

struct Exchange;
/// A further request for the same worker, or null. An error means that its last
/// reply makes no sense.
using NextExchange = llvm::Expected<std::shared_ptr<const Exchange>>;

/// A request, and what to do with its reply.
struct Exchange {
  /// The text of the request from after its id.
  std::shared_ptr<const std::string> Fields;
  /// Must not use the pool.
  std::function<NextExchange(const llvm::json::Value &)> Accept;
};

/// \p OnReply takes a Request::Reply, and returns a NextExchange.
template <typename Request, typename Callback>
std::shared_ptr<const Exchange> ask(const Request &Wanted,
                                    const Callback &OnReply) {
  llvm::json::Value JSON = Wanted;
  (*JSON.getAsObject())["do"] = Request::Action;
  auto Accept = [OnReply](const llvm::json::Value &Message) -> NextExchange {
    auto Reply = decodeAs<typename Request::Reply>(Message, "reply");
    return Reply ? NextExchange(OnReply(std::move(*Reply))) : Reply.takeError();
  };
  return std::make_shared<Exchange>(Exchange{
      std::make_shared<std::string>(toText(JSON).substr(1) + "\n"), Accept});
}

template <typename Request> auto ask(const Request &Wanted) {
  return ask(Wanted, [](const auto &) { return nullptr; });
}

/// Keeps the reply in \p Result.
template <typename Request>
auto askInto(const Request &Wanted, typename Request::Reply &Result) {
  return ask(Wanted, [&Result](auto Reply) {
    Result = std::move(Reply);
    return nullptr;
  });
}

/// Work for one worker.
struct Job {
  std::shared_ptr<const Exchange> First;
  /// Follows the last reply, or gets the reason why it was set aside.
  std::function<llvm::Error(llvm::StringRef WhySetAside)> Finish = nullptr;
  /// Whether it may be set aside, and be given to a second worker if it is
  /// slow.
  bool IsCandidate = false;
};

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
  /// Does \p Jobs ahead of the queue, and finishes no other meanwhile.
  llvm::Error call(llvm::ArrayRef<Job> Jobs);
  template <typename Request>
  llvm::Expected<typename Request::Reply> fetch(const Request &Wanted) {
    typename Request::Reply Result;
    if (llvm::Error E = call(Job{askInto(Wanted, Result)}))
      return E;
    return Result;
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
  /// Jobs that no worker has begun.
  size_t numQueued() const { return Queue.size(); }

private:
  struct Task;
  struct Member;

  std::shared_ptr<Task> makeTask(Job Work);
  static void send(Member &M, std::shared_ptr<const Exchange> Request);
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
  bool EverReady = false;
  int64_t NextId = 0;
  size_t Unfinished = 0, Losses = 0, LossesInARow = 0;
  double TypicalSeconds = INFINITY, LastSeenReady;
  std::string LastTrouble;
};

} // namespace poset

#endif // POSET_REMOTE_WORKERPOOL_H
