//===- Train.h - From sources to a verified model ---------------*- C++ -*-===//

#ifndef POSET_TRAIN_TRAIN_H
#define POSET_TRAIN_TRAIN_H

#include "Poset/Evaluate/Harness.h"
#include "Poset/Evaluate/Workers.h"
#include "Poset/Learn/Thesis.h"
#include "Poset/Model/Model.h"
#include "Poset/Search/Evolution.h"
#include "Poset/Train/Evidence.h"
#include <atomic>
#include <climits>

namespace poset {

/// What the winner must keep to, whatever it gains.
struct Constraints {
  /// In bytes or, if SizeIsRelative, as a multiple of the baseline's. Zero
  /// means no limit.
  double MaxSize = 0;
  bool SizeIsRelative = false;
  /// If not zero, no stack frame may grow past this many bytes.
  unsigned MaxFrame = 0;
  /// Symbols whose code must stay the baseline's.
  std::vector<std::string> Functions;
  /// Passes and parameters that must stay as the baseline has them.
  std::vector<std::string> Passes;
  /// So must all those that can turn branch-free code into branches.
  bool ConstantTime = false;

  /// Whether checking a candidate takes a build of all of it.
  bool needWholeBuilds() const {
    return MaxSize > 0 || MaxFrame || !Functions.empty();
  }
};

struct ThesisOptions {
  DomainKind Domain = DomainKind::PartialPermutations;
  SamplerKind Sampler = SamplerKind::UniformLength;
  LearningOptions Learning;
  /// The passes to choose from. If there are none, all those of the level.
  Command Passes;
  /// If there are more, only this many of the best alone are kept.
  unsigned NumPasses = UINT_MAX;
  /// The paired runs of each sample.
  unsigned Laps = 5;
};

/// What is already at the path that a model is to be written to.
struct Incumbent {
  std::string Path;
  /// Empty if there is nothing.
  std::string Text;
  /// Unset if this release cannot read it.
  std::optional<Model> Parsed = std::nullopt;
};

/// Fails if the file at \p Path is neither empty nor a model, of any version.
llvm::Expected<Incumbent> readIncumbent(llvm::StringRef Path);

/// Writes the model \p Text to \p Path. What is there is first copied to a new
/// file, none of \p Outputs, unless it is the same, is \p Expendable or only
/// keeps the baseline. Returns the path of that copy, if any.
llvm::Expected<std::string> installModel(llvm::StringRef Path,
                                         llvm::StringRef Text,
                                         llvm::ArrayRef<std::string> Outputs,
                                         llvm::StringRef Expendable = "");

struct TrainOptions {
  Command Inputs, Flags;
  /// In place of inputs: a shell command, and the binary that it makes.
  std::string BuildScript, BuiltBinary;
  /// If not empty, the compilation database that has the inputs' flags.
  std::string CompileCommands;
  /// Of a project with either of those, tune the cold files too.
  bool AllFiles = false;
  /// If not empty, where to link the inputs into one module, which is then
  /// tuned.
  std::string LinkedModule;
  /// If not empty, the GCC whose flags to tune in place of clang's passes.
  std::string Gcc;
  /// A model to start from.
  std::optional<Model> Earlier;
  Incumbent Existing;
  std::vector<Workload> Workloads;
  /// Workloads that the search never sees.
  std::vector<Workload> Validations;
  /// The ladder for {size}, which those two have at its top, and the workloads
  /// as they were given. Empty if there is none.
  std::vector<uint64_t> Sizes;
  std::vector<Workload> SizedWorkloads;
  HarnessOptions Measuring;
  /// The least gain worth having, as a fraction. By default it is 1% for a
  /// noisy objective, and none for an exact one.
  std::optional<double> MinGain;
  bool Overlap = false;
  /// When timing, recompile only hot functions if a build takes this many
  /// seconds.
  double FocusAbove = 0.4;

  std::string StrategyName;
  std::unique_ptr<Strategy> (*CreateStrategy)(const SearchProblem &) = nullptr;
  /// If set, it takes the place of the strategy.
  decltype(&runIncrea) Evolve = nullptr;
  EvolutionOptions Evolution;
  /// So does this.
  std::optional<ThesisOptions> Thesis;
  /// An evolving candidate may take this many times as long as the best.
  double TimeoutFactor = 3;
  /// If not empty, an option that was given and acts only on choices.
  std::string OptionForChoices;
  /// Tune only the program's own choices.
  bool FreezeOrdering = false;
  Constraints Keep;
  /// Give no function an ordering of its own.
  bool ModuleOnly = false;
  /// Start from a built-in model, if there is one for this objective.
  bool UsePrior = true;
  std::optional<uint64_t> MaxTrials;
  std::optional<double> TimeLimit;
  uint64_t Seed = 0;
  unsigned Jobs = 1, RoundSize = 4;

  /// The time for measuring the winner's edits and reducing failures. By
  /// default it is a share of the whole.
  std::optional<double> ExplainSeconds;
  /// Where reproducers go.
  std::string FailuresPath;

  std::string StorePath;
  bool Fresh = false;
  /// Whether to return the binary that the verdict was measured on.
  bool KeepBinary = false;
  /// Every file that will be written. None may be one that is read.
  std::vector<std::string> Outputs;

  /// The paths of clang, the plugin and the program that serves as a worker.
  std::string Clang, Plugin, Worker;
  Elsewhere Remote;
  /// Files and directories that workloads need there, besides those that they
  /// name.
  Command Sent;
  /// When set, the search stops and training goes on to the verdict.
  const std::atomic<bool> *Interrupted = nullptr;

  /// Whether the program comes from the user's own build.
  bool borrowsBuild() const {
    return !BuildScript.empty() || !CompileCommands.empty();
  }
};

struct Progress {
  /// What is going on, such as "searching".
  llvm::StringRef Activity;
  uint64_t Trials = 0;
  std::optional<uint64_t> MaxTrials;
  /// The best ratio seen in the search, which luck flatters if it is noisy.
  double BestRatio = 1;
  double SecondsSpent = 0;
  std::optional<double> SecondsLeft;
};

class TrainObserver {
public:
  virtual ~TrainObserver() = default;
  /// Called several times a second.
  virtual void progress(const Progress &Now) = 0;
  virtual void note(const llvm::Twine &Message) = 0;
  virtual void warning(const llvm::Twine &Message) = 0;
};

/// How the incumbent did in a verdict.
enum class IncumbentFate : uint8_t {
  Excluded, ///< It took no part, or was no longer fit to.
  Replaced, ///< The new model is better, or has its plan.
  Kept,
};

struct TrainResult {
  /// The incumbent with today's figures, if that is kept.
  Model Trained;
  std::string Binary;
  /// The shared libraries that go with it, by name.
  std::map<std::string, std::string> Libraries;
  Evidence Seen;
  IncumbentFate Fate = IncumbentFate::Excluded;
  std::string WhyFate = "";
};

/// \p OnVerdict gets the result as soon as its model is final, so that nothing
/// that happens while it is being explained can lose it.
llvm::Expected<TrainResult>
train(const TrainOptions &Options, TrainObserver &Observer,
      llvm::function_ref<llvm::Error(const TrainResult &)> OnVerdict);

struct CheckResult {
  enum Status : uint8_t { Fine, Worse, Wrong };
  Status Is = Fine;
  /// The figures, unless it is Wrong, and the reason unless it is Fine.
  Verdict Figures;
};

/// Measures the model \p M, which is at \p Path, against today's baseline.
llvm::Expected<CheckResult> check(const Model &M, llvm::StringRef Path,
                                  const TrainOptions &Options,
                                  TrainObserver &Observer);

/// Two passes, which are in reference order here.
struct PairSwap {
  std::string First, Second;
  /// The cost of the other order over that of this one.
  Estimate Ratio{1, 1, 1};
  bool ChangesCode = false;
  /// What goes wrong in either order, if anything. There is then no ratio.
  Fault How = Fault::None;
};

/// Builds with each two of the passes that TrainOptions::Thesis asks for, and
/// no others, in both orders. All pairs with the same Second are together.
llvm::Expected<std::vector<PairSwap>> swapPairs(const TrainOptions &Options,
                                                TrainObserver &Observer);

/// Fails if one of \p Outputs is another, is one of \p Inputs or cannot be
/// written.
llvm::Error checkOutputs(llvm::ArrayRef<std::string> Outputs,
                         llvm::ArrayRef<std::string> Inputs);

/// Fails if one of \p Outputs, which are to be neither, is now a model or a
/// trial store.
llvm::Error checkHoldNoResults(llvm::ArrayRef<std::string> Outputs);

} // namespace poset

#endif // POSET_TRAIN_TRAIN_H
