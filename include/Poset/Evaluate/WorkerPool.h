//===- WorkerPool.h - Send requests to worker processes ---------*- C++ -*-===//

#ifndef POSET_EVALUATE_WORKERPOOL_H
#define POSET_EVALUATE_WORKERPOOL_H

#include "Poset/Support/Descriptor.h"
#include "llvm/Support/JSON.h"
#include <deque>
#include <functional>

namespace poset {

/// Carries requests to workers and replies back, knowing nothing of what they
/// mean. A reply that reports an error becomes an Error.
class WorkerPool {
public:
  using Callback = std::function<llvm::Error(const llvm::json::Value &Reply)>;

  WorkerPool() = default;
  WorkerPool(const WorkerPool &) = delete;
  WorkerPool &operator=(const WorkerPool &) = delete;
  /// Waits for the workers to clean up and exit.
  ~WorkerPool();

  /// Adds \p Count workers, each running \p Command.
  llvm::Error launch(llvm::ArrayRef<std::string> Command, unsigned Count);

  /// \p ShouldStop is asked several times a second while waiting. Once it says
  /// so, requests are cancelled; each still gets its reply.
  void stopWhen(std::function<bool()> ShouldStop) {
    Stop = std::move(ShouldStop);
  }

  /// Queues a request for the next free worker.
  void submit(llvm::json::Value Request, Callback OnReply);
  /// Returns when every queued request has had its reply.
  llvm::Error wait();

  /// Sends one request ahead of the queue, and waits for it. It needs an idle
  /// worker, which there always is in a callback or outside wait().
  llvm::Expected<llvm::json::Value> call(const llvm::json::Value &Request);

  /// Sends \p Request to every worker, and returns one of the replies.
  llvm::Expected<llvm::json::Value> broadcast(const llvm::json::Value &Request);

private:
  struct Member {
    pid_t Process;
    Descriptor Socket;
    /// Set while it has a request.
    Callback OnReply = nullptr;
    bool Cancelled = false;
  };

  llvm::Error send(Member &To, const llvm::json::Value &Request,
                   Callback OnReply);
  /// Waits for a reply from one of the busy members of \p Among, and calls
  /// back.
  llvm::Error receive(llvm::MutableArrayRef<Member> Among);
  Member *findIdle();

  std::vector<Member> Members;
  std::deque<std::pair<llvm::json::Value, Callback>> Queue;
  std::function<bool()> Stop = [] { return false; };
};

} // namespace poset

#endif // POSET_EVALUATE_WORKERPOOL_H
