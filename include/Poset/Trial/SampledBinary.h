//===- SampledBinary.h - A binary, and where it was found -------*- C++ -*-===//

#ifndef POSET_TRIAL_SAMPLEDBINARY_H
#define POSET_TRIAL_SAMPLEDBINARY_H

#include "Poset/Trial/Artifact.h"
#include "llvm/Object/ObjectFile.h"

namespace poset {

struct FunctionSamples {
  uint64_t Count = 0;
  /// If it is local, the file name of its source. Functions of one name count
  /// together, under the file of the hottest.
  std::string File;
};
/// By symbol.
using SamplesByFunction = std::map<std::string, FunctionSamples>;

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
  void countByFunction(SamplesByFunction &Counts) const;

private:
  llvm::object::OwningBinary<llvm::object::ObjectFile> File;
  std::map<uint64_t, uint64_t> ByAddress;
};

/// The same for the binary at \p Path and the libraries that go with it.
llvm::Expected<SamplesByFunction> countByFunction(llvm::StringRef Path,
                                                  llvm::ArrayRef<Hit> Samples);

} // namespace poset

#endif // POSET_TRIAL_SAMPLEDBINARY_H
