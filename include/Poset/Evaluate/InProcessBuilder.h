//===- InProcessBuilder.h - Build in the workers, with lld ------*- C++ -*-===//

#ifndef POSET_EVALUATE_INPROCESSBUILDER_H
#define POSET_EVALUATE_INPROCESSBUILDER_H

#include "Poset/Build/Builder.h"
#include "Poset/Build/Profile.h"
#include "Poset/Evaluate/TunableProgram.h"
#include "Poset/Remote/BuildClient.h"

namespace poset {

/// Builds as the search does. The workers must have loaded the program.
class InProcessBuilder : public Builder {
public:
  InProcessBuilder(BuildClient &Client, const TunableProgram &Code,
                   uint64_t MemoryLimit)
      : Client(Client), Code(Code), MemoryLimit(MemoryLimit) {}

  llvm::Error build(llvm::ArrayRef<Plan> Plans, double Seconds,
                    Callback OnBuilt) override;
  /// Only queues a build, which the client's next wait does.
  llvm::Error submit(const Plan &Candidate, double Seconds,
                     std::function<llvm::Error(BuildResult)> OnBuilt);
  BuildRequest request(const Plan &Candidate, llvm::StringRef Directory,
                       double Seconds) const;

  /// From now on, this builds only about \p Share of the program.
  void sample(double Share) { Sample = Share; }

  /// The objects of \p External, linked and described as a candidate is.
  llvm::Expected<BuildResult> adopt(const BuildResult &External);

  /// Samples \p Runs on the build in \p Directory.
  llvm::Expected<HotFunctions> profile(llvm::StringRef Directory,
                                       const Harness &Runs);

  /// Builds and samples \p Base, and from then on describes its hot functions
  /// in each build. Returns how many there are. With \p MayRebuild, it builds
  /// only those if it can, and only from where inlining is over.
  llvm::Expected<size_t> focus(const Plan &Base, const Harness &Runs,
                               double Seconds, bool MayRebuild);
  bool rebuildsHotOnly() const { return !Checkpoint.empty(); }

protected:
  BuildClient &Client;
  const TunableProgram &Code;
  bool WithTable = false;

private:
  void submitWhole(const BuildRequest &Request,
                   std::function<llvm::Error(BuildResult)> OnBuilt);
  /// None if it does not run as it should.
  llvm::Expected<std::vector<Hit>> takeSamples(llvm::StringRef Directory,
                                               const Harness &Runs);
  llvm::Error checkpoint(const Plan &Base, const Harness &Runs, double Seconds);

  uint64_t MemoryLimit;
  double Sample = 0;
  std::string Checkpoint;
  uint64_t CheckpointBytes = 0;
  std::vector<std::string> Hot;
};

/// For evolutions, which try many choices with few orderings. Each ordering is
/// built once, with its choices in a table that is then filled in for each
/// plan.
class ChoiceTableBuilder : public InProcessBuilder {
public:
  explicit ChoiceTableBuilder(const InProcessBuilder &Plain)
      : InProcessBuilder(Plain) {
    WithTable = true;
  }

  llvm::Error build(llvm::ArrayRef<Plan> Plans, double Seconds,
                    Callback OnBuilt) override;

private:
  llvm::Expected<BuildResult> fillIn(BuildResult Table, const Plan &Candidate);

  /// The most recently used last.
  std::list<std::pair<Point, BuildResult>> Cache;
};

} // namespace poset

#endif // POSET_EVALUATE_INPROCESSBUILDER_H
