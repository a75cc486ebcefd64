//===- Catalogue.h - The passes that a model may use ------------*- C++ -*-===//

#ifndef POSET_PIPELINE_CATALOGUE_H
#define POSET_PIPELINE_CATALOGUE_H

#include "Poset/Model/Plan.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace poset {

/// Parses "O2", "O3", "Os" or "Oz", the levels that can be tuned.
llvm::Expected<llvm::OptimizationLevel> parseLevel(llvm::StringRef Name);
std::string levelName(llvm::OptimizationLevel Level);

/// Clang's pipeline at \p Level as the reference ordering, with all that the
/// search may add to it. \p ForThesis adds AddSROA, as the last parameter.
Vocabulary stockVocabulary(llvm::OptimizationLevel Level,
                           bool ForThesis = false);

/// If this parameter is false, an ordering that lacks SROA stays without.
constexpr llvm::StringLiteral AddSROA = "add-sroa";

/// Fails if \p Words has a pass, nesting or value outside the allow-list.
llvm::Error checkAllowed(const Vocabulary &Words);

/// Where \p Pass runs, if this LLVM has it.
std::optional<Nesting> nestingOf(llvm::StringRef Pass);

/// Whether the search must leave \p S alone, because it lowers something,
/// carries out a pragma or is an extension point.
bool isPinned(const Slot &S);

/// Whether \p S is there to improve code, even if it also carries out a pragma.
bool optimizes(const Slot &S);

enum class Scope : uint8_t {
  Option,     ///< One of LLVM's global options.
  LateOption, ///< One that matters only once inlining is over.
  Module,     ///< The same for all functions.
  Both,       ///< The module's value, unless a function has its own.
  Late,       ///< Like Both, but matters only once inlining is over.
  Function,   ///< Only of use for single functions.
};

inline bool isOption(Scope S) {
  return S == Scope::Option || S == Scope::LateOption;
}

/// The scope of \p P, which must be on the allow-list.
Scope scopeOf(const Parameter &P);

} // namespace poset

#endif // POSET_PIPELINE_CATALOGUE_H
