//===- Worker.cpp - The process that builds and runs ----------------------===//

#include "Poset/Evaluate/Worker.h"
#include "Poset/Evaluate/Workers.h"
#include "Poset/Model/Names.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Program/Linker.h"
#include "Poset/Support/JSON.h"
#include "Protocol.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <unistd.h>

using namespace llvm;
using namespace poset;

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

class Worker {
public:
  Worker() = default;
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker() {
    if (!Scratch.empty())
      consumeError(errorCodeToError(sys::fs::remove_directories(Scratch)));
  }

  Expected<json::Value> handle(StringRef Action, Request &Fields);

private:
  Expected<json::Value> start(Request &Fields);
  Expected<json::Value> execute(Request &Fields);
  Expected<json::Value> load(Request &Fields);
  Expected<json::Value> build(Request &Fields);
  Expected<json::Value> checkpoint(Request &Fields);
  Expected<json::Value> inspect(Request &Fields);
  Expected<json::Value> link(Request &Fields);
  Expected<json::Value> run(Request &Fields);
  Expected<std::shared_ptr<Recipe>> recipe(const Request &Fields) const;
  Expected<json::Value> inFork(function_ref<Expected<Artifact>()> Build,
                               const Limits &L);

  Supervisor Children{STDIN_FILENO};
  std::string Scratch;
  std::unique_ptr<Compiler> Loaded;
  Recipe Stock;
};

} // namespace

static std::string asUTF8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

static json::Value errorReply(Error E) {
  return json::Object{{"error", asUTF8(toString(std::move(E)))}};
}

Expected<json::Value> Worker::start(Request &Fields) {
  if (Fields.get<int64_t>("version") != ProtocolVersion)
    return createStringError("the worker is of another version");
  Scratch = Fields.get<std::string>("scratch");
  return json::Object();
}

Expected<json::Value> Worker::execute(Request &Fields) {
  auto Line = Fields.get<Command>("command");
  if (Line.empty())
    return createStringError("no command to execute");
  Expected<Finished> End = Children.spawn(Line, {});
  if (!End)
    return End.takeError();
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
  Stock.Words = stockVocabulary(Stock.Level);
  if (Error E = Compiler::load(std::move(P), std::move(Asked)).moveInto(Loaded))
    return E;
  return json::Object{{"outline", Loaded->outline()}};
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
  if (Result)
    (*Result->getAsObject())["seconds"] = End->WallSeconds;
  return Result;
}

Expected<std::shared_ptr<Recipe>> Worker::recipe(const Request &Fields) const {
  if (Error E = Fields.check())
    return E;
  Expected<Plan> Candidate = Names(Stock.Words).decodePlan(Fields.raw("plan"));
  if (!Candidate)
    return Candidate.takeError();
  return std::make_shared<Recipe>(
      Recipe{Stock.Level, Stock.Words, std::move(Candidate->Compile)});
}

Expected<json::Value> Worker::build(Request &Fields) {
  auto Directory = Fields.get<std::string>("directory");
  auto Saved = Fields.get<std::string>("checkpoint");
  auto Hot = Fields.get<Command>("hot");
  auto L = Fields.get<Limits>("limits");
  Expected<std::shared_ptr<Recipe>> R = recipe(Fields);
  if (!R)
    return R.takeError();
  return inFork(
      [&] {
        return Hot.empty() ? Loaded->build(*R, Directory)
                           : Loaded->rebuild(**R, Directory, Saved, Hot);
      },
      L);
}

Expected<json::Value> Worker::checkpoint(Request &Fields) {
  auto Directory = Fields.get<std::string>("directory");
  auto Sampler = Fields.get<std::string>("sampler");
  auto L = Fields.get<Limits>("limits");
  Expected<std::shared_ptr<Recipe>> R = recipe(Fields);
  if (!R)
    return R.takeError();
  return inFork(
      [&]() -> Expected<Artifact> {
        if (Error E = Loaded->checkpoint(*R, Directory, Sampler))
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
  auto Directory = Fields.get<std::string>("directory");
  auto Sampler = Fields.get<std::string>("sampler");
  if (Error E = Fields.check())
    return E;
  return inFork(
      [&]() -> Expected<Artifact> {
        if (Error E =
                linkInProcess(P, {Directory, Directory, Sampler}).takeError())
          return E;
        return Artifact();
      },
      {});
}

Expected<json::Value> Worker::run(Request &Fields) {
  auto W = Fields.get<Workload>("workload");
  auto Binary = Fields.get<std::string>("binary");
  auto Name = Fields.get<std::string>("name");
  auto IsLibrary = Fields.get<bool>("library");
  auto L = Fields.get<Limits>("limits");
  if (Error E = Fields.check())
    return E;
  std::string Stage = Scratch + "/run";
  if (std::error_code EC = sys::fs::create_directory(Stage))
    return createFileError(Stage, EC);
  return observe(Children, W, Binary, {Stage + "/" + Name, IsLibrary}, L);
}

Expected<json::Value> Worker::handle(StringRef Action, Request &Fields) {
  if (Action == "start")
    return start(Fields);
  if (Action == "execute")
    return execute(Fields);
  if (Action == "load")
    return load(Fields);
  if (Action == "link")
    return link(Fields);
  if (Action == "run")
    return run(Fields);
  if (Action == "build" && Loaded)
    return build(Fields);
  if (Action == "checkpoint" && Loaded)
    return checkpoint(Fields);
  if (Action == "inspect" && Loaded)
    return inspect(Fields);
  return createStringError("unexpected request '" + Action + "'");
}

Error poset::serveRequests() {
  if (isatty(STDIN_FILENO))
    return createStringError("a worker is started by the trainer, not by hand");
  Worker Self;
  while (std::optional<json::Value> Message =
             expectedToOptional(receiveMessage(STDIN_FILENO))) {
    Request Fields(*Message);
    auto Action = Fields.get<std::string>("do");
    if (Action == "cancel")
      continue;
    Expected<json::Value> Reply = Self.handle(Action, Fields);
    if (errorToBool(sendMessage(
            STDOUT_FILENO, Reply ? *Reply : errorReply(Reply.takeError()))))
      break;
  }
  return Error::success();
}
