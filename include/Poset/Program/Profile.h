//===- Profile.h - Find hot functions by sampling ---------------*- C++ -*-===//

#ifndef POSET_PROGRAM_PROFILE_H
#define POSET_PROGRAM_PROFILE_H

#include "Poset/Program/Program.h"

namespace poset {

/// C source that, once linked into a program, appends where it is to the file
/// at \p SamplesPath at each tick of its processor time. It needs no hardware
/// counters and no privileges.
std::string samplerSource(llvm::StringRef SamplesPath);

/// The size of each record that the sampler writes.
constexpr size_t BytesPerSample = 8;

/// The functions that a search for speed may keep to.
struct HotFunctions {
  /// Their names in the checkpoint, hottest first.
  std::vector<std::string> Symbols;
  std::vector<FunctionKey> Keys;
};

/// Chooses the fewest replaceable functions of the checkpoint in \p Directory
/// that have nearly all of its \p Samples. Chooses none if there are too few to
/// tell, or most fall elsewhere.
llvm::Expected<HotFunctions> findHotFunctions(const Program &P,
                                              llvm::StringRef Directory,
                                              llvm::StringRef Samples);

} // namespace poset

#endif // POSET_PROGRAM_PROFILE_H
