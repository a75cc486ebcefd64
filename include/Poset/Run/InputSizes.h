//===- InputSizes.h - The workloads at each input size ----------*- C++ -*-===//

#ifndef POSET_RUN_INPUTSIZES_H
#define POSET_RUN_INPUTSIZES_H

#include "Poset/Run/Harness.h"

namespace poset {

class InputSizes {
public:
  /// \p Workloads have {size} in them, and \p Largest has them at the last of
  /// \p Sizes, which may be empty. It must outlive this.
  InputSizes(const Harness &Largest, std::vector<uint64_t> Sizes,
             std::vector<Workload> Workloads)
      : Largest(Largest), Sizes(std::move(Sizes)),
        Workloads(std::move(Workloads)) {}

  /// The first call for each size runs the baseline.
  llvm::Expected<const Harness *> at(uint64_t Size);

  /// The smaller sizes that are long enough to time and short enough to save
  /// time.
  llvm::Expected<std::vector<const Harness *>> worthFilteringOn();

private:
  const Harness &Largest;
  std::vector<uint64_t> Sizes;
  std::vector<Workload> Workloads;
  std::map<uint64_t, Harness> Smaller;
};

} // namespace poset

#endif // POSET_RUN_INPUTSIZES_H
