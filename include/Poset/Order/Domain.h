//===- Domain.h - The three posets of orderings -----------------*- C++ -*-===//

#ifndef POSET_ORDER_DOMAIN_H
#define POSET_ORDER_DOMAIN_H

#include "Poset/Order/Sampler.h"

namespace poset {

enum class DomainKind : uint8_t {
  PartialPermutations,
  /// Selection only: the elements are increasing lists.
  Subsets,
  /// Ordering only, under the weak order: the elements have every slot.
  Permutations,
};

enum class SamplerKind : uint8_t { UniformLength, Uniform };

enum class Direction : uint8_t { Up, Down };

/// A poset on slots 0 to size() - 1. The other two kinds are parts of the
/// partial permutations, so lessOrEqual() is the order of all three.
class Domain {
public:
  /// Gets an element that lasts only for the call.
  using Visitor = llvm::function_ref<void(Ordering &)>;

  Domain(DomainKind Kind, size_t Size) : Kind(Kind), Size(Size) {}

  size_t size() const { return Size; }
  bool selects() const { return Kind != DomainKind::Permutations; }
  bool orders() const { return Kind != DomainKind::Subsets; }

  /// \p X must be a partial permutation of these slots.
  bool contains(llvm::ArrayRef<SlotIndex> X) const;
  /// Every slot, in order.
  Ordering reference() const;
  /// The least element for going up, and the greatest for going down.
  Ordering root(Direction Way) const;

  /// The elements just above or just below \p X.
  void forEachCover(Direction Way, Ordering &X, Visitor Visit) const;
  /// Those of the covers that are children of \p X in a tree that reaches every
  /// element once: the primal tree going up, and the dual one going down.
  void forEachChild(Direction Way, Ordering &X, Visitor Visit) const;

  /// The moves of UCT. Going up they insert a slot anywhere or, if all are
  /// fixed, invert a pair. Going down they delete one or undo an inversion.
  size_t numMoves(Direction Way, llvm::ArrayRef<SlotIndex> X) const;
  void move(Direction Way, Ordering &X, size_t Index) const;
  /// Makes uniformly random moves, of which stopping is one.
  void wander(Direction Way, Ordering &X, Random &Rng) const;

  Ordering sample(SamplerKind Status, Random &Rng) const;

private:
  Ordering absentFrom(llvm::ArrayRef<SlotIndex> X) const;
  size_t numPlaces(llvm::ArrayRef<SlotIndex> X) const {
    return orders() ? X.size() + 1 : 1;
  }
  void insert(Ordering &X, SlotIndex Slot, size_t Place) const;
  void forEachPrimalChild(Ordering &X, Visitor Visit) const;
  void forEachDualChild(Ordering &X, Visitor Visit) const;

  DomainKind Kind;
  size_t Size;
};

} // namespace poset

#endif // POSET_ORDER_DOMAIN_H
