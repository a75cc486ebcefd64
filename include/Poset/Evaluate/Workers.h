//===- Workers.h - What workers can be asked to do --------------*- C++ -*-===//

#ifndef POSET_EVALUATE_WORKERS_H
#define POSET_EVALUATE_WORKERS_H

#include "Poset/Evaluate/WorkerPool.h"
#include "Poset/Measure/Workload.h"
#include "Poset/Program/Compiler.h"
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

struct BuildResult {
  Fault How = Fault::None;
  std::string Detail;
  Artifact Built;
  double Seconds = 0;
};

llvm::json::Value toJSON(const BuildResult &B);
bool fromJSON(const llvm::json::Value &JSON, BuildResult &B,
              llvm::json::Path Path);

inline Limits limitsOfBuild(double Seconds, uint64_t MemoryBytes) {
  return {Seconds, MemoryBytes, /*OutputBytes=*/64 << 20};
}

/// A build that was saved where inlining is over.
struct Checkpoint {
  std::string Directory;
  HotFunctions Hot;
};

/// The coordinator's side of the workers. Methods with a callback or an output
/// only queue their work, which wait() then does.
class Workers {
public:
  /// Makes a scratch directory, and starts \p Count copies of \p Executable.
  llvm::Error start(llvm::StringRef Executable, unsigned Count);
  ~Workers();

  /// Makes a new directory within the scratch directory.
  llvm::Expected<std::string> makeDirectory();

  void stopWhen(std::function<bool()> ShouldStop) {
    Pool.stopWhen(std::move(ShouldStop));
  }
  llvm::Error wait() { return Pool.wait(); }

  void execute(const Command &Line, Execution &Result);

  /// Says what kind of binaries run() will get.
  void expectBinariesOf(const Program &P);
  /// Links the objects of \p P, which has no units, into \p Directory.
  llvm::Expected<BuildResult> link(const Program &P, llvm::StringRef Directory,
                                   llvm::StringRef Sampler);

  /// Has every worker load \p P. Must come before the methods below.
  llvm::Expected<Outline> load(const Program &P, const Questions &Asked);
  /// The vocabulary of the plans that workers build.
  const Vocabulary &vocabulary() const { return Words; }

  /// If \p From has hot functions, builds only those, from there.
  void build(const Plan &Candidate, llvm::StringRef Directory, const Limits &L,
             const Checkpoint &From,
             std::function<llvm::Error(BuildResult)> OnBuilt);
  llvm::Expected<BuildResult> checkpoint(const Plan &Base,
                                         llvm::StringRef Directory,
                                         llvm::StringRef Sampler,
                                         const Limits &L);
  /// Describes objects that clang put in \p Directory.
  llvm::Expected<BuildResult> inspect(llvm::StringRef Directory,
                                      const Command &LinkOptions);
  llvm::Expected<Observation> run(const Workload &W, llvm::StringRef Binary,
                                  const Limits &L);

private:
  WorkerPool Pool;
  std::string Scratch, BinaryName;
  bool IsLibrary = false;
  unsigned NumDirectories = 0;
  Vocabulary Words;
};

/// Removes a scratch directory. Failing to is of no consequence.
void discardDirectory(llvm::StringRef Directory);

} // namespace poset

#endif // POSET_EVALUATE_WORKERS_H
