//===- Reduce.h - Take plans apart ------------------------------*- C++ -*-===//

#ifndef POSET_SEARCH_REDUCE_H
#define POSET_SEARCH_REDUCE_H

#include "Poset/Model/Plan.h"
#include "Poset/Order/Difference.h"
#include "Poset/Spectrum/Spectrum.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace poset {

/// A plan less one of its edits.
struct Removal {
  /// Such as "drop gvn.1".
  std::string Edit;
  Phase Without;
};

/// \p P without \p Edit of its module's point. An override follows the module,
/// unless it has its own way in that matter.
Phase withoutModuleEdit(Phase P, const PointEdit &Edit, const Point &Reference);

/// Removes each edit of \p P in turn; first those that \p Belief thinks matter
/// most. Overrides that differ from each other count as one edit together,
/// unless \p ByEdit.
std::vector<Removal> removeEachEdit(const Vocabulary &Vocab, const Phase &P,
                                    const Spectrum &Belief,
                                    bool ByEdit = false);

/// Takes overrides, passes and parameters out of \p P for as long as \p Fails
/// still holds of it. No single one can be taken out of the result.
Phase reduceFailure(Phase P, llvm::function_ref<bool(const Phase &)> Fails);

/// Whether \p P has the passes of \p Part, in that order, and its parameters.
bool hasPart(const Phase &P, const Phase &Part);

} // namespace poset

#endif // POSET_SEARCH_REDUCE_H
