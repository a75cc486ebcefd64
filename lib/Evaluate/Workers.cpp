//===- Workers.cpp - What workers can be asked to do ----------------------===//

#include "Poset/Evaluate/Workers.h"
#include "Poset/Model/Names.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "Protocol.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <sys/resource.h>

using namespace llvm;
using namespace poset;

json::Value poset::toJSON(const Execution &E) {
  return json::Object{
      {"fault", E.How}, {"messages", E.Messages}, {"seconds", E.Seconds}};
}

bool poset::fromJSON(const json::Value &JSON, Execution &E, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("fault", E.How) &&
         Fields.map("messages", E.Messages) && Fields.map("seconds", E.Seconds);
}

void poset::discardDirectory(StringRef Directory) {
  if (!Directory.empty())
    consumeError(errorCodeToError(sys::fs::remove_directories(Directory)));
}

template <typename T>
static Expected<T> call(WorkerPool &Pool, json::Object Request) {
  T Result;
  if (Error E = Pool.call({std::move(Request), decodeInto(Result)}))
    return E;
  return Result;
}

Workers::~Workers() {
  Local.reset();
  discardDirectory(Where.Scratch);
}

Error Workers::start(StringRef Executable, unsigned Count, Warner Warn) {
  if (Error E = makeScratchDirectory().moveInto(Where.Scratch))
    return E;
  Warning = Warn;
  Local = std::make_unique<WorkerPool>(
      PoolOptions{Executable.str(), "", Count, 0, 0, std::move(Warn)});
  Local->stopWhen([this] { return Stop(); });
  Local->addSetup({json::Object{{"do", "start"},
                                {"protocol", ProtocolVersion},
                                {"scratch", Where.Scratch}},
                   [](const json::Value &) { return std::nullopt; }});
  return Error::success();
}

Error Workers::reach(const Elsewhere &There, Shipment Files, Warner Warn) {
  if (!There.BoardLauncher.empty())
    return Board::connect(There.BoardLauncher, std::move(Files), Where,
                          There.SilenceSeconds, Stop)
        .moveInto(Target);
  // Each worker takes two descriptors.
  rlimit Open{};
  getrlimit(RLIMIT_NOFILE, &Open);
  Open.rlim_cur =
      std::min<rlim_t>(Open.rlim_max, Open.rlim_cur + 4UL * There.Count);
  setrlimit(RLIMIT_NOFILE, &Open);
  Remote = std::make_unique<Cluster>(
      PoolOptions{There.Executable, There.Launcher, There.Count,
                  There.SilenceSeconds, There.LaunchSeconds, std::move(Warn)},
      Where);
  WorkerPool &Pool = Remote->pool();
  Pool.stopWhen([this] { return Stop(); });
  if (Error E = Remote->start(std::move(Files)))
    return E;
  return Pool.waitUntil([&] { return Pool.numReady(); });
}

Site &Workers::site() {
  if (Remote)
    return *Remote;
  if (Target)
    return *Target;
  return *this;
}

void Workers::giveUpSampling(StringRef Why) {
  SamplingRefused = true;
  Warning("cannot sample the workloads, so each candidate rebuilds every file "
          "and function: " +
          Why);
}

Expected<std::string> Workers::makeDirectory() {
  std::string Directory =
      Where.Scratch + "/" + std::to_string(NumDirectories++);
  if (std::error_code EC = sys::fs::create_directory(Directory))
    return createFileError(Directory, EC);
  return Directory;
}

void Workers::execute(const Command &Line, Execution &Result) {
  Local->submit(
      {json::Object{{"do", "execute"}, {"command", Line}}, decodeInto(Result)});
}

void Workers::expectBinariesOf(const Program &P) {
  Where.Name = P.Name;
  Where.IsLibrary = P.isSharedLibrary();
}

Expected<BuildResult> Workers::link(const Program &P,
                                    const LinkRequest &Request) {
  return call<BuildResult>(*Local, json::Object{{"do", "link"},
                                                {"program", P},
                                                {"objects", Request.Objects},
                                                {"output", Request.Output},
                                                {"pack", Request.PackInputs}});
}

Expected<Outline> Workers::load(const Program &P, const Questions &Asked) {
  Expected<OptimizationLevel> Level = parseLevel(P.Level);
  if (!Level)
    return Level.takeError();
  Words = stockVocabulary(*Level, Asked.ForThesis);
  expectBinariesOf(P);
  Local->addSetup(
      {json::Object{{"do", "load"}, {"program", P}, {"questions", Asked}},
       [](const json::Value &) { return std::nullopt; }});
  Outline Functions;
  auto Accept =
      [&](const json::Value &Reply) -> Expected<std::optional<json::Object>> {
    json::Path::Root Root("reply");
    json::ObjectMapper Fields(Reply, Root);
    if (!Fields.map("outline", Functions) || !Fields.map("choices", Choices))
      return Root.getError();
    return std::nullopt;
  };
  if (Error E = Local->call({json::Object{{"do", "outline"}}, Accept}))
    return E;
  return Functions;
}

Expected<BuildResult> Workers::loadCluster(const Program &P,
                                           const Questions &Asked,
                                           StringRef Directory) {
  Expected<std::string> Packed = makeDirectory();
  if (!Packed)
    return Packed.takeError();
  LinkRequest Request{Directory.str(), *Packed};
  Request.PackInputs = true;
  Expected<BuildResult> Linked = link(P, Request);
  if (!Linked || Linked->How != Fault::None)
    return Linked;
  std::string Inputs = *Packed + "/inputs";
  if (Error E = makeParent(Inputs + "/"))
    return E;
  for (size_t I = 0; I != P.Links.size(); ++I) {
    Execution Unpacked;
    execute({"tar", "-xf", formatv("{0}/{1}.tar", *Packed, I), "-C", Inputs,
             "--strip-components=1"},
            Unpacked);
    if (Error E = wait())
      return E;
    if (Unpacked.How != Fault::None)
      return createStringError("tar " + Unpacked.Messages);
  }
  if (Error E =
          Remote->send({binaryPath(Directory), libraryDirectory(Directory)}))
    return E;
  if (Error E = Remote->load(P, Asked, Inputs))
    return E;
  return call<BuildResult>(
      Remote->pool(),
      buildRequest({{Words.reference(), {}}}, clusterDirectory(), {}, {}));
}

json::Object Workers::buildRequest(const Plan &Candidate, StringRef Directory,
                                   const Limits &L,
                                   const Checkpoint &From) const {
  return json::Object{{"do", "build"},
                      {"plan", Names(Words).encodeAsText(Candidate)},
                      {"directory", Directory.str()},
                      {"checkpoint", From.Directory},
                      {"hot", From.Hot.Symbols},
                      {"limits", L}};
}

void Workers::build(const Plan &Candidate, StringRef Directory, const Limits &L,
                    const Checkpoint &From,
                    std::function<Error(BuildResult)> OnBuilt, bool WithTable) {
  json::Object Request = buildRequest(Candidate, Directory, L, From);
  Request["table"] = WithTable;
  auto Result = std::make_shared<BuildResult>();
  Local->submit({std::move(Request), decodeInto(*Result),
                 [Result, OnBuilt = std::move(OnBuilt)](StringRef WhySetAside) {
                   return OnBuilt(
                       WhySetAside.empty()
                           ? std::move(*Result)
                           : BuildResult{Fault::SetAside, WhySetAside.str()});
                 },
                 /*IsCandidate=*/true});
}

Expected<BuildResult> Workers::checkpoint(const Plan &Base, StringRef Directory,
                                          const Limits &L) {
  return call<BuildResult>(
      *Local, json::Object{{"do", "checkpoint"},
                           {"plan", Names(Words).encodeAsText(Base)},
                           {"directory", Directory},
                           {"limits", L}});
}

Expected<BuildResult> Workers::inspect(StringRef Directory,
                                       const Command &LinkOptions) {
  return call<BuildResult>(*Local, json::Object{{"do", "inspect"},
                                                {"directory", Directory},
                                                {"options", LinkOptions}});
}

Expected<Observation> Workers::run(const Workload &W, StringRef Binary,
                                   const Limits &L) {
  return call<Observation>(*Local, runRequest(W, Binary, Where, L));
}
