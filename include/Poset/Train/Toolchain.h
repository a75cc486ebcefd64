//===- Toolchain.h - The program, and the means to build it -----*- C++ -*-===//

#ifndef POSET_TRAIN_TOOLCHAIN_H
#define POSET_TRAIN_TOOLCHAIN_H

#include "Poset/Evaluate/ExternalBuilder.h"
#include "Poset/Evaluate/InProcessBuilder.h"
#include "Poset/Train/Options.h"

namespace poset {

class TrialStore;

/// How to choose the files of a borrowed build.
struct FileChoice {
  /// Where the choice is remembered.
  TrialStore *Store = nullptr;
  /// A model whose files are to be among them or, without a store, to be all.
  const Model *Earlier = nullptr;
};

/// Checks \p Options for mistakes that take no build to find. The result is
/// empty if it takes one to learn the project. Without a level among the flags,
/// it is that of \p Earlier, or else follows from the objective.
llvm::Expected<Project> describeProject(const TrainOptions &Options,
                                        const Model *Earlier);

/// The user's own build, to which all others are held.
struct OwnBuild {
  /// As the user's linker makes it, and as the search does.
  Images Shipped, Searched;
  std::string Level;
  std::vector<MemoryRegion> Regions;
};

class Toolchain {
public:
  explicit Toolchain(Project Commands) : Code{std::move(Commands)} {}

  /// Starts the workers, here and elsewhere.
  llvm::Error start(const TrainOptions &Options, Budget &Time,
                    TrainObserver &Observer);
  /// Runs the user's build if there is one, and captures the program.
  llvm::Error capture(const TrainOptions &Options, const FileChoice &Choice,
                      TrainObserver &Observer);

  /// Whether useUsersLinker() could still help.
  bool mayChangeLinker() const {
    const Program &P = Code.Captured;
    return InProcess && P.UsesLld && P.isLinked() && !P.usesLTO();
  }
  void useUsersLinker(const llvm::Twine &Reason, TrainObserver &Observer);

  /// Asks the linker for the memory regions of its script, if it has any, given
  /// the baseline's \p Objects. Then gives them the user's budgets.
  llvm::Error findRegions(llvm::StringRef Objects, const Constraints &Keep);
  /// From now on, the regions may overflow.
  llvm::Error allowOverflow();
  /// From now on, candidates and the user's builds must be the same program as
  /// \p Own.
  void holdTo(const OwnBuild &Own, const Constraints &Keep);

  /// From now on, a search for size prefers candidates that take no more than
  /// \p Bytes of stack.
  void aimForStack(uint64_t Bytes) { Code.WantedStack = Bytes; }

  /// Copies the binary at \p Path, with its libraries, to where workloads can
  /// run it. Returns the directory of that build.
  llvm::Expected<std::string> importBinary(llvm::StringRef Path);
  /// The same for another toolchain's build, and its layouts.
  llvm::Expected<BuildResult> importBuild(BuildResult Built);

  const TunableProgram &program() const { return Code; }
  const BuildQueries &queries() const { return Queries; }
  BuildClient &client() { return Client; }
  ExternalBuilder &external() { return *External; }
  /// Null if another compiler makes every build.
  InProcessBuilder *inProcess() { return InProcess.get(); }
  /// The quickest there is.
  Builder &searchBuilder() {
    return InProcess ? static_cast<Builder &>(*InProcess) : *External;
  }

private:
  llvm::Error captureForClang(const TrainOptions &Options,
                              TrainObserver &Observer);
  llvm::Error captureForGcc(const TrainOptions &Options);

  BuildClient Client;
  TunableProgram Code;
  BuildQueries Queries;
  std::unique_ptr<ExternalBuilder> External;
  std::unique_ptr<InProcessBuilder> InProcess;
};

} // namespace poset

#endif // POSET_TRAIN_TOOLCHAIN_H
