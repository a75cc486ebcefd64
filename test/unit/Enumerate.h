//===- Enumerate.h - Small posets, in full ----------------------*- C++ -*-===//

#ifndef POSET_TEST_UNIT_ENUMERATE_H
#define POSET_TEST_UNIT_ENUMERATE_H

#include "Poset/Order/Domain.h"
#include "llvm/ADT/STLExtras.h"

namespace poset {

/// Every partial permutation of \p NumSlots slots, shortest first.
inline std::vector<Ordering> allOrderings(SlotIndex NumSlots) {
  std::vector<Ordering> All(1);
  for (size_t I = 0; I != All.size(); ++I)
    for (SlotIndex Slot = 0; Slot != NumSlots; ++Slot)
      if (!llvm::is_contained(All[I], Slot)) {
        Ordering Longer = All[I];
        Longer.push_back(Slot);
        All.push_back(Longer);
      }
  return All;
}

inline std::vector<Ordering> allElements(const Domain &Elements) {
  std::vector<Ordering> All = allOrderings(Elements.size());
  llvm::erase_if(All, [&](const Ordering &X) { return !Elements.contains(X); });
  return All;
}

constexpr DomainKind AllDomains[] = {DomainKind::PartialPermutations,
                                     DomainKind::Subsets,
                                     DomainKind::Permutations};

} // namespace poset

#endif // POSET_TEST_UNIT_ENUMERATE_H
