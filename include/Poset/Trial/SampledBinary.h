//===- SampledBinary.h - A binary, and where it was found -------*- C++ -*-===//

#ifndef POSET_TRIAL_SAMPLEDBINARY_H
#define POSET_TRIAL_SAMPLEDBINARY_H

#include "Poset/Trial/Artifact.h"
#include "llvm/Object/ObjectFile.h"

namespace poset {

/// One binary of a build, and the samples at each of its addresses.
class SampledBinary {
public:
  /// Takes those of \p Samples that are of \p Library.
  static llvm::Expected<SampledBinary> open(llvm::StringRef Path,
                                            llvm::StringRef Library,
                                            llvm::ArrayRef<Hit> Samples);

  uint64_t samplesIn(uint64_t Begin, uint64_t Size) const;
  /// Adds to \p Counts the samples in each function that has any, by its
  /// symbol.
  void countByFunction(std::map<std::string, uint64_t> &Counts) const;

private:
  llvm::object::OwningBinary<llvm::object::ObjectFile> File;
  std::map<uint64_t, uint64_t> ByAddress;
};

/// The same for the binary at \p Path and the libraries that go with it.
llvm::Expected<std::map<std::string, uint64_t>>
countByFunction(llvm::StringRef Path, llvm::ArrayRef<Hit> Samples);

} // namespace poset

#endif // POSET_TRIAL_SAMPLEDBINARY_H
