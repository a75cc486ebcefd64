//===- Cluster.cpp - Workers on other machines ----------------------------===//

#include "Poset/Remote/Cluster.h"
#include "Poset/Capture/Relocate.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

Cluster::Cluster(PoolOptions Options, const RunDirectory &Where)
    : Warn(Options.Warn), SilenceSeconds(Options.SilenceSeconds),
      Pool(std::move(Options)), Where(Where) {}

Error Cluster::greet(const Greeting &Theirs) {
  if (Theirs.Protocol != ProtocolVersion)
    return createStringError(
        formatv("the one on {0} speaks protocol {1}, not {2}; install this "
                "release of llvm-poset there",
                Theirs.Host, Theirs.Protocol, ProtocolVersion));
  if (Theirs.LLVM != LLVM_VERSION_STRING) {
    std::string Difference =
        formatv("on {0} has LLVM {1}, not {2}", Theirs.Host, Theirs.LLVM,
                LLVM_VERSION_STRING);
    if (StringRef(Theirs.LLVM).split('.').first !=
        std::to_string(LLVM_VERSION_MAJOR))
      return createStringError("the one " + Difference);
    if (Versions.insert(Theirs.LLVM).second)
      Warn("the worker " + Difference +
           ", so its code may differ from clang's here");
  }
  std::string Description = Theirs.Host + " (" + Theirs.CPU + ")";
  if (Processors.empty())
    FirstWorker = Description;
  if (Processors.insert(Theirs.CPU).second && Processors.size() > 1)
    Warn(
        "workers have different processors, so a gain may hold for only one: " +
        FirstWorker + " and " + Description);
  return Error::success();
}

Error Cluster::sendFiles(
    const std::map<std::string, std::string> &SourceByPath) {
  constexpr size_t BytesAtOnce = 4 << 20;
  StoreRequest Batch;
  size_t Bytes = 0;
  auto Flush = [&] {
    Pool.addSetup({ask(std::exchange(Batch, {}))});
    Bytes = 0;
  };
  for (const auto &[Path, Source] : SourceByPath) {
    Expected<std::string> Contents = Source.empty() ? "" : readFile(Source);
    if (!Contents)
      return Contents.takeError();
    for (size_t Offset = 0; Offset == 0 || Offset < Contents->size();
         Offset += BytesAtOnce) {
      StringRef Part = StringRef(*Contents).substr(Offset, BytesAtOnce);
      Batch.Files.push_back({Path, encodeBase64(Part), /*Append=*/Offset != 0});
      Bytes += Part.size();
      if (Bytes >= BytesAtOnce)
        Flush();
    }
  }
  Flush();
  return Error::success();
}

Error Cluster::start(FileBundle Files) {
  Workloads = std::move(Files);
  StartRequest Request{Where.Scratch, root() + Workloads.workingDirectory(),
                       SilenceSeconds / 4};
  Pool.addSetup({ask(Request, [this](const Greeting &Theirs) -> NextExchange {
    if (Error E = greet(Theirs))
      return E;
    return nullptr;
  })});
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

Error Cluster::load(Program P, const BuildQueries &Queries) {
  if (Error E = sendFiles(relocate(P, root())))
    return E;
  Pool.addSetup({ask(LoadRequest{std::move(P), Queries})});
  return Error::success();
}

Expected<Command> Cluster::enclose(ArrayRef<std::string> Binaries,
                                   StoreRequest &Request) const {
  Command Paths;
  for (const std::string &Binary : Binaries) {
    Paths.push_back(formatv("{0}/enclosed/{1}", Where.Scratch, Paths.size()));
    Command Parts = listDirectory(companionDirectory(Binary));
    Parts.push_back(Binary);
    for (const std::string &Part : Parts) {
      Expected<std::string> Contents = readFile(Part);
      if (!Contents)
        return Contents.takeError();
      Request.Files.push_back(
          {Paths.back() + Part.substr(Binary.size()), encodeBase64(*Contents)});
    }
  }
  return Paths;
}

Expected<Observation> Cluster::run(const Workload &W, StringRef Binary,
                                   const Limits &L) {
  RunRequest Request{Workloads.relocate(W, root()), "", Where, L};
  Expected<Command> Paths = enclose(Binary.str(), Request.First);
  if (!Paths)
    return Paths.takeError();
  Request.Binary = Paths->front();

  Observation Result;
  auto OnReply = [&](Observation Seen) -> NextExchange {
    if (Seen.Status == Fault::None && !W.Probed &&
        Seen.Digests.size() != 1 + W.CheckFiles.size())
      return createStringError("its reply does not fit the workload");
    Result = std::move(Seen);
    return nullptr;
  };
  if (Error E = Pool.call(Job{ask(Request, OnReply)}))
    return E;
  return Result;
}

static bool fitsRace(const RaceResult &R, size_t NumWorkloads) {
  auto IsComplete = [&](const Costs &Repetition) {
    return Repetition.size() == NumWorkloads &&
           all_of(Repetition,
                  [](double Cost) { return Cost > 0 && std::isfinite(Cost); });
  };
  const Pairs &P = R.Samples;
  return P.Challenger.size() == P.Baseline.size() &&
         all_of(P.Challenger, IsComplete) && all_of(P.Baseline, IsComplete) &&
         (R.Status != Fault::None || !P.Challenger.empty());
}

std::shared_ptr<const Exchange>
Cluster::askToRace(const Harness &Runs, StringRef Baseline,
                   ArrayRef<std::string> Binaries, const RaceRules &Rules,
                   uint64_t Seed, RaceCallback OnResults,
                   StoreRequest First) const {
  RaceRequest Request{
      Runs.calibration(), Baseline.str(), Binaries.vec(), Where, Rules, Seed,
      std::move(First)};
  for (Workload &W : Request.Runs.Workloads)
    W = Workloads.relocate(W, root());
  return ask(Request,
             [&Runs, Count = Binaries.size(), OnResults = std::move(OnResults)](
                 RaceRequest::Reply Reply) -> NextExchange {
               if (Reply.Results.size() != Count ||
                   !all_of(Reply.Results, [&](const RaceResult &R) {
                     return fitsRace(R, Runs.workloads().size());
                   }))
                 return createStringError("its reply does not fit the race");
               return OnResults(std::move(Reply.Results));
             });
}

Expected<std::vector<RaceResult>> Cluster::race(const Harness &Runs,
                                                StringRef Baseline,
                                                ArrayRef<std::string> Binaries,
                                                const RaceRules &Rules,
                                                Random &Rng) {
  std::vector<RaceResult> Results(Binaries.size());
  std::vector<Job> Jobs;
  size_t AtOnce = Rules.MaxRepetitions ? Binaries.size() : 1;
  for (size_t First = 0; First != Binaries.size(); First += AtOnce) {
    Command All{Baseline.str()};
    append_range(All, Binaries.slice(First, AtOnce));
    StoreRequest Files;
    if (Error E = enclose(All, Files).moveInto(All))
      return E;
    auto Keep = [Into = &Results[First]](std::vector<RaceResult> Some) {
      std::move(Some.begin(), Some.end(), Into);
      return nullptr;
    };
    Jobs.push_back(
        {askToRace(Runs, All.front(), ArrayRef(All).drop_front(), Rules,
                   Rng.below(UINT32_MAX), Keep, std::move(Files))});
  }
  if (Error E = Pool.call(Jobs))
    return E;
  return Results;
}
