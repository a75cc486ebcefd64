//===- Evidence.h - What training saw ---------------------------*- C++ -*-===//
//
// A model holds only what a build needs, and is the same from one training to
// the next. The measurements behind it go to the trial store.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_TRIAL_EVIDENCE_H
#define POSET_TRIAL_EVIDENCE_H

#include "Poset/Learn/Assess.h"
#include "Poset/Model/Model.h"
#include "Poset/Trial/Trial.h"

namespace poset {

constexpr double EffectConfidence = 0.95;

/// What one of the winner's edits is worth, found by building without it.
struct MeasuredEffect {
  std::string Edit;
  /// Cost with the edit over cost without it.
  Estimate Ratio{1, 1, 1};
  bool ChangesCode = true;
  /// What goes wrong without the edit, if anything. There is then no ratio.
  Fault Without = Fault::None;

  template <typename IO> void mapFields(IO &Map) {
    Map("edit", Edit)("changes_code", ChangesCode)("without", Without);
    Map("ratio", Ratio.Value).interval(Ratio.Low, Ratio.High);
  }
};

/// A failure that was kept on disk.
struct Reproducer {
  /// Such as "compiler crash".
  std::string Kind;
  std::string Detail, Script;
  /// The passes and parameters that it takes.
  std::vector<std::string> Passes;
  /// False if time ran out first.
  bool Reduced = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("kind", Kind)("detail", Detail)("script", Script);
    Map("passes", Passes)("reduced", Reduced);
  }
};

/// Paired runs of some workloads.
struct Comparison {
  std::vector<std::string> Workloads;
  Pairs Samples;

  bool isConsistent() const;
  template <typename IO> void mapFields(IO &Map) {
    Map("workloads", Workloads)("baseline", Samples.Baseline);
    Map("tuned", Samples.Challenger).optional("per_layout", Samples.PerLayout);
    Map.check(isConsistent(), "tuned",
              "expected pairs of positive costs for each workload");
  }
};

/// One generation of an evolution.
struct Generation {
  uint64_t Size = 0, Population = 0, Runs = 0, Timeouts = 0;
  double Seconds = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("size", Size)("population", Population)("runs", Runs);
    Map("timeouts", Timeouts)("seconds", Seconds);
  }
};

/// The best genome at some moment of an evolution.
struct Leader {
  uint64_t Size = 0;
  double Seconds = 0;
  llvm::json::Value Choices = nullptr;

  template <typename IO> void mapFields(IO &Map) {
    Map("size", Size)("seconds", Seconds)("choices", Choices);
    Map.check(Choices.getAsObject(), "choices", "expected an object");
  }
};

/// How children did against their parents, after one kind of mutation.
struct MutationCounts {
  uint64_t Better = 0, Worse = 0, Neither = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("better", Better)("worse", Worse)("neither", Neither);
  }
};

/// A pipeline that the thesis compares, measured afresh against the baseline.
struct Contender {
  Estimate Ratio{1, 1, 1};
  /// If it went wrong, there is no ratio.
  Fault Status = Fault::None;

  template <typename IO> void mapFields(IO &Map) {
    Map.optional("fault", Status);
    if (Status == Fault::None)
      Map("ratio", Ratio.Value).interval(Ratio.Low, Ratio.High);
  }
};

struct ThesisFigures {
  /// In reference order.
  std::vector<std::string> Passes;
  uint64_t Samples = 0, Terms = 0;
  std::optional<double> RSquared;
  std::vector<std::string> Minimizer;
  /// The minimiser, all the passes in reference order, and the best sample.
  Contender AtMinimizer, AtReference, AtBestSample;

  template <typename IO> void mapFields(IO &Map) {
    Map("passes", Passes)("samples", Samples)("terms", Terms)("r2", RSquared);
    Map("minimizer", Minimizer)("at_minimizer", AtMinimizer);
    Map("at_reference_order", AtReference)("at_best_sample", AtBestSample);
  }
};

/// A build of the user's own, to compare with.
struct Rival {
  std::string Label;
  uint64_t Bytes = 0;
  /// For an objective that takes a run, our cost over its cost.
  std::optional<double> Ratio = std::nullopt;
  double Low = 1, High = 1;
  /// Why there is no such ratio.
  std::string Trouble = "";

  template <typename IO> void mapFields(IO &Map) {
    Map("label", Label)("bytes", Bytes)("ratio", Ratio).interval(Low, High);
    Map.optional("trouble", Trouble);
  }
};

/// What one of the build switches gives, on top of those before it.
struct SwitchStep {
  std::string Name;
  double Ratio = 1;

  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name)("ratio", Ratio);
  }
};

struct FunctionTime {
  std::string Symbol;
  /// In one run. Zero if it had no samples, as when it is inlined.
  BeforeAndAfter Seconds;

  template <typename IO> void mapFields(IO &Map) {
    Map("symbol", Symbol)("seconds", Seconds);
  }
};

/// A pragma, attribute or flag that does what an edit does at some place.
struct SourceHint {
  std::string Symbol, File;
  unsigned Line = 0;
  std::string Text;

  bool operator<(const SourceHint &Other) const {
    return std::tie(Symbol, File, Line, Text) <
           std::tie(Other.Symbol, Other.File, Other.Line, Other.Text);
  }
  template <typename IO> void mapFields(IO &Map) {
    Map("symbol", Symbol)("file", File)("line", Line)("text", Text);
  }
};

struct Evidence {
  uint64_t Trials = 0, ResumedTrials = 0;
  /// Those of them that built only a sample of the files.
  uint64_t SampleTrials = 0;
  /// Trials whose machine code had been seen before.
  uint64_t Duplicates = 0;
  /// How many trials went wrong in each way.
  std::map<Fault, uint64_t> Faults;
  /// The seconds spent and the best ratio, each time that the latter fell.
  std::vector<std::pair<double, double>> Curve;
  double SetupSeconds = 0, SearchSeconds = 0;

  /// The runs that the verdict comes from, even if it went against them.
  Comparison Runs, Validation;
  /// Whether clang and the plugin made the winner's machine code. Unset if
  /// there was no winner, or the search built only its hot functions.
  std::optional<bool> CodeMatches;
  std::optional<BeforeAndAfter> Bytes, CompileSeconds;
  /// The largest changes first.
  std::vector<FunctionChange> Functions;
  std::optional<MemoryUse> Memory;
  std::vector<Rival> Rivals;
  /// The switches that the build lacks, if they were not explored.
  std::vector<std::string> MissingSwitches;
  /// If the model has several switches, one for each.
  std::vector<SwitchStep> Steps;
  /// The hottest first.
  std::vector<FunctionTime> HotFunctions;
  std::vector<SourceHint> Hints;

  std::vector<MeasuredEffect> Effects;
  uint64_t UnmeasuredEdits = 0;
  /// One for each term of the model's spectrum, or none.
  std::vector<TermRange> Terms;
  std::vector<Prediction> HeldOut;
  std::vector<Reproducer> Reproducers;
  std::vector<std::string> Warnings;

  std::vector<Generation> Generations;
  std::vector<Leader> Leaders;
  std::map<std::string, MutationCounts> Mutations;

  std::optional<ThesisFigures> Thesis;
  /// The fingerprint of the study that the trials are in, if that is known.
  std::string Study;
};

/// The share by which a faster program may outgrow a baseline of \p Bytes
/// before its user would want to be asked, or told.
double tolerableGrowth(double Bytes);

llvm::json::Value toJSON(const Evidence &Seen);
bool fromJSON(const llvm::json::Value &JSON, Evidence &Seen,
              llvm::json::Path Path);

} // namespace poset

#endif // POSET_TRIAL_EVIDENCE_H
