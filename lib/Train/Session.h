//===- Session.h - What the steps of training share -------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_SESSION_H
#define POSET_LIB_TRAIN_SESSION_H

#include "Poset/Evaluate/Evaluator.h"
#include "Poset/Program/Driver.h"
#include "Poset/Store/Fingerprint.h"
#include "Poset/Train/Train.h"

namespace poset {

class TrialStore;

/// A build by real clang and the user's linker.
struct RealBuild {
  std::string Directory;
  /// What follows the user's flags, and those of its options that are for LTO.
  Command Extra, LinkOptions;
  /// The compile of each unit, then the links.
  std::deque<Execution> Steps;
  std::string Compiler;

  /// What went wrong, if anything did.
  std::optional<std::string> failure() const;
  double seconds() const;
  std::string binary() const { return binaryPath(Directory); }
};

/// A build in process, as candidates are built.
struct OwnBuild : BuildResult {
  std::string Directory;

  std::string binary() const { return binaryPath(Directory); }
};

/// The program, its baseline, and the means to build and run more of it.
struct Session {
  Session(const TrainOptions &Options, TrainObserver &Observer,
          Project Commands);
  virtual ~Session() = default;

  /// Learns how the program is built, and builds Stock and Reference. If there
  /// are workloads, also tries \p Unoptimized, at -O0.
  virtual llvm::Error buildBaseline(RealBuild &Unoptimized);
  virtual const Vocabulary &vocabulary() const { return Pool.vocabulary(); }
  /// Whether there are other builds than real ones.
  bool buildsInProcess() const { return Options.Gcc.empty(); }
  const char *compilerName() const {
    return buildsInProcess() ? "clang" : "gcc";
  }

  double elapsed() const { return steadySeconds() - Began; }
  /// Infinite without a time limit.
  double secondsLeft() const;
  bool interrupted() const {
    return Options.Interrupted && *Options.Interrupted;
  }

  /// Reports \p Activity from now on, and cancels work once \p When says so.
  void begin(llvm::StringRef Activity, std::function<bool()> When);

  /// Whether what begin() was given says to stop.
  bool shouldStop() const { return Stop(); }

  /// The same, and reports progress too.
  bool poll();

  /// Tells the user now, and the reader of the report later.
  void warn(const llvm::Twine &Message);

  /// Queues a build of all of \p Candidate in process.
  llvm::Error startBuild(const Plan &Candidate, double Seconds, OwnBuild &Build,
                         bool WithTable = false);
  /// Queues the compiles of \p Build with the plugin and \p Candidate.
  virtual llvm::Error startTunedBuild(RealBuild &Build, const Plan &Candidate);
  /// The same, with the model at \p Path.
  llvm::Error startTunedBuild(RealBuild &Build, llvm::StringRef Path);
  /// Queues the compiles of \p Build, with \p Extra after the user's flags.
  llvm::Error startBuild(RealBuild &Build, llvm::ArrayRef<std::string> Extra);
  /// Waits for all that is queued, and links those of \p Builds that compiled.
  llvm::Error finishBuilds(llvm::ArrayRef<RealBuild *> Builds);

  /// The workloads at \p Size. The first call for each runs the baseline.
  llvm::Expected<const Harness *> runsAt(uint64_t Size);
  /// Describes what \p Build made.
  virtual llvm::Expected<BuildResult> inspect(const RealBuild &Build) {
    return Pool.inspect(Build.Directory, Build.LinkOptions);
  }
  /// A CommandRunner.
  llvm::Expected<Command> runAll(llvm::ArrayRef<Command> Lines);

  HarnessOptions measuring() const;
  /// Whether the program has choices, and they can change the objective.
  bool tunesChoices() const {
    return !Pool.choices().empty() && !isStatic(Options.Measuring.Goal);
  }
  double minGain() const {
    return Options.MinGain.value_or(Runs->isNoisy() ? 0.01 : 0);
  }
  /// A limit on a build that only a hang would reach.
  double generousBuildSeconds() const { return 20 + 10 * Reference.Seconds; }
  /// What to add to the limit on a run, for code that is hardly optimised.
  double generousGrace() const { return 30 * Runs->secondsPerRun(); }

  /// A model with \p P as its plan, and neither spectrum nor verdict.
  virtual Model modelWith(Plan P) const;
  /// Converts between the objective's own units and a cost, which is minimised.
  double displayed(double Cost) const {
    return Options.Measuring.Maximize ? 1 / Cost : Cost;
  }

  const TrainOptions &Options;
  TrainObserver &Observer;
  Project Commands;
  /// Has the objects that no candidate changes, if the build is borrowed.
  std::string Kept;
  double Began = steadySeconds();
  Progress Now;
  std::function<bool()> Stop;
  Workers Pool;

  Program Captured;
  Questions Asked;
  Outline Functions;
  /// The user's own build, and what it holds.
  RealBuild Stock;
  Artifact StockArtifact;
  /// The reference ordering, built as candidates are.
  OwnBuild Reference;
  std::unique_ptr<Harness> Runs, Validation;
  /// The workloads at the smaller sizes that have been asked for.
  std::map<uint64_t, Harness> Rungs;
  /// Changes with anything that would make stored trials wrong.
  Fingerprint Training;
  /// What it was for trials whose sizes no longer hold, and their best plan.
  std::optional<Fingerprint> Stale;
  std::optional<Plan> StoredBest;
  Evidence Seen;
};

/// A session in which GCC makes every build, and a plan's slots are its flags.
std::unique_ptr<Session> createGccSession(const TrainOptions &Options,
                                          TrainObserver &Observer,
                                          Project Commands);

/// Fails if \p P cannot be tuned as \p Options ask.
llvm::Error checkProgram(const TrainOptions &Options, const Program &P);

/// Checks \p Options for mistakes that take no build to find. The result is
/// empty if it takes one to learn the project.
llvm::Expected<Project> describeProject(const TrainOptions &Options,
                                        llvm::StringRef DefaultLevel);

/// How to choose the files of a borrowed build.
struct FileChoice {
  /// Where the choice is remembered.
  TrialStore *Store = nullptr;
  /// A model whose files are to be among them or, without a store, to be all.
  const Model *Earlier = nullptr;
};

/// Runs the user's build if there is one, and narrows the project to the files
/// that are worth tuning.
llvm::Error chooseFiles(Session &S, const FileChoice &Choice);

/// Starts the workers, captures the program, builds its baseline and checks
/// that it can be tuned.
llvm::Error prepareBaseline(Session &S, const FileChoice &Choice);

/// Checks that the workloads load the shared libraries that are being tuned.
llvm::Error checkLibrariesAreLoaded(Session &S);

/// Says how many of the functions that \p M was trained on have changed.
void reportDrift(Session &S, const Model &M);

/// Whether \p Text says that it is a model, of any version.
bool claimsToBeModel(llvm::StringRef Text);

/// Why the incumbent is out whatever the program is, or the empty string.
std::string whyIncumbentIsOut(const TrainOptions &Options);

/// Why \p M does not suit this program and its constraints, as far as that
/// shows without a build, or the empty string.
std::string findMisfit(const Session &S, const Model &M);

/// Queues the compiles of \p Build with the incumbent.
llvm::Error startIncumbentBuild(Session &S, RealBuild &Build);

bool haveEqualPlans(const Model &A, const Model &B);
/// Whether \p New comes of the same training as \p Old, taken as far or
/// further.
bool continuesTraining(const Model &New, const Model &Old);

/// Gives \p Built, of a real build with \p M, the answers that the options ask
/// for and only a build in process has. For ir-size, that is all of it.
llvm::Expected<BuildResult> completeArtifact(Session &S, const Model &M,
                                             Artifact Built);

/// The flags that apply the model at \p Path or else fail.
Command strictFlags(const Session &S, llvm::StringRef Path,
                    llvm::StringRef Digest, const Command &LinkOptions);

/// The existing files that the workloads' commands name.
Command filesNamedByWorkloads(const TrainOptions &Options);

struct Findings {
  /// The best distinct trials that beat the baseline, best first.
  std::vector<Trial> Finalists;
  /// The first few of each kind.
  std::vector<Trial> Failures;
  Dataset Learnt;
  /// If given, the model has this, which is linear, in place of a fit to those.
  std::optional<Spectrum> Fitted = std::nullopt;
};

SearchProblem describeProblem(const Session &S);
EvaluatorOptions describeEvaluation(const Session &S);

/// Runs rounds until the budget is spent. Every candidate has \p Choices.
llvm::Expected<Findings> search(Session &S, TrialStore &Store,
                                const llvm::json::Object &Choices);

/// Runs the evolution that the options ask for until the budget is spent.
llvm::Expected<Findings> evolve(Session &S, TrialStore &Store);

/// Samples, fits, minimises and compares, as the thesis does.
llvm::Expected<Findings> followThesis(Session &S, TrialStore &Store);

/// Settles the program's own choices by INCREA, in a part of the budget.
llvm::Expected<llvm::json::Object> settleChoices(Session &S, TrialStore &Store);

/// Builds \p Candidates, and adds those that keep to the constraints to \p
/// Finalists.
llvm::Error addFinalists(Session &S, llvm::ArrayRef<Plan> Candidates,
                         std::vector<Trial> &Finalists);

/// How many finalists judge() can use.
unsigned numFinalists(const Session &S);
/// How long judge() needs, if a finalist took \p BuildSeconds in the search.
double secondsToJudge(const Session &S, double BuildSeconds);
void warnOfNoTimeToSearch(Session &S);

/// Measures the finalists afresh, and gives \p Result its plan and verdict.
llvm::Error judge(Session &S, llvm::ArrayRef<Trial> Finalists,
                  TrainResult &Result);

/// Between a ratio of costs and one in the objective's own units.
Estimate displayed(const Session &S, const Estimate &Ratio);

/// How long the races of a verdict may take.
double racingSeconds(const Session &S);

/// How many laps of all the workloads a verdict runs, given \p Seconds.
unsigned lapsWithin(const Session &S, double Seconds);

/// A verdict with no figures but the baseline's.
Verdict baselineVerdict(const Session &S);

/// Gives \p V the figures of \p Samples, or of the size \p Tuned.
void setFigures(const Session &S, const Pairs &Samples, Verdict &V);
void setFigures(uint64_t Tuned, Verdict &V);

/// The part of the time limit that is kept for what follows the verdict.
double secondsToExplain(const Session &S);

/// Measures the compile time of \p Trained, and what each of its edits is
/// worth.
llvm::Error measureEffects(Session &S, const Model &Trained);

/// Equal for failures that look alike. Empty if \p M is no failure, or only
/// breaks a constraint.
std::string failureSignature(const Measurement &M);

/// Counts the failure of \p T, and keeps it if it is among the first of its
/// kind.
void noteFailure(Session &S, const Trial &T, std::vector<Trial> &Kept);

/// Reduces each distinct one of \p Failures while there is time, and writes it
/// out.
llvm::Error keepReproducers(Session &S, llvm::ArrayRef<Trial> Failures);

/// A shell script that shows \p Failure with the model in \p Directory. Both
/// paths must be absolute.
std::string reproducerScript(const Session &S, const Trial &Failure,
                             llvm::StringRef Directory,
                             llvm::StringRef WorkingDirectory);

} // namespace poset

#endif // POSET_LIB_TRAIN_SESSION_H
