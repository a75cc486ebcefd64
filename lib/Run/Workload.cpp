//===- Workload.cpp - Run a binary and see what it does -------------------===//

#include "Poset/Run/Workload.h"
#include "Poset/Run/Benchmarks.h"
#include "Poset/Run/Profiler.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include <cstring>
#include <sched.h>

using namespace llvm;
using namespace poset;

/// Replaces each number in \p Text that has a point or an exponent with a mark.
/// Integers may be counts or hashes, which must stay exact.
static std::vector<double> takeNumbers(std::string &Text) {
  std::vector<double> Numbers;
  std::string Rest;
  for (const char *At = Text.c_str(), *Last = At + Text.size(); At != Last;) {
    size_t Length = std::strspn(At, "0123456789.eE+-");
    StringRef Word(At, std::max<size_t>(Length, 1));
    double Value = 0;
    if (Word.find_first_of(".eE") != StringRef::npos && to_float(Word, Value) &&
        std::isfinite(Value)) {
      Numbers.push_back(Value);
      // The padding before a number varies with its sign.
      Rest.resize(StringRef(Rest).rtrim(' ').size());
      Rest += '#';
    } else {
      Rest += Word;
    }
    At += Word.size();
  }
  Text = std::move(Rest);
  return Numbers;
}

Workload poset::withSize(Workload W, uint64_t Size) {
  for (std::string *Script : W.scripts())
    *Script = replaceAll(*Script, "{size}", utostr(Size));
  return W;
}

std::string poset::withBinary(StringRef Script, StringRef Path) {
  return replaceAll(Script, "{exe}", shellQuote(Path));
}

std::string poset::searchLibrariesIn(StringRef Directory) {
  return "export LD_LIBRARY_PATH=" + shellQuote(Directory) +
         "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n";
}

namespace {
/// The steps of one run of a workload.
class Visit {
public:
  Visit(Machine &Host, const Workload &W, const RunDirectory &Where,
        const Limits &L)
      : Host(Host), W(W), Where(Where), L(L),
        Directory(Where.root() + Where.Home),
        Path(Directory + "/" + Where.Name) {}

  Error install(StringRef Binary);
  Expected<Observation> run();

private:
  /// \p Script with the binary and the port in their places.
  std::string fillIn(StringRef Script) const {
    return withBinary(
        Port.empty() ? Script : replaceAll(Script, "{port}", Port), Path);
  }
  std::string workloadScript() const {
    return W.Benchmark ? selectBenchmark(fillIn(W.Run), *W.Benchmark)
                       : fillIn(W.Run);
  }
  Expected<Observation> examine(const Finished &Run);
  Expected<Observation> runOnce();
  Expected<Observation> runBatch();
  void drainSamples() {
    if (Sampler)
      Sampler->drain();
  }

  Machine &Host;
  const Workload &W;
  const RunDirectory &Where;
  const Limits &L;
  std::string Directory, Path;
  /// Shell commands that come before the workload's.
  std::string Preamble;
  std::string Port;
  Profiler::Binaries Staged;
  std::vector<unsigned> Processors;
  std::unique_ptr<Profiler> Sampler;
};
} // namespace

Error Visit::install(StringRef Binary) {
  std::vector<std::string> Files = listDirectory(companionDirectory(Binary));
  if (Where.IsLibrary || !Files.empty())
    Preamble = searchLibrariesIn(Directory);
  Files.push_back(Binary.str());
  for (StringRef File : Files) {
    Expected<std::string> Contents = readFile(File);
    if (!Contents)
      return Contents.takeError();
    StringRef Library = File == Binary ? "" : sys::path::filename(File);
    std::string Copy =
        Library.empty() ? Path : absolutePath(Library, Directory);
    if (Error E = Host.write(Copy, *Contents))
      return E;
    Staged[Library.str()] = Copy;
  }
  return Error::success();
}

static Error readBenchmark(StringRef Name, std::string &Output,
                           Observation &Seen) {
  Expected<std::vector<BenchmarkResult>> Results = takeBenchmarks(Output);
  if (!Results)
    return Results.takeError();
  for (BenchmarkResult &Own : *Results)
    if (Name.empty())
      Seen.Benchmarks.push_back(std::move(Own.Name));
    else if (Own.Name == Name)
      Seen.Metric = Own.Seconds;
  return Name.empty() || Seen.Metric > 0
             ? Error::success()
             : createStringError("it did not run that benchmark");
}

static Observation wrongOutput(Error Cause) {
  std::string Why = toString(std::move(Cause));
  return {Fault::WrongOutput, json::isUTF8(Why) ? Why : json::fixUTF8(Why)};
}

Expected<Observation> Visit::examine(const Finished &Run) {
  Observation Seen{Fault::None, "", Run.WallSeconds, Run.CPUSeconds};
  Seen.OutputBytes = Run.Output.size() + Run.Errors.size();
  if (Error E = Host.digests().moveInto(Seen.Digests))
    return E;
  if (!W.Verify.empty()) {
    std::string Saved = Path + ".stdout";
    if (Error E = Host.write(Saved, Run.Output))
      return E;
    Expected<Finished> Check =
        Host.shell(fillIn(W.Verify), L, Saved, {}, nullptr);
    if (!Check)
      return Check.takeError();
    if (Check->Status != Fault::None)
      return Observation{Check->Status == Fault::Failed ? Fault::WrongOutput
                                                        : Check->Status,
                         "--verify " + Check->explain()};
  }

  // These differ from one training to the next, and the digest must not.
  std::string Output =
      replaceAll(replaceAll(Run.Output, Directory, ""), Where.Scratch, "");
  if (!Port.empty())
    Output = replaceAll(Output, ":" + Port, "");
  if (W.Benchmark)
    if (Error E = readBenchmark(*W.Benchmark, Output, Seen))
      return wrongOutput(std::move(E));
  Seen.ShowsBenchmarks = showsBenchmarks(Output);
  bool HasOutput = !StringRef(Output).trim().empty();
  if (!W.MetricPattern.empty()) {
    Expected<Metric> Found = takeMetric(W.MetricPattern, Output, Run.Errors);
    if (!Found)
      return wrongOutput(Found.takeError());
    Seen.Metric = Found->Value;
    Seen.Unit = Found->Unit;
    HasOutput = Found->HasOtherOutput;
  }
  Seen.IsCompared =
      HasOutput || !W.Verify.empty() ||
      any_of(Seen.Digests, [](StringRef Hash) { return !Hash.empty(); });
  if (W.Tolerance > 0 && W.Verify.empty())
    Seen.Numbers = takeNumbers(Output);
  Seen.Digests.insert(Seen.Digests.begin(),
                      W.Verify.empty() ? digest(Output) : "");
  return Seen;
}

Expected<Observation> Visit::runOnce() {
  Expected<Finished> Run = Host.shell(Preamble + workloadScript(), L, W.Input,
                                      Processors, [&] { drainSamples(); });
  if (!Run)
    return Run.takeError();
  if (Run->Status != Fault::None)
    return Observation{Run->Status, "it " + Run->explain()};
  // The commands that check the output are not to be sampled.
  std::vector<Hit> Samples;
  if (Sampler && W.Serve.empty())
    Samples = Sampler->finish();
  Expected<Observation> Seen = examine(*Run);
  if (Seen)
    Seen->Samples = std::move(Samples);
  return Seen;
}

/// The runs of a batch share a process, and so its luck. They count as one run,
/// with the median of their costs and all of their output.
static Observation combine(ArrayRef<Observation> Batch) {
  Observation Whole = Batch.front();
  for (auto Figure : {&Observation::WallSeconds, &Observation::CPUSeconds,
                      &Observation::Metric}) {
    std::vector<double> Figures;
    append_range(Figures, map_range(Batch, std::mem_fn(Figure)));
    Whole.*Figure = median(Figures);
  }
  for (const Observation &Seen : Batch.drop_front()) {
    for (auto [All, Own] : zip(Whole.Digests, Seen.Digests))
      All = All.empty() ? Own : digest(All.append(Own));
    append_range(Whole.Numbers, Seen.Numbers);
  }
  Whole.SampledRuns = Batch.size();
  return Whole;
}

Expected<Observation> Visit::runBatch() {
  Expected<unsigned> Free = findFreePort();
  if (!Free)
    return Free.takeError();
  Port = utostr(*Free);
  auto Own = Host.serve(Preamble + fillIn(W.Serve), Path + ".log", Processors);
  if (!Own)
    return Own.takeError();
  Expected<Finished> End =
      (*Own)->awaitReady(fillIn(W.Ready), L, [&] { drainSamples(); });
  if (!End)
    return End.takeError();
  if (Sampler)
    Sampler->restart();

  std::vector<Observation> Batch;
  while (End->Status == Fault::None && Batch.size() != Workload::RunsInBatch &&
         (Batch.empty() || Batch.back().Status == Fault::None)) {
    double Before = Server::cpuSeconds();
    if (Error E = runOnce().moveInto(Batch.emplace_back()))
      return E;
    Observation &Seen = Batch.back();
    Seen.CPUSeconds = Server::cpuSeconds() - Before;
    Seen.Metric *= conversionFactor(Seen.Unit, Batch.front().Unit).value_or(1);
  }
  std::vector<Hit> Samples = Sampler ? Sampler->finish() : std::vector<Hit>();
  if (End->Status == Fault::None)
    *End = (*Own)->stop();
  if (End->Status != Fault::None)
    return Observation{End->Status, "the server " + End->explain()};
  if (Batch.back().Status != Fault::None)
    return Batch.back();
  Observation Whole = combine(Batch);
  Whole.Samples = std::move(Samples);
  return Whole;
}

Expected<Observation> Visit::run() {
  if (!W.Prepare.empty()) {
    Expected<Finished> Prepared =
        Host.shell(withBinary(W.Prepare, Path), L, "/dev/null", {}, nullptr);
    if (!Prepared)
      return Prepared.takeError();
    if (Prepared->Status != Fault::None)
      return Observation{Prepared->Status, "--prepare " + Prepared->explain()};
  }
  if (W.Probed) {
    Observation Seen;
    if (Error E = Host.isSerial(Preamble + workloadScript(), Path, L, W.Input)
                      .moveInto(Seen.IsSerial))
      return E;
    return Seen;
  }
  Processors = W.Processors;
  if (W.OnOneProcessor)
    Processors = {static_cast<unsigned>(sched_getcpu())};
  if (W.Sampled)
    if (Error E = Profiler::start(Staged).moveInto(Sampler))
      return Observation::unsampled(toString(std::move(E)));
  Expected<Observation> Seen = W.Serve.empty() ? runOnce() : runBatch();
  if (Seen && Sampler)
    Seen->NumSamples = Sampler->numSamples();
  return Seen;
}

Expected<Observation> poset::observe(Machine &Host, const Workload &W,
                                     StringRef Binary,
                                     const RunDirectory &Where,
                                     const Limits &L) {
  double Began = steadySeconds();
  auto Release = make_scope_exit([&] { Host.release(); });
  if (Error E = Host.claim(W.CheckFiles))
    return E;
  Visit Steps(Host, W, Where, L);
  if (Error E = Steps.install(Binary))
    return E;
  Expected<Observation> Seen = Steps.run();
  if (Seen)
    Seen->TotalSeconds = steadySeconds() - Began;
  return Seen;
}
