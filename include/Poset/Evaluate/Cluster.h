//===- Cluster.h - Workers on other machines --------------------*- C++ -*-===//

#ifndef POSET_EVALUATE_CLUSTER_H
#define POSET_EVALUATE_CLUSTER_H

#include "Poset/Evaluate/Harness.h"
#include "Poset/Evaluate/Shipment.h"
#include "Poset/Evaluate/WorkerPool.h"
#include <set>

namespace poset {

/// Workers that share no file system with the coordinator. Each makes a scratch
/// directory of its own, and reads any mention of the coordinator's as that.
class Cluster : public Site {
public:
  /// \p Where must outlive this.
  Cluster(PoolOptions Options, const Stage &Where);

  WorkerPool &pool() { return Pool; }
  /// Launches the workers, and has each take \p Files.
  llvm::Error start(Shipment Files);
  /// Has every worker take the files at \p Paths, which are in the scratch
  /// directory.
  llvm::Error send(llvm::ArrayRef<std::string> Paths);
  /// Sends \p P with all that it takes to build it, and has every worker load
  /// it.
  /// \p LinkInputs has what its links read, as lld's --reproduce lays that out.
  llvm::Error load(Program P, const Questions &Asked,
                   llvm::StringRef LinkInputs);

  llvm::Expected<Observation> run(const Workload &W, llvm::StringRef Binary,
                                  const Limits &L) override;
  /// All of a race is on one worker, or starts again on another.
  llvm::Expected<std::vector<RaceResult>>
  race(const Harness &Runs, llvm::StringRef Baseline,
       llvm::ArrayRef<std::string> Binaries, const RaceRules &Rules,
       Random &Rng) override;

  /// Asks for a race of binaries that the worker has. With no laps, it only
  /// checks each once.
  llvm::json::Object raceRequest(const Harness &Runs, llvm::StringRef Baseline,
                                 llvm::ArrayRef<std::string> Binaries,
                                 const RaceRules &Rules, uint64_t Seed) const;
  static llvm::Expected<std::vector<RaceResult>>
  decodeRace(const llvm::json::Value &Reply, const Harness &Runs,
             size_t NumBinaries, bool NeedsLaps);

private:
  llvm::Error greet(const llvm::json::Value &Reply);
  llvm::Error sendFiles(const std::map<std::string, std::string> &SourceByPath);
  /// Adds \p Binaries to \p Request, and returns where the worker will have
  /// them.
  llvm::Expected<Command> enclose(llvm::ArrayRef<std::string> Binaries,
                                  llvm::json::Object &Request) const;
  std::string root() const { return Where.Scratch + "/root"; }

  std::function<void(const llvm::Twine &)> Warn;
  double SilenceSeconds;
  WorkerPool Pool;
  const Stage &Where;
  Shipment Workloads;
  /// What has been said of workers that differ, and of the first.
  std::set<std::string> Processors, Versions;
  std::string FirstWorker;
};

} // namespace poset

#endif // POSET_EVALUATE_CLUSTER_H
