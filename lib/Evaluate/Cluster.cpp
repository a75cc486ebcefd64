//===- Cluster.cpp - Workers on other machines ----------------------------===//

#include "Poset/Evaluate/Cluster.h"
#include "Poset/Program/Relocate.h"
#include "Poset/Support/Files.h"
#include "Protocol.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

using NextRequest = Expected<std::optional<json::Object>>;

static NextRequest ignoreReply(const json::Value &) { return std::nullopt; }

Cluster::Cluster(PoolOptions Options, const Stage &Where)
    : Warn(Options.Warn), SilenceSeconds(Options.SilenceSeconds),
      Pool(std::move(Options)), Where(Where) {}

Error Cluster::greet(const json::Value &Reply) {
  Expected<Greeting> Theirs = decodeAs<Greeting>(Reply, "greeting");
  if (!Theirs)
    return Theirs.takeError();
  if (Theirs->Protocol != ProtocolVersion)
    return createStringError(
        formatv("the one on {0} speaks protocol {1}, not {2}; install this "
                "release of llvm-poset there",
                Theirs->Host, Theirs->Protocol, ProtocolVersion));
  if (Theirs->LLVM != LLVM_VERSION_STRING) {
    std::string Difference =
        formatv("on {0} has LLVM {1}, not {2}", Theirs->Host, Theirs->LLVM,
                LLVM_VERSION_STRING);
    if (StringRef(Theirs->LLVM).split('.').first !=
        std::to_string(LLVM_VERSION_MAJOR))
      return createStringError("the one " + Difference);
    if (Versions.insert(Theirs->LLVM).second)
      Warn("the worker " + Difference +
           ", so its code may differ from clang's here");
  }
  std::string Description = Theirs->Host + " (" + Theirs->CPU + ")";
  if (Processors.empty())
    FirstWorker = Description;
  if (Processors.insert(Theirs->CPU).second && Processors.size() > 1)
    Warn(
        "workers have different processors, so a gain may hold for only one: " +
        FirstWorker + " and " + Description);
  return Error::success();
}

Error Cluster::sendFiles(
    const std::map<std::string, std::string> &SourceByPath) {
  constexpr size_t BytesAtOnce = 4 << 20;
  json::Array Batch;
  size_t Bytes = 0;
  auto Flush = [&] {
    Pool.addSetup(
        {json::Object{{"do", "store"}, {"files", std::exchange(Batch, {})}},
         ignoreReply});
    Bytes = 0;
  };
  for (const auto &[Path, Source] : SourceByPath) {
    Expected<std::string> Contents = Source.empty() ? "" : readFile(Source);
    if (!Contents)
      return Contents.takeError();
    for (size_t Offset = 0; Offset == 0 || Offset < Contents->size();
         Offset += BytesAtOnce) {
      StringRef Part = StringRef(*Contents).substr(Offset, BytesAtOnce);
      Batch.push_back(encodeFile(Path, Part, /*Append=*/Offset));
      Bytes += Part.size();
      if (Bytes >= BytesAtOnce)
        Flush();
    }
  }
  Flush();
  return Error::success();
}

Error Cluster::start(Shipment Files) {
  Workloads = std::move(Files);
  Pool.addSetup({json::Object{{"do", "start"},
                              {"protocol", ProtocolVersion},
                              {"scratch", Where.Scratch},
                              {"home", root() + Workloads.workingDirectory()},
                              {"heartbeat", SilenceSeconds / 4}},
                 [this](const json::Value &Reply) -> NextRequest {
                   if (Error E = greet(Reply))
                     return E;
                   return std::nullopt;
                 }});
  std::map<std::string, std::string> Moved;
  for (const auto &[Path, Source] : Workloads.files())
    Moved[root() + Path] = Source;
  return sendFiles(Moved);
}

Error Cluster::send(ArrayRef<std::string> Paths) {
  std::map<std::string, std::string> Files;
  for (StringRef Path : Paths)
    for (const std::string &File : listFiles(Path))
      Files[File] = File;
  return sendFiles(Files);
}

Error Cluster::load(Program P, const Questions &Asked, StringRef LinkInputs) {
  if (Error E = sendFiles(relocate(P, Where.Scratch, root(), LinkInputs)))
    return E;
  Pool.addSetup(
      {json::Object{{"do", "load"}, {"program", P}, {"questions", Asked}},
       ignoreReply});
  return Error::success();
}

Expected<Command> Cluster::enclose(ArrayRef<std::string> Binaries,
                                   json::Object &Request) const {
  Command Paths;
  json::Array Files;
  for (const std::string &Binary : Binaries) {
    Paths.push_back(formatv("{0}/enclosed/{1}", Where.Scratch, Paths.size()));
    Command Parts = listDirectory(companionDirectory(Binary));
    Parts.push_back(Binary);
    for (const std::string &Part : Parts) {
      Expected<std::string> Contents = readFile(Part);
      if (!Contents)
        return Contents.takeError();
      Files.push_back(
          encodeFile(Paths.back() + Part.substr(Binary.size()), *Contents));
    }
  }
  Request["files"] = std::move(Files);
  return Paths;
}

Expected<Observation> Cluster::run(const Workload &W, StringRef Binary,
                                   const Limits &L) {
  json::Object Request =
      runRequest(Workloads.relocate(W, root()), "", Where, L);
  Expected<Command> Paths = enclose(Binary.str(), Request);
  if (!Paths)
    return Paths.takeError();
  Request["binary"] = Paths->front();
  Observation Seen;
  auto Accept = [&](const json::Value &Reply) -> NextRequest {
    if (Error E = decodeAs<Observation>(Reply, "reply").moveInto(Seen))
      return E;
    if (Seen.How == Fault::None &&
        Seen.Digests.size() != 1 + W.CheckFiles.size())
      return createStringError("its reply does not fit the workload");
    return std::nullopt;
  };
  if (Error E = Pool.call({std::move(Request), Accept}))
    return E;
  return Seen;
}

json::Object Cluster::raceRequest(const Harness &Runs, StringRef Baseline,
                                  ArrayRef<std::string> Binaries,
                                  const RaceRules &Rules, uint64_t Seed) const {
  std::vector<Workload> Moved;
  for (const Workload &W : Runs.workloads())
    Moved.push_back(Workloads.relocate(W, root()));
  return json::Object{{"do", "race"},
                      {"harness", Runs.describe(Moved)},
                      {"baseline", Baseline.str()},
                      {"binaries", Binaries.vec()},
                      {"name", Where.Name},
                      {"library", Where.IsLibrary},
                      {"rules", Rules},
                      {"seed", Seed}};
}

Expected<std::vector<RaceResult>> Cluster::decodeRace(const json::Value &Reply,
                                                      const Harness &Runs,
                                                      size_t NumBinaries,
                                                      bool NeedsLaps) {
  const json::Value *List = Reply.getAsObject()->get("results");
  auto Results =
      decodeAs<std::vector<RaceResult>>(List ? *List : nullptr, "results");
  auto IsLap = [&](const Costs &Lap) {
    return Lap.size() == Runs.workloads().size() &&
           all_of(Lap,
                  [](double Cost) { return Cost > 0 && std::isfinite(Cost); });
  };
  auto Fits = [&](const RaceResult &R) {
    const Pairs &P = R.Laps;
    return P.Challenger.size() == P.Baseline.size() &&
           all_of(P.Challenger, IsLap) && all_of(P.Baseline, IsLap) &&
           (R.How != Fault::None || !NeedsLaps || !P.Challenger.empty());
  };
  if (Results && (Results->size() != NumBinaries || !all_of(*Results, Fits)))
    return createStringError("its reply does not fit the race");
  return Results;
}

Expected<std::vector<RaceResult>> Cluster::race(const Harness &Runs,
                                                StringRef Baseline,
                                                ArrayRef<std::string> Binaries,
                                                const RaceRules &Rules,
                                                Random &Rng) {
  Command All{Baseline.str()};
  append_range(All, Binaries);
  json::Object Enclosed;
  if (Error E = enclose(All, Enclosed).moveInto(All))
    return E;
  json::Object Request =
      raceRequest(Runs, All.front(), ArrayRef(All).drop_front(), Rules,
                  Rng.below(UINT32_MAX));
  Request["files"] = std::move(Enclosed["files"]);
  std::vector<RaceResult> Results;
  auto Accept = [&](const json::Value &Reply) -> NextRequest {
    if (Error E = decodeRace(Reply, Runs, Binaries.size(), /*NeedsLaps=*/true)
                      .moveInto(Results))
      return E;
    return std::nullopt;
  };
  if (Error E = Pool.call({std::move(Request), Accept}))
    return E;
  return Results;
}
