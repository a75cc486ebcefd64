//===- OrderColumns.h - The order test on all samples at once ---*- C++ -*-===//

#ifndef POSET_LEARN_ORDERCOLUMNS_H
#define POSET_LEARN_ORDERCOLUMNS_H

#include "Poset/Learn/BitColumn.h"
#include "Poset/Learn/Fit.h"
#include "Poset/Order/Domain.h"

namespace poset {

/// A column for each slot of a domain and, if it orders them, for each pair.
class OrderColumns {
public:
  OrderColumns(llvm::ArrayRef<Sample> Samples, const Domain &Elements);

  const BitColumn &present(SlotIndex Slot) const { return Present[Slot]; }
  /// The samples that have both slots, the larger \p A before \p B.
  const BitColumn &inverted(SlotIndex A, SlotIndex B) const {
    return Inverted[A][B];
  }
  /// The same, for a caller that will not ask again.
  BitColumn takeInverted(SlotIndex A, SlotIndex B) {
    return std::move(Inverted[A][B]);
  }
  /// Makes \p Column the samples that are above \p G.
  void findAbove(llvm::ArrayRef<SlotIndex> G, BitColumn &Column) const;

private:
  BitColumn All;
  std::vector<BitColumn> Present;
  std::vector<std::vector<BitColumn>> Inverted;
};

} // namespace poset

#endif // POSET_LEARN_ORDERCOLUMNS_H
