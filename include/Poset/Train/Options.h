//===- Options.h - What the user asks of a training -------------*- C++ -*-===//

#ifndef POSET_TRAIN_OPTIONS_H
#define POSET_TRAIN_OPTIONS_H

#include "Poset/Learn/Thesis.h"
#include "Poset/Model/Configuration.h"
#include "Poset/Remote/BuildClient.h"
#include "Poset/Search/Evolution.h"
#include "Poset/Train/Budget.h"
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
  /// The bytes that may be used of some memory regions, by their names.
  std::map<std::string, uint64_t> Regions;
  /// If not zero, the bytes of stack that the deepest chain of calls may take.
  uint64_t MaxStack = 0;
  /// If not zero, the most time that the workloads may take, as a multiple of
  /// the baseline's.
  double MaxSlowdown = 0;

  /// Whether checking a candidate takes a build of all of it.
  bool needWholeBuilds() const {
    return MaxSize > 0 || MaxFrame || !Functions.empty() || MaxStack ||
           MaxSlowdown > 0;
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
  unsigned Repetitions = 5;
};

/// What is already at the path that a model is to be written to.
struct Incumbent {
  std::string Path;
  /// Empty if there is nothing.
  ConfigurationFiles Files;
  /// Unset if this release cannot read it.
  std::optional<Model> Parsed = std::nullopt;
};

class SearchLoop;
class Toolchain;
struct Baseline;
struct Findings;
struct TrainOptions;

/// A way to search. It runs strategies in the loop, and notes what they find.
using SearchMethod = llvm::Error(const TrainOptions &, Toolchain &, Baseline &,
                                 SearchLoop &, Findings &);

/// The program, and how its user builds it.
struct SourceOptions {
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
  /// From this many instructions, a program is large.
  uint64_t LargeFrom = 100'000;
  /// What this build has on top of the user's own.
  SwitchSet Switches;
  /// If not empty, a directory that keeps the recordings of a build which names
  /// another compiler, since each is read several times.
  std::string Recordings;

  /// Whether the program comes from the user's own build.
  bool borrowsBuild() const {
    return !BuildScript.empty() || !CompileCommands.empty();
  }
};

/// What builds and runs the program, and where.
struct SetupOptions {
  /// The paths of clang, the plugin and the program that serves as a worker.
  std::string Clang, Plugin, Worker;
  unsigned Jobs = 1;
  RemoteOptions Remote;
  /// Files and directories that workloads need there, besides those that they
  /// name.
  Command Sent;
};

struct WorkloadOptions {
  std::vector<Workload> Workloads;
  /// Workloads that the search never sees.
  std::vector<Workload> Validations;
  /// The ladder for {size}, which those two have at its top, and the workloads
  /// as they were given. Empty if there is none.
  std::vector<uint64_t> Sizes;
  std::vector<Workload> SizedWorkloads;
  /// If not empty, the shell command that runs the project's own tests.
  std::string Test;
};

struct SearchOptions {
  /// A model to start from.
  std::optional<Model> Earlier;
  /// Whether to try all build switches first, and not only that model's.
  bool Explore = false;
  /// The switch save-restore would pay, but harms the image. Single functions
  /// may then have it.
  bool TriesSaveRestore = false;
  std::string StrategyName;
  SearchMethod *Method = nullptr;
  /// What the method runs: a strategy, an evolution or the thesis's protocol.
  const StrategyInfo *InRounds = nullptr;
  decltype(&runIncrea) Evolve = nullptr;
  EvolutionOptions Evolution;
  std::optional<ThesisOptions> Thesis;
  /// An evolving candidate may take this many times as long as the best.
  double TimeoutFactor = 3;
  /// If not empty, an option that was given and acts only on choices.
  std::string OptionForChoices;
  /// Tune only the program's own choices.
  bool FreezeOrdering = false;
  /// Give no function an ordering of its own.
  bool ModuleOnly = false;
  /// Start from a built-in model, if there is one for this objective.
  bool UsePrior = true;
  std::optional<uint64_t> MaxTrials;
  /// The search pauses once it has had this share of its budget.
  double PauseAt = 1;
  /// How many of the stored trials are from before such a pause.
  uint64_t TrialsBeforePause = 0;
  unsigned RoundSize = 4;
  bool RoundSizeIsGiven = false;
  bool Overlap = false;
  /// When timing, recompile only the functions that change if a build takes
  /// this many seconds.
  double FocusAbove = 0.4;

  /// Whether the program is only a corpus to learn from.
  bool isForOtherCode() const { return InRounds && InRounds->IsForOtherCode; }
};

/// What is written, and what is there already.
struct ResultOptions {
  Incumbent Existing;
  /// The labels and paths of the user's own builds, to compare with.
  std::vector<std::pair<std::string, std::string>> Rivals;
  /// Where reproducers go.
  std::string FailuresPath;
  std::string StorePath;
  bool Fresh = false;
  /// Whether to return the binary that the verdict was measured on.
  bool KeepBinary = false;
  /// Every file that will be written. None may be one that is read.
  std::vector<std::string> Outputs;
};

/// A step that reads only one or two of the parts takes only those.
struct TrainOptions {
  SourceOptions Source;
  SetupOptions Setup;
  WorkloadOptions Work;
  HarnessOptions Measuring;
  /// The least gain worth having, as a fraction. By default it is 1% for a
  /// noisy objective, and none for an exact one.
  std::optional<double> MinGain;
  Constraints Keep;
  SearchOptions Search;
  ResultOptions Results;
  BudgetOptions Time;
  uint64_t Seed = 0;

  /// What stands in the way of build switches, or the empty string.
  llvm::StringRef findBarToSwitches() const;
};

} // namespace poset

#endif // POSET_TRAIN_OPTIONS_H
