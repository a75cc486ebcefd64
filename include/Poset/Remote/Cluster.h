//===- Cluster.h - Workers on other machines --------------------*- C++ -*-===//

#ifndef POSET_REMOTE_CLUSTER_H
#define POSET_REMOTE_CLUSTER_H

#include "Poset/Remote/FileBundle.h"
#include "Poset/Remote/Protocol.h"
#include "Poset/Remote/WorkerPool.h"
#include <set>

namespace poset {

/// Workers that share no file system with the coordinator. Each makes a scratch
/// directory of its own, and reads any mention of the coordinator's as that.
class Cluster : public Runner {
public:
  /// \p Where must outlive this.
  Cluster(PoolOptions Options, const RunDirectory &Where);

  WorkerPool &pool() { return Pool; }
  /// Launches the workers, and has each take \p Files.
  llvm::Error start(FileBundle Files);
  /// Has every worker take the files at \p Paths, which are in the scratch
  /// directory.
  llvm::Error send(llvm::ArrayRef<std::string> Paths);
  /// Sends \p P with all that it takes to build it, and has every worker load
  /// it.
  llvm::Error load(Program P, const BuildQueries &Queries);

  llvm::Expected<Observation> run(const Workload &W, llvm::StringRef Binary,
                                  const Limits &L) override;
  /// All of a race is on one worker, or starts again on another. Single runs go
  /// to several at once.
  llvm::Expected<std::vector<RaceResult>>
  race(const Harness &Runs, llvm::StringRef Baseline,
       llvm::ArrayRef<std::string> Binaries, const RaceRules &Rules,
       Random &Rng) override;

  using RaceCallback = std::function<NextExchange(std::vector<RaceResult>)>;
  /// Asks for a race of binaries that the worker has, or gets from \p First.
  std::shared_ptr<const Exchange>
  askToRace(const Harness &Runs, llvm::StringRef Baseline,
            llvm::ArrayRef<std::string> Binaries, const RaceRules &Rules,
            uint64_t Seed, RaceCallback OnResults,
            StoreRequest First = {}) const;

  /// Where each worker builds its candidates.
  std::string buildDirectory() const { return Where.Scratch + "/candidate"; }

private:
  llvm::Error greet(const Greeting &Theirs);
  llvm::Error sendFiles(const std::map<std::string, std::string> &SourceByPath);
  /// Adds \p Binaries to \p Request, and returns where the worker will have
  /// them.
  llvm::Expected<Command> enclose(llvm::ArrayRef<std::string> Binaries,
                                  StoreRequest &Request) const;
  std::string root() const { return Where.Scratch + "/root"; }

  std::function<void(const llvm::Twine &)> Warn;
  double SilenceSeconds;
  WorkerPool Pool;
  const RunDirectory &Where;
  FileBundle Workloads;
  /// What has been said of workers that differ, and of the first.
  std::set<std::string> Processors, Versions;
  std::string FirstWorker;
};

} // namespace poset

#endif // POSET_REMOTE_CLUSTER_H
