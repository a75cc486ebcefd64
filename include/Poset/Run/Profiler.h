//===- Profiler.h - Sample other processes ----------------------*- C++ -*-===//

#ifndef POSET_RUN_PROFILER_H
#define POSET_RUN_PROFILER_H

#include "Poset/Trial/Artifact.h"
#include "llvm/ADT/StringMap.h"

namespace poset {

/// Samples the programs that this thread starts, with all their threads and
/// descendants, while they run in user space. It counts cycles where the
/// machine can, and otherwise uses the kernel's software clock.
class Profiler {
public:
  /// The time between two samples. With cycles it is only roughly that.
  static constexpr double PeriodSeconds = 50e-6;

  /// The path of each binary of interest, by its Hit::Library.
  using Binaries = std::map<std::string, std::string>;

  /// An error has the cause and the remedy.
  static llvm::Expected<std::unique_ptr<Profiler>> start(Binaries Wanted);
  ~Profiler();

  /// Empties the kernel's buffers, which hold a fifth of a second of samples.
  void drain();
  /// Discards the samples so far.
  void restart();
  /// Stops sampling, and returns what fell in the binaries or in copies of
  /// them.
  std::vector<Hit> finish();
  /// With those that fell elsewhere.
  uint64_t numSamples() const { return NumSamples; }

private:
  class Ring;
  struct Mapping {
    uint64_t Address, Size, Offset;
    /// Null if the file is of no interest.
    const std::string *Library;
  };

  explicit Profiler(Binaries Wanted);
  void replayUntil(uint64_t Time);
  void replay(llvm::StringRef Record);
  const std::string *identify(llvm::StringRef Path);

  Binaries Wanted;
  std::vector<std::unique_ptr<Ring>> Rings;
  /// The records that are read and not yet replayed, by their time.
  std::multimap<uint64_t, std::string> Pending;
  /// The executable mappings of each process, oldest first.
  std::map<uint32_t, std::vector<Mapping>> Mappings;
  llvm::StringMap<const std::string *> Identified;
  std::map<std::pair<std::string, uint64_t>, uint64_t> Counts;
  uint64_t NumSamples = 0;
};

} // namespace poset

#endif // POSET_RUN_PROFILER_H
