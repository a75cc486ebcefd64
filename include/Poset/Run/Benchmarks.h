//===- Benchmarks.h - Read Google Benchmark's results -----------*- C++ -*-===//

#ifndef POSET_RUN_BENCHMARKS_H
#define POSET_RUN_BENCHMARKS_H

#include "llvm/Support/Error.h"

namespace poset {

struct BenchmarkResult {
  std::string Name;
  /// For one iteration; the median, if there are repetitions.
  double Seconds = 0;
};

/// \p Script, changed so that Google Benchmark prints JSON, ends soon, and runs
/// little but the benchmark \p Name. With an empty name it runs what it would.
std::string selectBenchmark(llvm::StringRef Script, llvm::StringRef Name);

/// Reads the results in \p Output, and takes them out of it. Fails if there is
/// none, or if a benchmark has reported an error.
llvm::Expected<std::vector<BenchmarkResult>>
takeBenchmarks(std::string &Output);

/// Whether \p Output has Google Benchmark's results, as a table or as JSON.
bool showsBenchmarks(llvm::StringRef Output);

} // namespace poset

#endif // POSET_RUN_BENCHMARKS_H
