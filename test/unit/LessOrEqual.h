//===- LessOrEqual.h - The order, by its definition -------------*- C++ -*-===//

#ifndef POSET_UNIT_LESSOREQUAL_H
#define POSET_UNIT_LESSOREQUAL_H

#include "Poset/Order/Point.h"
#include "llvm/ADT/SmallBitVector.h"

namespace poset {

/// For each slot that is there, a mask of itself and the smaller ones after it.
inline std::vector<llvm::SmallBitVector> masksOf(llvm::ArrayRef<SlotIndex> X,
                                                 size_t Size) {
  std::vector<llvm::SmallBitVector> Masks(Size, llvm::SmallBitVector(Size));
  for (size_t I = 0; I != X.size(); ++I)
    for (SlotIndex Later : X.drop_front(I))
      if (X[I] < Size && Later <= X[I])
        Masks[X[I]].set(Later);
  return Masks;
}

/// Whether \p X has every slot and every inversion of \p G.
inline bool lessOrEqual(llvm::ArrayRef<SlotIndex> G,
                        llvm::ArrayRef<SlotIndex> X) {
  size_t Size = G.empty() ? 0 : *llvm::max_element(G) + 1;
  std::vector<llvm::SmallBitVector> Lower = masksOf(G, Size),
                                    Upper = masksOf(X, Size);
  return llvm::all_of(
      G, [&](SlotIndex Slot) { return Lower[Slot].reset(Upper[Slot]).none(); });
}

} // namespace poset

#endif // POSET_UNIT_LESSOREQUAL_H
