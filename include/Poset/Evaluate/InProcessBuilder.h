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

  /// Says how to find the parts of the plans that ask for them.
  void findPartsBy(PartsQuery Query) { Parts = Query; }

  /// Queues the build that timed estimates are patches to, and forgets its
  /// result.
  llvm::Error prepareToPatch();

  /// The objects of \p External, linked and described as a candidate is.
  llvm::Expected<BuildResult> adopt(const BuildResult &External);

  /// Samples \p Runs on the build in \p Directory.
  llvm::Expected<HotFunctions> profile(llvm::StringRef Directory,
                                       const Harness &Runs);

protected:
  BuildClient &Client;
  const TunableProgram &Code;
  bool WithTable = false;

private:
  void submitWhole(const BuildRequest &Request,
                   std::function<llvm::Error(BuildResult)> OnBuilt);

  uint64_t MemoryLimit;
  PartsQuery Parts;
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
