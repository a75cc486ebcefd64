//===- Worker.cpp - The process that builds and runs ----------------------===//

#include "Poset/Remote/Worker.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Build/Linker.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Remote/BuildClient.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <csignal>
#include <fcntl.h>

using namespace llvm;
using namespace poset;

static volatile std::sig_atomic_t Signalled;

namespace {

class Worker : private Runner {
public:
  Worker() = default;
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker() override {
    // A scratch directory that is shared must outlast a worker that is
    // replaced.
    if (!Alias.empty() || !Signalled)
      discardDirectory(Where.Scratch);
  }

  /// Answers requests until there can be no more.
  void serve();

private:
  /// Carries out \p Message as the one of those requests that it is.
  template <typename Request, typename... Others>
  Expected<json::Value> dispatch(const json::Value &Message);
  Expected<Greeting> handle(const StartRequest &R);
  Expected<NoFields> handle(const StoreRequest &R) const;
  Expected<Execution> handle(const ExecuteRequest &R);
  Expected<BuildResult> handle(const RelinkRequest &R);
  Expected<NoFields> handle(LoadRequest R);
  Expected<NoFields> handle(HoldRequest R) {
    Held = std::move(R);
    return NoFields();
  }
  Expected<DescribeRequest::Reply> handle(const DescribeRequest &);
  Expected<BuildResult> handle(const BuildRequest &R);
  Expected<BuildResult> handle(const InspectRequest &R);
  Expected<Observation> handle(const RunRequest &R);
  Expected<RaceRequest::Reply> handle(const RaceRequest &R);
  Expected<Observation> run(const Workload &W, StringRef Binary,
                            const Limits &L) override {
    return observe(Host, W, Binary, Where, L);
  }
  /// Tells the coordinator that this lives. Returns whether it has said to
  /// cancel.
  bool tick();
  Error checkLoaded() const {
    return Loaded ? Error::success()
                  : createStringError("no program is loaded");
  }
  Expected<BuildResult> inFork(function_ref<Expected<Artifact>()> Build,
                               const Limits &L);

  LineReader Inbox;
  Supervisor Children{STDIN_FILENO, [this] { return tick(); }};
  ThisMachine Host{Children};
  RunDirectory Where;
  /// If this has a scratch directory of its own, the coordinator's name for it.
  std::string Alias;
  double HeartbeatSeconds = INFINITY, LastSpoke = 0;
  /// By their descriptions.
  std::map<std::string, Harness> Harnesses;
  std::unique_ptr<Compiler> Loaded;
  ResolvedPlan Stock;
  HoldRequest Held;
};

} // namespace

static std::string asUTF8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

static bool say(const json::Value &Message) {
  raw_fd_ostream OS(STDOUT_FILENO, /*shouldClose=*/false, /*unbuffered=*/true);
  OS << toText(Message) + "\n";
  bool Failed = OS.has_error();
  OS.clear_error();
  return !Failed;
}

bool Worker::tick() {
  bool IsDue = steadySeconds() - LastSpoke > HeartbeatSeconds;
  if (IsDue)
    LastSpoke = steadySeconds();
  return (IsDue && !say(json::Object())) || !Inbox.pending().empty();
}

static json::Value errorReply(Error E) {
  return json::Object{{"error", asUTF8(toString(std::move(E)))}};
}

Expected<Greeting> Worker::handle(const StartRequest &R) {
  // The coordinator finds out from the greeting that the protocols differ.
  if (R.Protocol != ProtocolVersion)
    return Greeting::ofThisProcess();
  if (R.Home.empty()) {
    Where.Scratch = R.Scratch;
    return Greeting::ofThisProcess();
  }
  HeartbeatSeconds = R.HeartbeatSeconds;
  if (Error E = makeScratchDirectory().moveInto(Where.Scratch))
    return E;
  Alias = R.Scratch;
  std::string Home = replaceAll(R.Home, Alias, Where.Scratch);
  if (Error E = makeParent(Home + "/"))
    return E;
  if (std::error_code EC = sys::fs::set_current_path(Home))
    return createFileError(Home, EC);
  return Greeting::ofThisProcess();
}

Expected<NoFields> Worker::handle(const StoreRequest &R) const {
  for (const FilePart &File : R.Files) {
    if (!StringRef(absolutePath(File.Path))
             .starts_with(absolutePath(Where.Scratch) + "/"))
      return createStringError("'" + File.Path +
                               "' is outside the worker's directory");
    std::vector<char> Bytes;
    if (Error E =
            joinErrors(decodeBase64(File.Base64, Bytes), makeParent(File.Path)))
      return E;
    if (!StringRef(File.Path).ends_with("/"))
      if (Error E = writeScratchFile(File.Path, {Bytes.data(), Bytes.size()},
                                     /*Executable=*/true, File.Append))
        return E;
  }
  return NoFields();
}

Expected<Execution> Worker::handle(const ExecuteRequest &R) {
  if (R.Line.empty())
    return createStringError("no command to execute");
  Expected<Finished> End = Children.spawn(R.Line, {});
  if (!End)
    return End.takeError();
  if (End->Status == Fault::None)
    return Execution{Fault::None, asUTF8(End->Errors), End->WallSeconds};
  if (End->Status != Fault::Cancelled)
    if (Error E =
            checkMachine(Where.Scratch, End->Summary + "\n" + End->Errors))
      return E;
  return Execution{End->Status, End->explain(), End->WallSeconds};
}

Expected<NoFields> Worker::handle(LoadRequest R) {
  if (Error E = parseLevel(R.Loaded.Level).moveInto(Stock.Level))
    return E;
  Stock.Vocab = stockVocabulary(Stock.Level, R.Queries.ForThesis);
  if (Error E = Compiler::load(std::move(R.Loaded), std::move(R.Queries),
                               Where.Scratch)
                    .moveInto(Loaded))
    return E;
  return NoFields();
}

Expected<DescribeRequest::Reply> Worker::handle(const DescribeRequest &) {
  if (Error E = checkLoaded())
    return E;
  return DescribeRequest::Reply{Loaded->functions(), Loaded->choices()};
}

Expected<BuildResult> Worker::inFork(function_ref<Expected<Artifact>()> Build,
                                     const Limits &L) {
  // An error that is not the candidate's comes back as a detail without a
  // fault.
  auto Answer = [&] {
    BuildResult Result;
    auto OnFault = [&](CandidateError &E) {
      Result.Status = E.InvalidIR ? Fault::InvalidIR : Fault::Failed;
      return createStringError(StringRef(E.Detail).take_front(4000).rtrim());
    };
    Result.Detail =
        asUTF8(toString(handleErrors(Build().moveInto(Result.Built), OnFault)));
    // Limits and estimates go by what a build would take without the cache.
    Result.Seconds = Loaded ? Loaded->secondsSaved() : 0;
    return toText(Result);
  };
  Expected<Finished> End = Children.fork(Answer, L);
  if (!End)
    return End.takeError();
  BuildResult Result{End->Status, "the compiler " + End->explain()};
  if (Result.succeeded()) {
    if (Error E = decodeAs<BuildResult>(json::parse(End->Output), "build")
                      .moveInto(Result))
      return E;
    End->Summary = "failed: " + Result.Detail;
  }
  Result.Seconds += End->WallSeconds;
  if (Result.Status == Fault::Cancelled ||
      (Result.succeeded() && Result.Detail.empty()))
    return Result;
  // A failure is stored and never tried again, so it must be the candidate's.
  if (Error E = checkMachine(Where.Scratch, End->Summary + "\n" + End->Errors))
    return E;
  if (Result.succeeded())
    return createStringError(Result.Detail);
  return Result;
}

Expected<BuildResult> Worker::handle(const BuildRequest &R) {
  auto Deferred = std::make_shared<SharedOverrides>();
  Expected<Plan> Candidate =
      PlanCodec(Stock.Vocab).decodePlanText(R.PlanText, Deferred.get());
  if (Error E = joinErrors(checkLoaded(), Candidate.takeError()))
    return E;
  ResolvedPlan Resolved{Stock.Level, Stock.Vocab, std::move(Candidate->Compile),
                        std::move(Candidate->Choices)};
  Resolved.Deferred = std::move(Deferred);
  Resolved.Roles = Held.Roles;
  Resolved.Rules = std::move(Candidate->Rules);

  BuildScope Scope{Candidate->Builds, R.Parts,
                   /*ToleratesCrashes=*/Candidate->From == Origin::Functions};
  auto Build = [&]() -> Expected<Artifact> {
    if (R.WithTable)
      Loaded->tabulateChoices();
    if (!R.Units.empty()) {
      if (Error E = Loaded->precompile(Resolved, Scope, R.Units))
        return E;
      return Artifact();
    }
    // An earlier candidate, or an earlier try of this one, may have left files.
    discardDirectory(R.Directory);
    if (Error E = makeParent(R.Directory + "/"))
      return E;
    Expected<Artifact> Built =
        Loaded->build(Resolved, R.Directory, Scope, Held.Against);
    // Only sampling needs the names, which are long.
    if (Built && !R.Parts.Runs)
      for (Part &Own : Built->Parts)
        Own.Symbol.clear();
    return Built;
  };
  return inFork(Build, R.Bounds);
}

Expected<BuildResult> Worker::handle(const InspectRequest &R) {
  if (Error E = checkLoaded())
    return E;
  auto Inspect = [&] {
    return Loaded->inspect(
        R.Directory, R.Links ? R.Directory : relinkedDirectory(R.Directory),
        R.LinkOptions);
  };
  return inFork(Inspect, {});
}

Expected<BuildResult> Worker::handle(const RelinkRequest &R) {
  auto Link = [&]() -> Expected<Artifact> {
    if (Error E = linkInProcess(R.Linked, {R.Objects, R.Output}).takeError())
      return E;
    return Artifact();
  };
  return inFork(Link, {});
}

Expected<Observation> Worker::handle(const RunRequest &R) {
  if (Error E = handle(R.First).takeError())
    return E;
  Where = R.Where;
  return run(R.Steps, R.Binary, R.Bounds);
}

Expected<RaceRequest::Reply> Worker::handle(const RaceRequest &R) {
  if (Error E = handle(R.First).takeError())
    return E;
  Where = R.Where;
  std::string Key = toText(R.Runs);
  if (!Harnesses.count(Key)) {
    Expected<Harness> New = Harness::adopt(*this, R.Runs, R.Baseline);
    if (!New)
      return New.takeError();
    if (New->typicalCosts().size() != R.Runs.Workloads.size())
      return RaceRequest::Reply{{R.Binaries.size(), {{}, Fault::Cancelled}}};
    Harnesses.emplace(Key, std::move(*New));
  }
  Random Rng(R.Seed);
  RaceRequest::Reply Reply;
  if (Error E = Harnesses.at(Key)
                    .race(R.Baseline, R.Binaries, R.Rules, Rng)
                    .moveInto(Reply.Results))
    return E;
  return Reply;
}

template <typename Request, typename... Others>
Expected<json::Value> Worker::dispatch(const json::Value &Message) {
  StringRef Action = Message.getAsObject()->getString("do").value_or("");
  if (Where.Scratch.empty() && Action != StartRequest::Action)
    return createStringError("the first request must be 'start'");
  if (Action == Request::Action) {
    Expected<Request> Wanted = decodeAs<Request>(Message, "request");
    if (!Wanted)
      return Wanted.takeError();
    return handle(std::move(*Wanted));
  }
  if constexpr (sizeof...(Others) != 0)
    return dispatch<Others...>(Message);
  return createStringError("unexpected request '" + Action + "'");
}

/// \p Text as it is spelt inside a JSON string.
static std::string escaped(StringRef Text) {
  return StringRef(formatv("{0}", json::Value(Text)).str())
      .drop_front()
      .drop_back()
      .str();
}

void Worker::serve() {
  while (!errorToBool(Inbox.fill(STDIN_FILENO)))
    while (std::optional<std::string> Line = Inbox.takeLine()) {
      if (!Alias.empty())
        *Line = replaceAll(*Line, escaped(Alias), escaped(Where.Scratch));
      Expected<json::Object> Parsed = parseMessage(*Line);
      if (!Parsed)
        return consumeError(Parsed.takeError());
      if (Parsed->getString("do") == "cancel")
        continue;
      json::Value Id = (*Parsed)["id"];
      LastSpoke = steadySeconds();
      Expected<json::Value> Handled =
          dispatch<StartRequest, StoreRequest, ExecuteRequest, RelinkRequest,
                   LoadRequest, HoldRequest, DescribeRequest, BuildRequest,
                   InspectRequest, RunRequest, RaceRequest>(std::move(*Parsed));
      json::Value Reply =
          Handled ? std::move(*Handled) : errorReply(Handled.takeError());
      (*Reply.getAsObject())["id"] = std::move(Id);
      if (!say(Reply))
        return;
    }
}

/// Being pre-empted is then like losing the coordinator, and leaves as little.
static void hangUp(int) {
  Signalled = 1;
  int Nothing = open("/dev/null", O_RDWR);
  dup2(Nothing, STDOUT_FILENO);
  dup2(Nothing, STDIN_FILENO);
}

Error poset::serveRequests() {
  if (isatty(STDIN_FILENO))
    return createStringError("a worker is started by the trainer, not by hand");
  for (int Signal : {SIGHUP, SIGINT, SIGTERM})
    std::signal(Signal, hangUp);
  Worker().serve();
  return Error::success();
}
