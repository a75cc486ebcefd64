//===- ResolvedPlan.h - A plan that is ready to be built --------*- C++ -*-===//

#ifndef POSET_PIPELINE_RESOLVEDPLAN_H
#define POSET_PIPELINE_RESOLVEDPLAN_H

#include "Poset/Model/Model.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace poset {

/// The model is sound, but this pipeline is not the one that it replaces.
class NotApplicableError : public llvm::ErrorInfo<NotApplicableError> {
public:
  static char ID;
  explicit NotApplicableError(const llvm::Twine &Why) : Why(Why.str()) {}
  void log(llvm::raw_ostream &OS) const override { OS << Why; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

private:
  std::string Why;
};

struct RuleChoices;

/// Points without the settings that some functions must not get. They belong to
/// the points of one plan, so a copy starts empty.
struct RestrictedPoints {
  RestrictedPoints() = default;
  RestrictedPoints(const RestrictedPoints &) {}
  RestrictedPoints &operator=(const RestrictedPoints &Other) {
    if (this != &Other)
      ByKind.clear();
    return *this;
  }

  /// Unset where nothing had to be taken out.
  std::map<std::pair<const Point *, unsigned>, std::optional<Point>> ByKind;
};

/// A pipeline can be run in two halves, which meet where inlining is over. The
/// late half then leaves out the passes that work across functions.
enum class Half : uint8_t { Both, Early, Late };

/// What the pipeline builder needs of a model or a candidate.
struct ResolvedPlan {
  llvm::OptimizationLevel Level;
  /// Has passed checkAllowed.
  Vocabulary Vocab;
  Phase Orderings;
  llvm::json::Object Choices = {};
  std::vector<SourceFile> Sources = {};
  bool OnlySources = false;
  /// The triple that it was measured for, if any.
  std::string Target = "";
  /// For the linker, if it was trained with LTO.
  std::vector<std::string> LinkOptions = {};
  /// If it is a built-in model, its name. Each file then gets the form that is
  /// for its target or, if there is none, the stock pipeline.
  std::string Builtin = "";
  std::vector<llvm::OptimizationLevel> OtherLevels = {};

  /// Overrides that Orderings lacks, until forFile() finds that they are
  /// needed.
  std::shared_ptr<const SharedOverrides> Deferred = nullptr;
  /// If given, what to do under LTO in place of Orderings, when compiling and
  /// in the linker.
  std::optional<Phase> PreLink = std::nullopt, Link = std::nullopt;
  bool HasSwitches = false;
  /// As in Model.
  std::vector<Rule> Rules = {};
  std::optional<ImageRoles> Roles = std::nullopt;
  /// How many candidates the plugin is to build and measure in each file. The
  /// plan for one file has a count only if tries have made that plan.
  unsigned Tries = 0;
  static constexpr unsigned MaxTries = 100;
  /// If the model is from a corpus, what those start from, in the stock
  /// vocabulary.
  std::shared_ptr<const Effects> Learnt = nullptr;
  Half Runs = Half::Both;
  /// If set, gets the module where inlining is over.
  std::function<void(llvm::Module &)> AtMidpoint = nullptr;

  /// If set, keeps the answers of analyses that a search would repeat. It gets
  /// all that an answer depends on, and the means to work the answer out.
  std::function<std::string(llvm::StringRef, llvm::function_ref<std::string()>)>
      Recall = nullptr;
  /// What the rules have chosen so far in the file that is being compiled.
  std::shared_ptr<RuleChoices> Chosen = nullptr;
  mutable RestrictedPoints Restricted = {};

  /// Sets Tries, unless they cannot go with this plan.
  llvm::Error allowTries(unsigned Count);

  /// Whether it changes nothing at all, or nothing until inlining is over.
  bool isStock() const;
  bool inlinesAsStock() const;
  /// Whether \p X sets out to change what its function inlines, or where that
  /// function is inlined.
  bool steersInlining(const Point &X) const;
  /// The same for every function, by the module's settings or a second inliner.
  bool steersAllInlining() const;

  /// Whether its model does nothing but name build switches.
  bool onlyHasSwitches() const;
  /// Whether, under LTO, the linker has to load the plugin.
  bool reachesLinker() const;

  /// The plan for a file that is compiled at \p Own and has the functions that
  /// \p Defines. It has no other overrides, so they cannot affect its code.
  llvm::Expected<ResolvedPlan>
  forFile(llvm::OptimizationLevel Own,
          llvm::function_ref<bool(llvm::StringRef)> Defines) const;

  bool isForAnotherTarget(const llvm::Module &M) const;
  bool covers(const llvm::Module &M) const;

  /// The override for \p F, or else the module's point.
  const Point &overrideFor(const llvm::Function &F) const;
  /// The same, unless the rules have chosen another, and without the settings
  /// that \p F must not get.
  const Point &pointFor(const llvm::Function &F) const;
  /// Whether \p F gets clang's own function passes, and not those of its point.
  bool keepsStockPasses(const llvm::Function &F) const;
  /// The plan without its edits of the module and CGSCC passes that would reach
  /// the held functions of \p M. Unset if it has no such edit.
  std::optional<ResolvedPlan> restrictSkeleton(const llvm::Module &M) const;
  /// LLVM's global options for all of \p M, as "-name=value".
  std::vector<std::string> optionsFor(const llvm::Module &M) const;
};

/// Clang's own pipeline at \p Level.
ResolvedPlan stockPlan(llvm::OptimizationLevel Level);

/// The verified plan of \p M. If it has none, or \p Minimize is set, the
/// minimiser of its spectrum.
Phase orderingsOf(const Model &M, bool Minimize = false);

/// Reads the model at \p Path, and checks it against this LLVM and its
/// allow-list. Errors other than NotApplicableError name the file.
llvm::Expected<ResolvedPlan> readResolvedPlan(llvm::StringRef Path,
                                              bool Minimize = false,
                                              std::string *Digest = nullptr);

/// Those of LLVM's global options that \p X sets, as "-name=value".
std::vector<std::string> optionsOf(const Vocabulary &Vocab, const Point &X);

/// The part of \p X that a linker is given as options, under thin or full LTO.
Point linkPart(const Vocabulary &Vocab, Point X, bool IsThin);

/// The levers that the plan of \p M uses, and that the plugin does not apply.
std::vector<std::string> leversLeftOut(const Model &M);

/// One stretch of a pipeline: function and loop passes, then a module or CGSCC
/// pass. The last stretch has none of the latter.
struct Stretch {
  std::vector<const Slot *> FunctionSlots;
  const Slot *Skeleton = nullptr;
  /// Whether the function passes lie between two CGSCC passes, and so run
  /// during the same walk of the call graph.
  bool InWalk = false;
};

/// Adds to \p X whatever a valid pipeline must have and it lacks, and cuts it
/// into stretches. Points with equal skeletons give stretches that correspond.
std::vector<Stretch> layOut(const Vocabulary &Vocab, const Point &X);

/// The layout of \p X in the syntax of opt's -passes. opt does not know our
/// names for extension points, so \p ForOpt leaves those out.
std::string pipelineText(const Vocabulary &Vocab, const Point &X,
                         bool ForOpt = false);

} // namespace poset

#endif // POSET_PIPELINE_RESOLVEDPLAN_H
