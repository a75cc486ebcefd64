//===- Profile.h - Find hot functions by sampling ---------------*- C++ -*-===//

#ifndef POSET_BUILD_PROFILE_H
#define POSET_BUILD_PROFILE_H

#include "Poset/Capture/Program.h"
#include "llvm/ADT/StringMap.h"
#include <numeric>

namespace poset {

uint64_t countSamples(llvm::ArrayRef<Hit> Samples);

/// With fewer samples than this, nothing is known to be hot.
constexpr size_t MinSamples = 300;

/// The functions that a search for speed may keep to.
struct HotFunctions {
  /// Their names in the binary, hottest first, the file names of those that are
  /// local, and their shares of its samples.
  std::vector<std::string> Symbols, Files;
  std::vector<double> Shares;

  double share() const {
    return std::accumulate(Shares.begin(), Shares.end(), 0.0);
  }
};

/// Chooses the fewest functions of the build in \p Directory that have nearly
/// all of its \p Samples, or none if there are too few to tell.
llvm::Expected<HotFunctions> findHotFunctions(llvm::StringRef Directory,
                                              llvm::ArrayRef<Hit> Samples);

/// How much of the build in \p Directory comes from each of the linker's
/// inputs, by the name that its map has: in \p Samples or, if there is none, in
/// bytes.
llvm::Expected<llvm::StringMap<uint64_t>>
weighInputs(const Program &P, llvm::StringRef Directory,
            llvm::ArrayRef<Hit> Samples);

} // namespace poset

#endif // POSET_BUILD_PROFILE_H
