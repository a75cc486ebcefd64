//===- Benchmarks.cpp - Read Google Benchmark's results -------------------===//
//
// A benchmark repeats itself until a set time has passed, so the time of its
// process says nothing about its speed. Its report has the time of one
// iteration.
//
//===----------------------------------------------------------------------===//

#include "Poset/Run/Benchmarks.h"
#include "Poset/Run/Metric.h"
#include "Poset/Statistics/Estimate.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;
using namespace poset;

std::string poset::selectBenchmark(StringRef Script, StringRef Name) {
  // Each of its flags has its default from the environment. Many short runs
  // tell more than a few of its usual half second.
  std::string Setup = "export BENCHMARK_FORMAT=json "
                      "BENCHMARK_MIN_TIME=\"${BENCHMARK_MIN_TIME-0.03}\"";
  // Renaming a flag overrides it however it is quoted. JSON has no colour, and
  // that flag takes any value.
  auto Override = [](StringRef Text, StringRef Flag) {
    return replaceAll(Text, Flag, "--benchmark_color=");
  };
  std::string Changed = Override(Script, "--benchmark_format=");
  if (Name.empty())
    return Setup + "\n" + Changed;

  // Its builds differ in how they escape a character.
  std::string Pattern = "^";
  for (char C : Name)
    Pattern += StringRef("$()*+.?[\\]^{|}").contains(C) ? '.' : C;
  return Setup + " BENCHMARK_FILTER=" + shellQuote(Pattern + "$") + "\n" +
         Override(Changed, "--benchmark_filter=");
}

static constexpr StringLiteral ReportStart = "{\n  \"context\": {",
                               ReportEnd = "\n}";

bool poset::showsBenchmarks(StringRef Output) {
  static const Regex Heading("^Benchmark +Time +CPU +Iterations",
                             Regex::Newline);
  return (Output.contains(ReportStart) && Output.contains("\"benchmarks\"")) ||
         (Output.contains(" Iterations") && Heading.match(Output));
}

namespace {
/// The seconds of each run of a benchmark, and its own summary of them.
struct Timings {
  std::vector<double> Runs, Medians;
};
using TimingsByName =
    MapVector<std::string, Timings, std::map<std::string, unsigned>>;
} // namespace

static Error addRow(const json::Object &Row, TimingsByName &All) {
  StringRef Name =
      Row.getString("run_name").value_or(Row.getString("name").value_or(""));
  if (Row.getBoolean("error_occurred") == true)
    return createStringError("the benchmark " + Name + " failed: " +
                             Row.getString("error_message").value_or(""));
  bool IsSummary = Row.getString("run_type") == "aggregate";
  if (Row.getBoolean("skipped") == true ||
      (IsSummary && Row.getString("aggregate_name") != "median"))
    return Error::success();

  // The name says which clock the benchmark's author goes by.
  bool IsReal = any_of(split(Name, '/'), [](StringRef Part) {
    return Part == "real_time" || Part == "manual_time";
  });
  double Seconds =
      Row.getNumber(IsReal ? "real_time" : "cpu_time").value_or(0) *
      conversionFactor(Row.getString("time_unit").value_or(""), "s")
          .value_or(0);
  if (Name.empty() || !std::isfinite(Seconds) || Seconds <= 0)
    return createStringError("the benchmark '" + Name +
                             "' has no positive time; the compiler may have "
                             "removed its work, which DoNotOptimize prevents");
  Timings &Own = All[Name.str()];
  (IsSummary ? Own.Medians : Own.Runs).push_back(Seconds);
  return Error::success();
}

static Error addReport(std::string Text, TimingsByName &All) {
  // A counter can have these values, though JSON cannot.
  for (StringRef Word : {": NaN", ": -NaN", ": Infinity", ": -Infinity"})
    Text = replaceAll(Text, Word, ": null");
  Expected<json::Value> Report =
      parseBoundedJSON(json::isUTF8(Text) ? Text : json::fixUTF8(Text));
  if (!Report)
    return createStringError("its JSON cannot be read (" +
                             toString(Report.takeError()) +
                             "); a benchmark must print nothing while it runs");
  if (const json::Array *Rows = Report->getAsObject()->getArray("benchmarks"))
    for (const json::Value &Row : *Rows)
      if (const json::Object *Fields = Row.getAsObject())
        if (Error E = addRow(*Fields, All))
          return E;
  return Error::success();
}

Expected<std::vector<BenchmarkResult>>
poset::takeBenchmarks(std::string &Output) {
  TimingsByName All;
  std::string Others;
  StringRef Rest = Output;
  for (size_t Begin = 0; (Begin = Rest.find(ReportStart)) != StringRef::npos;) {
    size_t End =
        std::min(Rest.find(ReportEnd, Begin), Rest.size()) + ReportEnd.size();
    if (Error E = addReport(Rest.slice(Begin, End).str(), All))
      return E;
    Others += Rest.take_front(Begin);
    Rest = Rest.substr(End);
  }
  if (All.empty())
    return createStringError("it printed no result in Google Benchmark's JSON");
  Output = Others + Rest.str();

  std::vector<BenchmarkResult> Results;
  for (const auto &[Name, Own] : All)
    Results.push_back(
        {Name, median(Own.Runs.empty() ? Own.Medians : Own.Runs)});
  return Results;
}
