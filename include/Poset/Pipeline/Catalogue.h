//===- Catalogue.h - The passes that a model may use ------------*- C++ -*-===//

#ifndef POSET_PIPELINE_CATALOGUE_H
#define POSET_PIPELINE_CATALOGUE_H

#include "Poset/Model/Plan.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace llvm {
class Triple;
} // namespace llvm

namespace poset {

/// Parses "O2", "O3", "Os" or "Oz", the levels that can be tuned.
llvm::Expected<llvm::OptimizationLevel> parseLevel(llvm::StringRef Name);
std::string levelName(llvm::OptimizationLevel Level);

/// Clang's pipeline at \p Level as the reference ordering, with all that the
/// search may add to it. \p ForThesis adds the parameter for AddSROA, last.
Vocabulary stockVocabulary(llvm::OptimizationLevel Level,
                           bool ForThesis = false);

/// Fails if \p Vocab has a pass, nesting or value outside the allow-list.
llvm::Error checkAllowed(const Vocabulary &Vocab);

/// Where \p Pass runs, if this LLVM has it.
std::optional<Nesting> nestingOf(llvm::StringRef Pass);

/// Whether the search must leave \p S alone, because it lowers something,
/// carries out a pragma or is an extension point.
bool isPinned(const Slot &S);

/// Whether \p S is there to improve code, even if it also carries out a pragma.
bool optimizes(const Slot &S);

/// What can go wrong with a lever, which is a pass or a parameter.
namespace risk {
enum : uint8_t {
  /// Clang's own pipelines run its code, and it only changes when or how often.
  Safe = 0,
  /// It could break a function's promises, so the plugin holds it back there.
  Guarded = 1,
  /// Clang does not run its code, so only a search with a workload tries it.
  NeedsWorkload = 2,
  /// Changing it can turn branch-free code into branches.
  Branches = 4,
  /// It makes wrong code. A model may name it, but it never runs.
  Retired = 8,
  /// Changing it can lose a tail call or keep values on the stack.
  Stack = 16,
  /// It loses the alignment that the source asks for a loop.
  Unaligns = 32,
};
} // namespace risk

/// Those of the pass or parameter called \p Lever; none if there is no such.
unsigned risksOf(llvm::StringRef Lever);
/// Those of the pass of \p S, with its options.
unsigned risksOf(const Slot &S);

/// The pass or the parameter that \p Fact is about.
llvm::StringRef leverOf(const Atom &Fact, const Vocabulary &Vocab);

/// The index of the slot at which inlining is over.
SlotIndex midpointOf(const Vocabulary &Vocab);

/// Whether \p Fact leaves all that comes before that slot as it is.
bool followsInlining(const Atom &Fact, const Vocabulary &Vocab);

/// \p X without its edits that follow inlining.
Point earlyPart(const Vocabulary &Vocab, Point X);

/// The levers of \p Vocab that have any of \p Risks. A slot that has one only
/// by its options is listed by its id.
std::vector<std::string> leversWith(unsigned Risks, const Vocabulary &Vocab);

/// Those of them in which \p P differs from the reference, sorted.
std::vector<std::string> leversWith(unsigned Risks, const Vocabulary &Vocab,
                                    const Phase &P);

/// How the plugin carries out a parameter.
enum class Mechanism : uint8_t {
  /// It sets LLVM's global option of that name.
  Option,
  /// The same, for one that lets the machine outliner do more.
  OutlinerOption,
  /// If this is false, an ordering that lacks SROA stays without.
  AddSROA,
  InlineThreshold,
  /// Which passes the linker runs, under LTO.
  LinkPasses,
  /// The code generator leaves out one of its optional passes.
  SkipPass,
  // Attributes of functions and calls.
  Inlining,
  CallInlining,
  InliningLimit,
  HotInlineThreshold,
  TuneCPU,
  LateProfile,
  SizeAttribute,
  LateSizeAttribute,
  FramePointer,
  Outlining,
  SaveRestore,
  Alignment,
  // Metadata of loops and branches.
  VectorWidth,
  InterleaveCount,
  UnrollCount,
  LoopHint,
  Unpredictable,
  BranchWeights,
  /// It moves instructions, just before code generation.
  SinkAddresses,
  /// It copies the function for a newer processor, once inlining is over.
  SecondVersion,
};

struct ParameterInfo {
  /// What can have a value of its own.
  enum class SiteKind : uint8_t { Module, Function, Either };
  /// Where it first acts: until inlining is over, on the IR after that, or in
  /// the code generator.
  enum class StageKind : uint8_t { Early, Late, CodeGen };
  /// AnyButArmState, Thumb and ThumbButM3 are decided for each function.
  enum class TargetSet : uint8_t {
    Any,
    AnyButArmState,
    X86,
    ARM,
    Thumb,
    ThumbButM3,
    AArch64,
    RISCV
  };

  llvm::StringLiteral Name;
  Mechanism Means;
  SiteKind Site;
  StageKind Stage;
  TargetSet Targets;
  uint8_t Levels, Risks;
  llvm::StringLiteral Values;
  /// For SkipPass, what LLVM's versions and targets call the pass, with '|'
  /// between.
  llvm::StringLiteral PassNames = "";

  bool isOption() const { return Means <= Mechanism::OutlinerOption; }
  bool isLate() const { return Stage != StageKind::Early; }
  /// Whether it still acts if the linker is given no more than options. No
  /// guard then sees the code that it makes.
  bool worksUnderLTO() const {
    return isOption() ? !isLate() || !(Risks & (risk::Guarded | risk::Branches |
                                                risk::Unaligns))
                      : Stage != StageKind::CodeGen;
  }
  /// An alignment is set early, but only the code generator reads it.
  bool precedesInlining() const {
    return !isLate() && Means != Mechanism::Alignment;
  }
  bool steersInlining() const {
    return precedesInlining() && (Risks & risk::Guarded);
  }
  bool suits(const llvm::Triple &Target) const;
  /// A profile's passes inline some calls before the plan counts them.
  bool suitsProfile(bool HasProfile) const {
    return Means !=
           (HasProfile ? Mechanism::CallInlining : Mechanism::LateProfile);
  }
};

/// \p P must be on the allow-list.
const ParameterInfo &infoOf(const Parameter &P);

/// The value by which a parameter keeps a function or a call from being
/// inlined.
constexpr llvm::StringLiteral NeverInline = "never";

/// The switch and the parameter that have library routines save a function's
/// registers on RISC-V, and whether \p Symbol is such a routine.
constexpr llvm::StringLiteral SaveRestoreName = "save-restore";
inline bool savesRegisters(llvm::StringRef Symbol) {
  return Symbol.starts_with("__riscv_save_") ||
         Symbol.starts_with("__riscv_restore_");
}

/// The parameters call-1, call-2 and so on each decide the inlining of one of a
/// function's calls. After this many, they start again.
constexpr unsigned NumCallParameters = 24;

/// The name of the one for a function's call at \p Index, counted from zero.
std::string callParameter(unsigned Index);

/// The same goes for loop-1, loop-2 and so on, and a function's innermost
/// loops.
constexpr unsigned NumLoopParameters = 6;

/// The index of the first parameter that works by \p Means, or their number.
size_t firstWith(Mechanism Means, const Vocabulary &Vocab);

/// The atom that gives \p Value to that parameter, if \p Vocab has it.
std::optional<Atom> settingOf(Mechanism Means, const llvm::json::Value &Value,
                              const Vocabulary &Vocab);

/// The settings that all hot code gets before a search for time begins.
std::vector<Atom> settingsForHotCode(const Vocabulary &Vocab);

/// The value that \p X gives to a parameter that works by \p Means, or null.
const llvm::json::Value &valueOf(Mechanism Means, const Vocabulary &Vocab,
                                 const Point &X);

} // namespace poset

#endif // POSET_PIPELINE_CATALOGUE_H
