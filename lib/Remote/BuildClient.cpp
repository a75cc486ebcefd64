//===- BuildClient.cpp - What workers can be asked to do ------------------===//

#include "Poset/Remote/BuildClient.h"
#include "Poset/Build/Profile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <set>
#include <sys/resource.h>

using namespace llvm;
using namespace poset;

BuildClient::~BuildClient() {
  Local.reset();
  discardDirectory(Where.Scratch);
}

Error BuildClient::start(StringRef Executable, unsigned Count, Warner Warn) {
  if (Error E = makeScratchDirectory().moveInto(Where.Scratch))
    return E;
  Warning = Warn;
  NumWorkers = Count;
  Local = std::make_unique<WorkerPool>(
      PoolOptions{Executable.str(), "", Count, 0, 0, std::move(Warn)});
  Local->stopWhen([this] { return Stop(); });
  Local->addSetup({ask(StartRequest{Where.Scratch})});
  return Error::success();
}

Error BuildClient::reach(const RemoteOptions &There, FileBundle Files) {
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
                  There.SilenceSeconds, There.LaunchSeconds, Warning},
      Where);
  WorkerPool &Pool = Remote->pool();
  Pool.stopWhen([this] { return Stop(); });
  if (Error E = Remote->start(std::move(Files)))
    return E;
  return Pool.waitUntil([&] { return Pool.numReady(); });
}

Runner &BuildClient::runner() {
  if (Remote)
    return *Remote;
  if (Target)
    return *Target;
  return *this;
}

Expected<std::vector<Hit>>
BuildClient::takeSamples(ArrayRef<Workload> Workloads, StringRef Binary,
                         const Limits &L) {
  constexpr size_t EnoughSamples = 4000;
  constexpr double EnoughSeconds = 2.5;
  std::vector<Hit> Samples;
  for (double Began = steadySeconds(); canSample() &&
                                       countSamples(Samples) < EnoughSamples &&
                                       steadySeconds() - Began < EnoughSeconds;)
    for (Workload W : Workloads) {
      W.Sampled = true;
      Expected<Observation> Seen = runner().run(W, Binary, L);
      if (!Seen)
        return Seen.takeError();
      SamplingRefused = Seen->SamplingRefused;
      if (SamplingRefused)
        Warning("cannot sample the workloads, so each candidate rebuilds every "
                "file and function: " +
                Seen->Detail);
      if (Seen->Status != Fault::None)
        return std::vector<Hit>();
      append_range(Samples, Seen->Samples);
    }
  return Samples;
}

Expected<std::string> BuildClient::makeDirectory() {
  std::string Directory =
      Where.Scratch + "/" + std::to_string(NumDirectories++);
  if (std::error_code EC = sys::fs::create_directory(Directory))
    return createFileError(Directory, EC);
  return Directory;
}

Expected<std::vector<Execution>> BuildClient::execute(ArrayRef<Command> Lines) {
  std::vector<Execution> Results(Lines.size());
  for (auto [Line, Result] : zip(Lines, Results))
    Local->submit({askInto(ExecuteRequest{Line}, Result)});
  if (Error E = Local->wait())
    return E;
  return Results;
}

Expected<Command> BuildClient::runAll(StringRef Program,
                                      ArrayRef<Command> Lines) {
  Expected<std::vector<Execution>> Results = execute(Lines);
  if (!Results)
    return Results.takeError();
  Command Messages;
  for (Execution &Result : *Results) {
    if (Result.Status != Fault::None)
      return createStringError(Program + " " + Result.Messages);
    Messages.push_back(std::move(Result.Messages));
  }
  return Messages;
}

void BuildClient::expectBinariesOf(const Program &P) {
  Where.Name = P.Name;
  Where.IsLibrary = P.isSharedLibrary();
}

Error BuildClient::runBeside(ArrayRef<std::string> Binaries) {
  if (Remote || Target || Binaries.empty())
    return Error::success();
  // These directories are made anew, with a link to all else that is in them.
  std::set<std::string> Directories, Own;
  for (StringRef Binary : Binaries) {
    SmallString<256> Path;
    if (sys::fs::real_path(Binary, Path))
      continue;
    if (Own.empty())
      Where.Home = sys::path::parent_path(Path).rtrim('/');
    Own.emplace(Path);
    for (StringRef Up = Path; !(Up = sys::path::parent_path(Up)).empty();)
      Directories.emplace(Up);
  }
  for (const std::string &Directory : Directories) {
    if (Error E = makeParent(Where.root() + Directory + "/"))
      return E;
    for (const std::string &Path : listDirectory(Directory))
      if (SmallString<256> Real; !Directories.count(Path) &&
                                 !sys::fs::real_path(Path, Real) &&
                                 !Own.count(std::string(Real)))
        if (std::error_code EC =
                sys::fs::create_link(Path, Where.root() + Path))
          return createFileError(Where.root() + Path, EC);
  }
  return Error::success();
}

Error BuildClient::loadCluster(const Program &P, const BuildQueries &Queries,
                               StringRef Directory) {
  if (Error E =
          Remote->send({binaryPath(Directory), libraryDirectory(Directory)}))
    return E;
  return Remote->load(P, Queries);
}

Expected<Observation> BuildClient::run(const Workload &W, StringRef Binary,
                                       const Limits &L) {
  return Local->fetch(RunRequest{W, Binary.str(), Where, L});
}
