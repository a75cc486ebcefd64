//===- BuildClient.h - What workers can be asked to do ----------*- C++ -*-===//

#ifndef POSET_REMOTE_BUILDCLIENT_H
#define POSET_REMOTE_BUILDCLIENT_H

#include "Poset/Remote/Board.h"
#include "Poset/Remote/Cluster.h"

namespace poset {

/// Where builds and runs happen, other than here.
struct RemoteOptions {
  /// Shell commands that start a worker, or a board's shell. One at most is
  /// given.
  std::string Launcher, BoardLauncher;
  /// The worker's program there.
  std::string Executable;
  unsigned Count = 1;
  double SilenceSeconds = 60, LaunchSeconds = 600;

  explicit operator bool() const {
    return !Launcher.empty() || !BoardLauncher.empty();
  }
};

/// The coordinator's side of the workers, and its scratch directory.
class BuildClient : private Runner {
public:
  using Warner = std::function<void(const llvm::Twine &)>;

  /// Makes a scratch directory, and starts \p Count copies of \p Executable.
  llvm::Error start(llvm::StringRef Executable, unsigned Count, Warner Warn);
  /// From now on, workloads run \p There, with \p Files. Waits for it to
  /// answer.
  llvm::Error reach(const RemoteOptions &There, FileBundle Files);
  ~BuildClient() override;

  /// Where workloads run.
  Runner &runner();
  /// Null unless there is a launcher.
  Cluster *cluster() { return Remote.get(); }

  /// The workers on this machine.
  WorkerPool &pool() { return *Local; }

  bool canSample() const { return !SamplingRefused; }
  /// Runs \p Binary until it has given enough samples or taken too long.
  /// Returns none if a workload fails or, with a warning, if sampling is not
  /// allowed.
  llvm::Expected<std::vector<Hit>>
  takeSamples(llvm::ArrayRef<Workload> Workloads, llvm::StringRef Binary,
              const Limits &L);

  /// Makes a new directory within the scratch directory.
  llvm::Expected<std::string> makeDirectory();
  void stopWhen(std::function<bool()> ShouldStop) {
    Stop = std::move(ShouldStop);
  }

  /// Runs \p Lines here, several at once, and waits for all else that is
  /// queued.
  llvm::Expected<std::vector<Execution>> execute(llvm::ArrayRef<Command> Lines);
  /// A CommandRunner, whose errors begin with \p Program.
  llvm::Expected<Command> runAll(llvm::StringRef Program,
                                 llvm::ArrayRef<Command> Lines);

  unsigned numWorkers() const { return NumWorkers; }

  /// Says what kind of binaries the runner will get.
  void expectBinariesOf(const Program &P);
  /// Has those that run here find all that the first of \p Binaries finds by a
  /// path from its own, other than the rest of them.
  llvm::Error runBeside(llvm::ArrayRef<std::string> Binaries);
  /// Has every worker of the cluster load \p P, given a build of it in \p
  /// Directory.
  llvm::Error loadCluster(const Program &P, const BuildQueries &Queries,
                          llvm::StringRef Directory);

private:
  llvm::Expected<Observation> run(const Workload &W, llvm::StringRef Binary,
                                  const Limits &L) override;

  RunDirectory Where;
  unsigned NumWorkers = 0;
  Warner Warning;
  bool SamplingRefused = false;
  std::function<bool()> Stop = [] { return false; };
  std::unique_ptr<WorkerPool> Local;
  std::unique_ptr<Cluster> Remote;
  std::unique_ptr<Board> Target;
  unsigned NumDirectories = 0;
};

} // namespace poset

#endif // POSET_REMOTE_BUILDCLIENT_H
