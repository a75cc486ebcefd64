//===- WorkerPool.cpp - Send requests to worker processes -----------------===//

#include "Poset/Remote/WorkerPool.h"
#include "Poset/Remote/Protocol.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// How often a job is tried.
static constexpr unsigned MaxTries = 3;

namespace {
/// The worker is sound, but could not do what it was asked.
struct RefusalError : ErrorInfo<RefusalError, StringError> {
  static char ID;
  explicit RefusalError(StringRef Why)
      : ErrorInfo(Why, inconvertibleErrorCode()) {}
};
} // namespace

char RefusalError::ID;

struct WorkerPool::Task {
  Job Work;
  int64_t Id;
  unsigned Running = 0, Losses = 0;
  double Began = 0;
  /// Any reply that is still to come is of no interest.
  bool IsOver = false;
  std::string WhySetAside = "";
};

/// A place for one worker at a time.
struct WorkerPool::Member {
  std::optional<Connection> Link;
  size_t StepsDone = 0;
  std::shared_ptr<Task> Current;
  std::shared_ptr<const Exchange> Awaited;
  bool InSetup = false, Cancelled = false;
  double LastHeard = 0, NotBefore = 0;
  unsigned FailedLaunches = 0;
};

WorkerPool::WorkerPool(PoolOptions TheOptions)
    : Options(std::move(TheOptions)), Members(Options.Count),
      LastSeenReady(Options.Now()) {}

WorkerPool::~WorkerPool() {
  for (Member &M : Members)
    if (M.Link)
      Closing.emplace_back(std::move(*M.Link)).close();
  for (Connection &C : Closing)
    C.reap(/*Wait=*/true);
}

std::shared_ptr<WorkerPool::Task> WorkerPool::makeTask(Job Work) {
  return std::make_shared<Task>(Task{std::move(Work), NextId++});
}

void WorkerPool::send(Member &M, std::shared_ptr<const Exchange> Request) {
  M.Link->send(std::make_shared<std::string>(
      "{\"id\":" + std::to_string(M.Current->Id) + ","));
  M.Link->send(Request->Fields);
  M.Awaited = std::move(Request);
  M.Cancelled = false;
}

void WorkerPool::addSetup(Job Step) {
  Setup.push_back(makeTask(std::move(Step)));
  LastSeenReady = Options.Now();
}

void WorkerPool::submit(Job Work) {
  Queue.push_back(makeTask(std::move(Work)));
  ++Unfinished;
}

unsigned WorkerPool::numReady() const {
  return count_if(Members, [&](const Member &M) {
    return M.Link && M.StepsDone == Setup.size();
  });
}

/// A launcher that has worked gets time to come back, as after a reboot.
bool WorkerPool::isGivenUp(const Member &M) const {
  return M.FailedLaunches >= (EverReady ? 7 : 3);
}

Error WorkerPool::launch(Member &M) {
  if (isRemote())
    return Connection::launch(Options.Launcher + " " +
                              shellQuote(Options.Executable) + " worker")
        .moveInto(M.Link);
  return Connection::start({Options.Executable, "worker"}).moveInto(M.Link);
}

std::shared_ptr<WorkerPool::Task> WorkerPool::findStraggler() const {
  double LongAgo = Options.Now() - (1 + 3 * TypicalSeconds);
  for (const Member &M : Members)
    if (const Task *T = M.Current.get(); T && T->Work.IsCandidate &&
                                         !T->IsOver && T->Running == 1 &&
                                         T->Began < LongAgo)
      return M.Current;
  return nullptr;
}

void WorkerPool::assign(Member &M) {
  M.InSetup = M.StepsDone != Setup.size();
  if (M.InSetup) {
    M.Current = Setup[M.StepsDone];
  } else if (Queue.empty()) {
    M.Current = isRemote() ? findStraggler() : nullptr;
  } else {
    M.Current = Queue.front();
    Queue.pop_front();
  }
  if (!M.Current)
    return;
  ++M.Current->Running;
  M.Current->Began = M.LastHeard = Options.Now();
  send(M, M.Current->Work.First);
}

Error WorkerPool::accept(Member &M, json::Object Reply) {
  if (Reply.empty())
    return Error::success();
  if (M.StepsDone && Reply.get("protocol"))
    return createStringError("the launcher started several tasks for one "
                             "worker; with srun, add -n1");
  if (!M.Current || Reply.getInteger("id") != M.Current->Id)
    return createStringError("it answered a request that it was not sent");
  Task &T = *M.Current;
  std::shared_ptr<const Exchange> Next;
  if (!T.IsOver) {
    if (std::optional<StringRef> Trouble = Reply.getString("error"))
      return make_error<RefusalError>(*Trouble);
    if (Error E = M.Awaited->Accept(std::move(Reply)).moveInto(Next))
      return E;
  }
  if (Next) {
    send(M, std::move(Next));
    return Error::success();
  }
  --T.Running;
  if (M.InSetup) {
    EverReady |= ++M.StepsDone == Setup.size();
  } else if (!std::exchange(T.IsOver, true)) {
    Completed.push_back(M.Current);
    LossesInARow = 0;
    double Seconds = Options.Now() - T.Began;
    if (T.Work.IsCandidate)
      TypicalSeconds = std::isinf(TypicalSeconds)
                           ? Seconds
                           : 0.9 * TypicalSeconds + 0.1 * Seconds;
  }
  if (!M.InSetup)
    M.FailedLaunches = 0;
  M.Current.reset();
  return Error::success();
}

Error WorkerPool::listen(Member &M, short Events) {
  if (!Events) {
    // Until its first word, a worker may be waiting in a queue.
    bool IsSilent = Options.SilenceSeconds > 0 && M.Current && M.StepsDone &&
                    Options.Now() - M.LastHeard > Options.SilenceSeconds;
    return IsSilent ? createStringError(formatv("it said nothing for {0} s",
                                                Options.SilenceSeconds))
                    : Error::success();
  }
  M.LastHeard = Options.Now();
  if (Error E = M.Link->transfer(Events))
    return E;
  while (std::optional<std::string> Line = M.Link->inbox().takeLine()) {
    Expected<json::Object> Reply = parseMessage(*Line);
    if (!Reply)
      return Reply.takeError();
    if (Error E = accept(M, std::move(*Reply)))
      return E;
  }
  return checkMessageStart(M.Link->inbox().pending());
}

Error WorkerPool::lose(Member &M, const std::string &Why, bool Refused) {
  constexpr size_t MaxWarnings = 8;
  bool NeverWorked = M.StepsDone != Setup.size();
  std::shared_ptr<Task> T = M.InSetup ? nullptr : std::move(M.Current);
  Closing.emplace_back(std::move(*M.Link)).close();
  unsigned Failed = M.FailedLaunches + NeverWorked;
  M = Member();
  M.FailedLaunches = Failed;
  M.NotBefore = Options.Now() + 0.25 * Failed * Failed;
  LastTrouble = Why;
  if (++Losses <= MaxWarnings && (!NeverWorked || isGivenUp(M)))
    Options.Warn((NeverWorked ? "gave up on a worker that does not start: "
                              : "lost a worker, and starting another: ") +
                 Why);
  // Each of a few candidates may kill its workers, but not all.
  if (!NeverWorked && ++LossesInARow > MaxTries * (Members.size() + 3))
    return createStringError("workers keep failing, and get nothing done: " +
                             Why);
  if (!T || --T->Running || T->IsOver)
    return Error::success();
  if (++T->Losses != MaxTries) {
    Queue.push_front(std::move(T));
    return Error::success();
  }
  // A worker that can say what is wrong was not brought down by the candidate.
  if (!T->Work.IsCandidate || Refused)
    return createStringError(
        formatv("lost {0} workers to one request: {1}", MaxTries, Why));
  Options.Warn(formatv("set aside a candidate that lost {0} workers: {1}",
                       MaxTries, Why));
  T->IsOver = true;
  T->WhySetAside = Why;
  Completed.push_back(std::move(T));
  return Error::success();
}

Error WorkerPool::checkPatience(bool Stopping) {
  std::string Who = isRemote() ? "the launcher '" + Options.Launcher + "'"
                               : "'" + Options.Executable + "'";
  if (all_of(Members, [&](const Member &M) { return isGivenUp(M); }))
    return createStringError(Who + " starts no worker: " + LastTrouble);
  double Now = Options.Now();
  if (any_of(Members, [](const Member &M) { return M.StepsDone; }))
    LastSeenReady = Now;
  else if (isRemote() &&
           (Stopping || Now - LastSeenReady > Options.LaunchSeconds))
    return createStringError(formatv(
        "{0} has started no worker in {1:f0} s{2}", Who, Now - LastSeenReady,
        Stopping ? "" : "; if its queue is long, raise --launch-timeout"));
  return Error::success();
}

Error WorkerPool::pump(double TickSeconds, bool InCall) {
  static const auto Cancel =
      std::make_shared<std::string>("{\"do\":\"cancel\"}\n");
  bool Stopping = Stop();
  if (Error E = checkPatience(Stopping && (InCall || !EverReady)))
    return E;
  Closing.remove_if([](Connection &C) { return C.reap(/*Wait=*/false); });
  std::vector<pollfd> Events;
  for (Member &M : Members) {
    if (!M.Link && !isGivenUp(M) && Options.Now() >= M.NotBefore)
      if (Error E = launch(M))
        return E;
    if (M.Link && !M.Current)
      assign(M);
    if (M.Current && !M.InSetup && (Stopping || M.Current->IsOver) &&
        !std::exchange(M.Cancelled, true))
      M.Link->send(Cancel);
    Events.push_back(M.Link ? M.Link->events() : pollfd{-1, 0, 0});
  }
  if (poll(Events.data(), Events.size(), static_cast<int>(TickSeconds * 1000)) <
      0)
    return Error::success();
  for (auto [M, Event] : zip(Members, Events)) {
    Error Trouble = M.Link ? listen(M, Event.revents) : Error::success();
    // Here, another worker would only say the same.
    bool Refused = Trouble.isA<RefusalError>();
    if (!isRemote() && Refused)
      return Trouble;
    if (Trouble)
      if (Error E = lose(M, toString(std::move(Trouble)), Refused))
        return E;
  }
  return Error::success();
}

Error WorkerPool::waitUntil(function_ref<bool()> Done, double TickSeconds) {
  while (true) {
    while (!Completed.empty()) {
      std::shared_ptr<Task> T = std::move(Completed.front());
      Completed.pop_front();
      --Unfinished;
      if (T->Work.Finish)
        if (Error E = T->Work.Finish(T->WhySetAside)) {
          abandon();
          return E;
        }
    }
    if (Done())
      return Error::success();
    if (Error E = pump(TickSeconds, /*InCall=*/false)) {
      abandon();
      return E;
    }
  }
}

Error WorkerPool::wait() {
  return waitUntil([this] { return !Unfinished; });
}

Error WorkerPool::call(ArrayRef<Job> Jobs) {
  std::vector<std::shared_ptr<Task>> Own;
  for (const Job &Work : Jobs)
    Own.push_back(Queue.emplace_front(makeTask(Work)));
  for (const std::shared_ptr<Task> &T : Own) {
    while (!T->IsOver)
      if (Error E = pump(/*TickSeconds=*/0.1, /*InCall=*/true)) {
        abandon();
        return E;
      }
    erase(Completed, T);
  }
  return Error::success();
}

void WorkerPool::abandon() {
  for (Member &M : Members)
    if (M.Current && !M.InSetup)
      M.Current->IsOver = true;
  Queue.clear();
  Completed.clear();
  Unfinished = 0;
}
