//===- Workload.h - Run a binary and see what it does -----------*- C++ -*-===//

#ifndef POSET_RUN_WORKLOAD_H
#define POSET_RUN_WORKLOAD_H

#include "Poset/Run/Machine.h"
#include "Poset/Run/Metric.h"

namespace poset {

struct Workload {
  /// Shell commands, in which {exe} stands for the binary.
  std::string Run, Prepare, Verify;
  /// Files that the run writes, and that count as its output.
  std::vector<std::string> CheckFiles;
  /// The run's standard input.
  std::string Input = "/dev/null";
  /// If not empty, a regular expression whose match in the output, or its
  /// first group, is the metric.
  std::string MetricPattern;
  /// If not zero, how far a number in the output may be from the baseline's: by
  /// this fraction or, below one, by this much.
  double Tolerance = 0;
  /// If not empty, the processors to run on.
  std::vector<unsigned> Processors;
  /// Run on whichever one processor the worker is on.
  bool OnOneProcessor = false;
  /// Whether to sample where the run spends its time.
  bool Sampled = false;
  /// Only find out whether the run is serial.
  bool Probed = false;
  /// If not empty, the command that starts the server of which Run is a client,
  /// and perhaps one that succeeds once the server is ready.
  std::string Serve = "", Ready = "";
  /// If set, the metric is the time of the Google Benchmark with this name. The
  /// empty name stands for all that the command runs.
  std::optional<std::string> Benchmark = std::nullopt;

  /// How often a client runs each time that its server is started.
  static constexpr unsigned RunsInBatch = 5;

  /// What messages call it.
  const std::string &name() const {
    return Benchmark && !Benchmark->empty() ? *Benchmark : Run;
  }
  std::array<std::string *, 5> scripts() {
    return {&Run, &Prepare, &Verify, &Serve, &Ready};
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("run", Run)("prepare", Prepare)("verify", Verify)("files", CheckFiles);
    Map("input", Input)("metric", MetricPattern)("tolerance", Tolerance);
    Map("pin", Processors)("serial", OnOneProcessor)("sampled", Sampled);
    Map.optional("probed", Probed).optional("serve", Serve);
    Map.optional("ready", Ready)("benchmark", Benchmark);
  }
};

struct Observation {
  Fault Status = Fault::None;
  std::string Detail;
  double WallSeconds = 0, CPUSeconds = 0, Metric = 0;
  /// With the untimed steps.
  double TotalSeconds = 0;
  uint64_t OutputBytes = 0;
  /// Hashes of the standard output, less the metric, and then of each checked
  /// file. One is empty if Verify replaces it or the file was not written.
  std::vector<std::string> Digests;
  std::vector<Hit> Samples;
  /// With those that fell outside the program's binaries.
  uint64_t NumSamples = 0;
  /// With a tolerance, the numbers in the output, which its hash then leaves
  /// out.
  std::vector<double> Numbers;
  /// The machine cannot take samples, so nothing was run. Detail has the cause
  /// and the remedy.
  bool SamplingRefused = false;
  std::string Unit = "";
  /// Whether there was anything to compare, besides the exit status.
  bool IsCompared = false;
  /// If it was probed, whether it ran as one thread throughout.
  bool IsSerial = false;
  /// The names of the benchmarks that it ran, if it was to run all.
  std::vector<std::string> Benchmarks = {};
  /// Whether its output is that of Google Benchmark, and was not read as such.
  bool ShowsBenchmarks = false;
  /// How many runs the samples are of.
  unsigned SampledRuns = 1;

  static Observation unsampled(std::string Why) {
    Observation Seen{Fault::Failed, std::move(Why)};
    Seen.SamplingRefused = true;
    return Seen;
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("fault", Status)("detail", Detail)("wall", WallSeconds);
    Map("cpu", CPUSeconds)("metric", Metric)("total", TotalSeconds);
    Map("bytes", OutputBytes)("digests", Digests)("samples", Samples);
    Map("numbers", Numbers)("unsampled", SamplingRefused);
    Map("all-samples", NumSamples).optional("unit", Unit);
    Map.optional("compared", IsCompared).optional("is-serial", IsSerial);
    Map.defaulted("benchmarks", Benchmarks)
        .optional("shows-benchmarks", ShowsBenchmarks);
    Map.optional("sampled-runs", SampledRuns, 1U);
  }
};

/// \p W with \p Size in place of {size}.
Workload withSize(Workload W, uint64_t Size);

/// \p Script with the binary at \p Path in place of {exe}.
std::string withBinary(llvm::StringRef Script, llvm::StringRef Path);

/// Where binaries are run from. It is the same for all, so that neither argv[0]
/// nor the stack's layout differs.
struct RunDirectory {
  /// The trainer's own directory on that machine, and the binary's file name.
  std::string Scratch, Name;
  /// The binary is a shared library, which the loader must find there too.
  bool IsLibrary = false;
  /// The path of the binary's directory, below that for runs.
  std::string Home = "";

  std::string root() const { return Scratch + "/run"; }

  template <typename IO> void mapFields(IO &Map) {
    Map("scratch", Scratch)("name", Name)("library", IsLibrary)("home", Home);
  }
};

/// Runs \p W on a fresh copy of \p Binary, with the libraries that go with it.
llvm::Expected<Observation> observe(Machine &Host, const Workload &W,
                                    llvm::StringRef Binary,
                                    const RunDirectory &Where, const Limits &L);

/// The shell commands that have the loader look in \p Directory first.
std::string searchLibrariesIn(llvm::StringRef Directory);

} // namespace poset

#endif // POSET_RUN_WORKLOAD_H
