//===- Workers.h - What workers can be asked to do --------------*- C++ -*-===//

#ifndef POSET_EVALUATE_WORKERS_H
#define POSET_EVALUATE_WORKERS_H

#include "Poset/Evaluate/Board.h"
#include "Poset/Evaluate/Cluster.h"
#include "Poset/Model/Choices.h"
#include "Poset/Program/Linker.h"
#include "Poset/Program/Profile.h"

namespace poset {

struct Execution {
  Fault How = Fault::None;
  /// The standard error or, after a fault, an explanation.
  std::string Messages;
  double Seconds = 0;
};

llvm::json::Value toJSON(const Execution &E);
bool fromJSON(const llvm::json::Value &JSON, Execution &E,
              llvm::json::Path Path);

inline Limits limitsOfBuild(double Seconds, uint64_t MemoryBytes) {
  return {Seconds, MemoryBytes, /*OutputBytes=*/64 << 20};
}

/// A build that was saved where inlining is over.
struct Checkpoint {
  std::string Directory;
  HotFunctions Hot;
};

/// Where builds and runs happen, other than here.
struct Elsewhere {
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

/// The coordinator's side of the workers. Methods with a callback or an output
/// only queue their work, which wait() then does.
class Workers : private Site {
public:
  using Warner = std::function<void(const llvm::Twine &)>;

  /// Makes a scratch directory, and starts \p Count copies of \p Executable.
  llvm::Error start(llvm::StringRef Executable, unsigned Count, Warner Warn);
  /// From now on, workloads run \p There, with \p Files. Waits for it to
  /// answer.
  llvm::Error reach(const Elsewhere &There, Shipment Files, Warner Warn);
  ~Workers() override;

  /// Where workloads run.
  Site &site();
  /// Null unless there is a launcher.
  Cluster *cluster() { return Remote.get(); }

  bool canSample() const { return !SamplingRefused; }
  /// Warns that the site cannot sample, because of \p Why.
  void giveUpSampling(llvm::StringRef Why);

  /// Makes a new directory within the scratch directory.
  llvm::Expected<std::string> makeDirectory();
  void stopWhen(std::function<bool()> ShouldStop) {
    Stop = std::move(ShouldStop);
  }
  llvm::Error wait() { return Local->wait(); }
  void execute(const Command &Line, Execution &Result);

  /// Says what kind of binaries the site will get.
  void expectBinariesOf(const Program &P);
  /// Links objects that are already there.
  llvm::Expected<BuildResult> link(const Program &P,
                                   const LinkRequest &Request);

  /// Has every local worker load \p P. Must come before the methods below.
  llvm::Expected<Outline> load(const Program &P, const Questions &Asked);
  /// The same for the cluster, given a build of \p P in \p Directory. Returns
  /// how a worker there builds the reference ordering.
  llvm::Expected<BuildResult> loadCluster(const Program &P,
                                          const Questions &Asked,
                                          llvm::StringRef Directory);
  /// The vocabulary of the plans that workers build.
  const Vocabulary &vocabulary() const { return Words; }
  const std::vector<Choice> &choices() const { return Choices; }

  /// If \p From has hot functions, asks to build only those, from there.
  llvm::json::Object buildRequest(const Plan &Candidate,
                                  llvm::StringRef Directory, const Limits &L,
                                  const Checkpoint &From) const;
  /// Where workers of the cluster build.
  std::string clusterDirectory() const { return Where.Scratch + "/candidate"; }
  /// \p WithTable leaves the program's choices to patchChoices.
  void build(const Plan &Candidate, llvm::StringRef Directory, const Limits &L,
             const Checkpoint &From,
             std::function<llvm::Error(BuildResult)> OnBuilt,
             bool WithTable = false);
  llvm::Expected<BuildResult>
  checkpoint(const Plan &Base, llvm::StringRef Directory, const Limits &L);
  /// Describes the build that clang and the user's linker put in \p Directory.
  llvm::Expected<BuildResult> inspect(llvm::StringRef Directory,
                                      const Command &LinkOptions);

private:
  llvm::Expected<Observation> run(const Workload &W, llvm::StringRef Binary,
                                  const Limits &L) override;

  Stage Where;
  Warner Warning;
  bool SamplingRefused = false;
  std::function<bool()> Stop = [] { return false; };
  std::unique_ptr<WorkerPool> Local;
  std::unique_ptr<Cluster> Remote;
  std::unique_ptr<Board> Target;
  unsigned NumDirectories = 0;
  Vocabulary Words;
  std::vector<Choice> Choices;
};

/// Removes a scratch directory. Failing to is of no consequence.
void discardDirectory(llvm::StringRef Directory);

} // namespace poset

#endif // POSET_EVALUATE_WORKERS_H
