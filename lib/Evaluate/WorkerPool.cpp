//===- WorkerPool.cpp - Send requests to worker processes -----------------===//

#include "Poset/Evaluate/WorkerPool.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/Spawn.h"
#include "Protocol.h"
#include "llvm/Support/Errno.h"
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

using namespace llvm;
using namespace poset;

WorkerPool::~WorkerPool() {
  for (Member &M : Members)
    M.Socket.reset();
  for (Member &M : Members)
    sys::RetryAfterSignal(-1, waitpid, M.Process, nullptr, 0);
}

Error WorkerPool::launch(ArrayRef<std::string> Command, unsigned Count) {
  for (unsigned I = 0; I != Count; ++I) {
    int Ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
      return systemError("cannot connect to a worker");
    Descriptor Ours(Ends[0]), Theirs(Ends[1]);
    Expected<pid_t> Process =
        spawnDetached(Command, {Theirs.get(), Theirs.get(), STDERR_FILENO});
    if (!Process)
      return Process.takeError();
    Members.push_back({*Process, std::move(Ours)});
  }
  return Error::success();
}

static Error lostWorker(Error Cause) {
  return createStringError("lost a worker process: " +
                           toString(std::move(Cause)));
}

WorkerPool::Member *WorkerPool::findIdle() {
  auto It = find_if(Members, [](const Member &M) { return !M.OnReply; });
  return It == Members.end() ? nullptr : &*It;
}

Error WorkerPool::send(Member &To, const json::Value &Request,
                       Callback OnReply) {
  To.OnReply = std::move(OnReply);
  To.Cancelled = false;
  if (Error E = sendMessage(To.Socket.get(), Request))
    return lostWorker(std::move(E));
  return Error::success();
}

Error WorkerPool::receive(MutableArrayRef<Member> Among) {
  constexpr int TickMilliseconds = 100;
  std::vector<pollfd> Events;
  for (const Member &M : Among)
    Events.push_back({M.OnReply ? M.Socket.get() : -1, POLLIN, 0});
  do {
    if (!Stop())
      continue;
    for (Member &M : Among)
      if (M.OnReply && !std::exchange(M.Cancelled, true))
        if (Error E =
                sendMessage(M.Socket.get(), json::Object{{"do", "cancel"}}))
          return lostWorker(std::move(E));
  } while (poll(Events.data(), Events.size(), TickMilliseconds) <= 0);

  auto Ready = find_if(Events, [](const pollfd &E) { return E.revents; });
  Member &From = Among[Ready - Events.begin()];
  Expected<json::Value> Reply = receiveMessage(From.Socket.get());
  if (!Reply)
    return lostWorker(Reply.takeError());
  Callback OnReply = std::exchange(From.OnReply, nullptr);
  if (auto Trouble = Reply->getAsObject()->getString("error"))
    return createStringError(*Trouble);
  return OnReply(*Reply);
}

void WorkerPool::submit(json::Value Request, Callback OnReply) {
  Queue.emplace_back(std::move(Request), std::move(OnReply));
}

Error WorkerPool::wait() {
  while (true) {
    for (; !Queue.empty() && findIdle(); Queue.pop_front())
      if (Error E = send(*findIdle(), Queue.front().first,
                         std::move(Queue.front().second)))
        return E;
    if (none_of(Members, [](const Member &M) { return bool(M.OnReply); }))
      return Error::success();
    if (Error E = receive(Members))
      return E;
  }
}

static WorkerPool::Callback storeIn(json::Value &Result) {
  return [&Result](const json::Value &Reply) {
    Result = Reply;
    return Error::success();
  };
}

Expected<json::Value> WorkerPool::call(const json::Value &Request) {
  json::Value Result = nullptr;
  Member &Idle = *findIdle();
  if (Error E = send(Idle, Request, storeIn(Result)))
    return E;
  if (Error E = receive(Idle))
    return E;
  return Result;
}

Expected<json::Value> WorkerPool::broadcast(const json::Value &Request) {
  json::Value Result = nullptr;
  for (Member &M : Members)
    if (Error E = send(M, Request, storeIn(Result)))
      return E;
  if (Error E = wait())
    return E;
  return Result;
}
