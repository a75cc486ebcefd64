//===- Builder.h - A plan in, a binary out ----------------------*- C++ -*-===//

#ifndef POSET_BUILD_BUILDER_H
#define POSET_BUILD_BUILDER_H

#include "Poset/Trial/Trial.h"

namespace poset {

/// Some way to build candidates: in process, by clang or by GCC.
class Builder {
public:
  virtual ~Builder() = default;

  /// Gets a plan's index, and its build, which has a directory of its own.
  using Callback = llvm::function_ref<llvm::Error(size_t, BuildResult)>;

  /// Builds \p Plans, several at once. Unless \p Seconds is zero, a build may
  /// be given up after that long. A plan that does not build is no error, but a
  /// result.
  virtual llvm::Error build(llvm::ArrayRef<Plan> Plans, double Seconds,
                            Callback OnBuilt) = 0;

  llvm::Expected<BuildResult> buildOne(const Plan &Candidate, double Seconds) {
    BuildResult Result;
    if (llvm::Error E =
            build(Candidate, Seconds, [&](size_t, BuildResult Built) {
              Result = std::move(Built);
              return llvm::Error::success();
            }))
      return E;
    return Result;
  }
};

} // namespace poset

#endif // POSET_BUILD_BUILDER_H
