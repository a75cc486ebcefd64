//===- Worker.cpp - The process that builds and runs ----------------------===//

#include "Poset/Evaluate/Worker.h"
#include "Poset/Evaluate/Workers.h"
#include "Poset/Model/Names.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Program/Compiler.h"
#include "Poset/Program/Linker.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "Protocol.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <csignal>
#include <fcntl.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

static volatile std::sig_atomic_t Signalled;

namespace {

/// The fields of one request. A missing or malformed one reads as a default
/// value, and is reported by check().
class Request {
public:
  explicit Request(const json::Value &JSON) : JSON(JSON), Fields(JSON, Root) {}

  template <typename T> T get(StringLiteral Name) {
    T Value{};
    Valid &= Fields.map(Name, Value);
    return Value;
  }
  json::Value raw(StringRef Name) const {
    const json::Value *Value = JSON.getAsObject()->get(Name);
    return Value ? *Value : nullptr;
  }
  Error check() const { return Valid ? Error::success() : Root.getError(); }

private:
  const json::Value &JSON;
  json::Path::Root Root{"request"};
  json::ObjectMapper Fields;
  bool Valid = true;
};

class Worker : private Site {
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
  Expected<json::Value> handle(Request &Fields);
  Expected<json::Value> start(Request &Fields);
  Expected<json::Value> execute(Request &Fields);
  Expected<json::Value> load(Request &Fields);
  Expected<json::Value> build(Request &Fields);
  Expected<json::Value> checkpoint(Request &Fields);
  Expected<json::Value> inspect(Request &Fields);
  Expected<json::Value> link(Request &Fields);
  Expected<json::Value> runOnce(Request &Fields);
  Expected<json::Value> runRace(Request &Fields);
  Expected<Observation> run(const Workload &W, StringRef Binary,
                            const Limits &L) override {
    return observe(Host, W, Binary, Where, L);
  }
  /// Tells the coordinator that this lives. Returns whether it has said to
  /// cancel.
  bool tick();
  Expected<std::shared_ptr<Recipe>> recipe(const Request &Fields) const;
  Expected<json::Value> inFork(function_ref<Expected<Artifact>()> Build,
                               const Limits &L);
  Error blameMachine(const Finished &Failure) const;

  LineReader Inbox;
  Supervisor Children{STDIN_FILENO, [this] { return tick(); }};
  ThisMachine Host{Children};
  Stage Where;
  /// If this has a scratch directory of its own, the coordinator's name for it.
  std::string Alias;
  double HeartbeatSeconds = INFINITY, LastSpoke = 0;
  /// By their descriptions.
  std::map<std::string, Harness> Harnesses;
  std::unique_ptr<Compiler> Loaded;
  Recipe Stock;
};

} // namespace

static std::string asUTF8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

static bool say(const json::Value &Message) {
  raw_fd_ostream OS(STDOUT_FILENO, /*shouldClose=*/false, /*unbuffered=*/true);
  OS << messageLine(Message);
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

Expected<json::Value> Worker::start(Request &Fields) {
  // The coordinator finds out from the greeting that the protocols differ.
  if (Fields.get<int64_t>("protocol") != ProtocolVersion)
    return Greeting::ofThisProcess();
  auto Theirs = Fields.get<std::string>("scratch");
  auto Home = Fields.get<std::optional<std::string>>("home");
  if (!Home) {
    Where.Scratch = Theirs;
    return Greeting::ofThisProcess();
  }
  HeartbeatSeconds = Fields.get<double>("heartbeat");
  if (Error E = makeScratchDirectory().moveInto(Where.Scratch))
    return E;
  Alias = Theirs;
  *Home = replaceAll(*Home, Alias, Where.Scratch);
  if (Error E = makeParent(*Home + "/"))
    return E;
  if (std::error_code EC = sys::fs::set_current_path(*Home))
    return createFileError(*Home, EC);
  return Greeting::ofThisProcess();
}

/// A failure is stored and never tried again, so it must be the candidate's.
Error Worker::blameMachine(const Finished &Failure) const {
  if (Failure.How == Fault::Cancelled)
    return Error::success();
  return checkMachine(Where.Scratch, Failure.Summary + "\n" + Failure.Errors);
}

Expected<json::Value> Worker::execute(Request &Fields) {
  auto Line = Fields.get<Command>("command");
  if (Line.empty())
    return createStringError("no command to execute");
  Expected<Finished> End = Children.spawn(Line, {});
  if (!End)
    return End.takeError();
  if (End->How != Fault::None)
    if (Error E = blameMachine(*End))
      return E;
  return Execution{
      End->How, End->How == Fault::None ? asUTF8(End->Errors) : End->explain(),
      End->WallSeconds};
}

Expected<json::Value> Worker::load(Request &Fields) {
  auto P = Fields.get<Program>("program");
  auto Asked = Fields.get<Questions>("questions");
  if (Error E = Fields.check())
    return E;
  if (Error E = parseLevel(P.Level).moveInto(Stock.Level))
    return E;
  Stock.Words = stockVocabulary(Stock.Level, Asked.ForThesis);
  if (Error E = Compiler::load(std::move(P), std::move(Asked)).moveInto(Loaded))
    return E;
  return json::Object();
}

Expected<json::Value> Worker::inFork(function_ref<Expected<Artifact>()> Build,
                                     const Limits &L) {
  auto Reply = [&]() -> json::Value {
    BuildResult Result;
    Error Trouble =
        handleErrors(Build().moveInto(Result.Built), [&](CandidateError &E) {
          Result.How = E.InvalidIR ? Fault::InvalidIR : Fault::Failed;
          Result.Detail = asUTF8(StringRef(E.Detail).take_front(4000).rtrim());
        });
    return Trouble ? errorReply(std::move(Trouble)) : Result;
  };
  Expected<Finished> End =
      Children.fork([&] { return formatv("{0}", Reply()).str(); }, L);
  if (!End)
    return End.takeError();
  Expected<json::Value> Result =
      End->How == Fault::None
          ? json::parse(End->Output)
          : toJSON(BuildResult{End->How, "the compiler " + End->explain()});
  if (!Result)
    return Result;
  json::Object &Fields = *Result->getAsObject();
  Fields["seconds"] = End->WallSeconds;
  if (Fields.getString("fault") == faultName(Fault::None))
    return Result;
  if (End->How == Fault::None)
    End->Summary = ("failed: " + Fields.getString("error").value_or(
                                     Fields.getString("detail").value_or("")))
                       .str();
  if (Error E = blameMachine(*End))
    return E;
  return Result;
}

Expected<std::shared_ptr<Recipe>> Worker::recipe(const Request &Fields) const {
  if (Error E = Fields.check())
    return E;
  Expected<Plan> Candidate =
      Names(Stock.Words)
          .decodePlanText(Fields.raw("plan").getAsString().value_or(""));
  if (!Candidate)
    return Candidate.takeError();
  return std::make_shared<Recipe>(Recipe{Stock.Level, Stock.Words,
                                         std::move(Candidate->Compile),
                                         std::move(Candidate->Choices)});
}

Expected<json::Value> Worker::build(Request &Fields) {
  auto Directory = Fields.get<std::string>("directory");
  auto Saved = Fields.get<std::string>("checkpoint");
  auto Hot = Fields.get<Command>("hot");
  auto L = Fields.get<Limits>("limits");
  Expected<std::shared_ptr<Recipe>> R = recipe(Fields);
  if (!R)
    return R.takeError();
  // An earlier candidate, or an earlier try of this one, may have left files.
  discardDirectory(Directory);
  if (Error E = makeParent(Directory + "/"))
    return E;
  return inFork(
      [&]() -> Expected<Artifact> {
        if (Fields.raw("table") == true)
          if (Error E = Loaded->tabulateChoices())
            return E;
        return Hot.empty() ? Loaded->build(*R, Directory)
                           : Loaded->rebuild(**R, Directory, Saved, Hot);
      },
      L);
}

Expected<json::Value> Worker::checkpoint(Request &Fields) {
  auto Directory = Fields.get<std::string>("directory");
  auto L = Fields.get<Limits>("limits");
  Expected<std::shared_ptr<Recipe>> R = recipe(Fields);
  if (!R)
    return R.takeError();
  return inFork(
      [&]() -> Expected<Artifact> {
        if (Error E = Loaded->checkpoint(*R, Directory))
          return E;
        return Artifact();
      },
      L);
}

Expected<json::Value> Worker::inspect(Request &Fields) {
  auto Directory = Fields.get<std::string>("directory");
  auto Options = Fields.get<Command>("options");
  if (Error E = Fields.check())
    return E;
  return inFork(
      [&] {
        return Loaded->inspect(Directory, Directory + "/relinked", Options);
      },
      {});
}

Expected<json::Value> Worker::link(Request &Fields) {
  auto P = Fields.get<Program>("program");
  LinkRequest Wanted{Fields.get<std::string>("objects"),
                     Fields.get<std::string>("output")};
  Wanted.PackInputs = Fields.get<bool>("pack");
  if (Error E = Fields.check())
    return E;
  return inFork(
      [&]() -> Expected<Artifact> {
        if (Error E = linkInProcess(P, Wanted).takeError())
          return E;
        return Artifact();
      },
      {});
}

Expected<json::Value> Worker::runOnce(Request &Fields) {
  auto W = Fields.get<Workload>("workload");
  auto Binary = Fields.get<std::string>("binary");
  auto L = Fields.get<Limits>("limits");
  if (Error E = Fields.check())
    return E;
  return run(W, Binary, L);
}

Expected<json::Value> Worker::runRace(Request &Fields) {
  auto Baseline = Fields.get<std::string>("baseline");
  auto Binaries = Fields.get<Command>("binaries");
  auto Rules = Fields.get<RaceRules>("rules");
  Random Rng(Fields.get<uint64_t>("seed"));
  if (Error E = Fields.check())
    return E;
  std::string Key = messageLine(Fields.raw("harness"));
  if (!Harnesses.count(Key)) {
    Expected<Harness> New =
        Harness::adopt(*this, Fields.raw("harness"), Baseline);
    if (!New)
      return New.takeError();
    Harnesses.emplace(Key, std::move(*New));
  }
  const Harness &Runs = Harnesses.at(Key);
  std::vector<RaceResult> Results;
  if (Rules.MaxLaps) {
    if (Error E = Runs.race(Baseline, Binaries, Rules, Rng).moveInto(Results))
      return E;
    return json::Object{{"results", Results}};
  }
  for (StringRef Binary : Binaries) {
    Expected<RunResult> Seen = Runs.run(Binary);
    if (!Seen)
      return Seen.takeError();
    Results.push_back({{}, Seen->How, Seen->Detail});
  }
  return json::Object{{"results", Results}};
}

Expected<json::Value> Worker::handle(Request &Fields) {
  auto Action = Fields.get<std::string>("do");
  if (Action == "start")
    return start(Fields);
  if (Where.Scratch.empty())
    return createStringError("the first request must be 'start'");
  json::Value Files = Fields.raw("files");
  if (const json::Array *Each = Files.getAsArray())
    for (const json::Value &File : *Each)
      if (Error E = storeFile(File, Where.Scratch))
        return E;
  if (Action == "store")
    return json::Object();
  if (Action == "execute")
    return execute(Fields);
  if (Action == "link")
    return link(Fields);
  if (Action == "load")
    return load(Fields);
  if (Action == "run" || Action == "race") {
    Where.Name = Fields.get<std::string>("name");
    Where.IsLibrary = Fields.get<bool>("library");
    return Action == "run" ? runOnce(Fields) : runRace(Fields);
  }
  if (Action == "outline" && Loaded)
    return json::Object{{"outline", Loaded->outline()},
                        {"choices", Loaded->choices()}};
  if (Action == "build" && Loaded)
    return build(Fields);
  if (Action == "checkpoint" && Loaded)
    return checkpoint(Fields);
  if (Action == "inspect" && Loaded)
    return inspect(Fields);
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
      json::Value Message = std::move(*Parsed);
      Request Fields(Message);
      if (Fields.raw("do") == "cancel")
        continue;
      LastSpoke = steadySeconds();
      Expected<json::Value> Handled = handle(Fields);
      json::Value Reply =
          Handled ? std::move(*Handled) : errorReply(Handled.takeError());
      (*Reply.getAsObject())["id"] = Fields.raw("id");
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
