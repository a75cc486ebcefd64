//===- Compare.h - The order of partial permutations ------------*- C++ -*-===//

#ifndef POSET_ORDER_COMPARE_H
#define POSET_ORDER_COMPARE_H

#include "Poset/Order/Point.h"

namespace poset {

/// Whether an ordering X has every slot and every inversion of G. By Kendall's
/// tau, the shortest way from the reference to X then passes through G.
class KendallTest {
public:
  /// \p G must outlive this.
  explicit KendallTest(llvm::ArrayRef<SlotIndex> G);
  bool isBelow(const Positions &X) const;

private:
  llvm::ArrayRef<SlotIndex> G;
  unsigned Inversions;
};

/// The fewest atoms that hold of just the orderings above \p G.
std::vector<Atom> atomsAbove(llvm::ArrayRef<SlotIndex> G);

} // namespace poset

#endif // POSET_ORDER_COMPARE_H
