//===- Coroutine.h - A function that can pause ------------------*- C++ -*-===//

#ifndef POSET_SUPPORT_COROUTINE_H
#define POSET_SUPPORT_COROUTINE_H

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace poset {

/// Runs a function on a thread of its own, but never at the same time as its
/// owner. The function must have returned before this is destroyed.
class Coroutine {
public:
  explicit Coroutine(std::function<void()> Body)
      : Thread([this, Body = std::move(Body)] {
          awaitTurn(true);
          Body();
          Done = true;
          giveTurn(false);
        }) {}
  ~Coroutine() { Thread.join(); }

  /// Runs the function until it suspends or returns.
  void resume() {
    if (Done)
      return;
    giveTurn(true);
    awaitTurn(false);
  }
  /// Is called by the function.
  void suspend() {
    giveTurn(false);
    awaitTurn(true);
  }

private:
  void giveTurn(bool ToBody) {
    std::lock_guard Lock(Mutex);
    IsBodysTurn = ToBody;
    TurnChanged.notify_one();
  }
  void awaitTurn(bool OfBody) {
    std::unique_lock Lock(Mutex);
    TurnChanged.wait(Lock, [&] { return IsBodysTurn == OfBody; });
  }

  std::mutex Mutex;
  std::condition_variable TurnChanged;
  bool IsBodysTurn = false, Done = false;
  std::thread Thread;
};

} // namespace poset

#endif // POSET_SUPPORT_COROUTINE_H
