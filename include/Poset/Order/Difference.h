//===- Difference.h - Edits between two orderings ---------------*- C++ -*-===//

#ifndef POSET_ORDER_DIFFERENCE_H
#define POSET_ORDER_DIFFERENCE_H

#include "Poset/Order/Point.h"
#include <optional>

namespace poset {

struct Insertion {
  SlotIndex Slot;
  /// The slot that it directly follows; none at the front.
  std::optional<SlotIndex> After;
};

/// Slots to drop, then slots to insert in turn. A moved slot is in both.
struct Difference {
  Ordering Drop;
  std::vector<Insertion> Insert;
};

/// The shortest difference that turns \p From into \p To.
Difference difference(llvm::ArrayRef<SlotIndex> From,
                      llvm::ArrayRef<SlotIndex> To);

/// Applies \p Edits to \p From. Fails if they drop or follow a slot that is not
/// there, or insert one that is.
std::optional<Ordering> patch(llvm::ArrayRef<SlotIndex> From,
                              const Difference &Edits);

/// One way in which a point differs from another.
struct PointEdit {
  enum Kind : uint8_t { Drop, Add, Move, Set };
  Kind Does;
  /// The slot or, for Set, the parameter.
  uint16_t Index;
  /// The slot that an added or moved one follows, if any.
  std::optional<SlotIndex> After = std::nullopt;
  uint8_t Value = 0;
};

std::vector<PointEdit> listEdits(const Point &From, const Point &To);

/// Makes \p X like \p From again in what \p Edit changed.
void takeBack(const PointEdit &Edit, const Point &From, Point &X);

/// Makes to \p X the edits that lead from \p From to \p To.
void replay(const Point &From, const Point &To, Point &X);

/// Makes \p Fact true of \p X, or false. To invert a pair, the earlier slot
/// moves to just after the later.
void setAtom(const Atom &Fact, bool Holds, Point &X);

/// The number of edits between two points.
unsigned distance(const Point &From, const Point &To);

/// Inserts \p Slot where it makes the fewest inversions.
void insertInPlace(Ordering &Slots, SlotIndex Slot);

} // namespace poset

#endif // POSET_ORDER_DIFFERENCE_H
