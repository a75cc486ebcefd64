//===- Point.h - Partial permutations and their atoms -----------*- C++ -*-===//
//
// Slots are numbered in reference order. A point lists some of them in some
// order and picks a value for each parameter. An atom is one fact about a
// point, and points are ordered by the atoms that hold of them.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_ORDER_POINT_H
#define POSET_ORDER_POINT_H

#include "llvm/ADT/ArrayRef.h"
#include <cstdint>
#include <tuple>
#include <vector>

namespace poset {

using SlotIndex = uint16_t;

/// A list of distinct slots.
using Ordering = std::vector<SlotIndex>;

struct Point {
  Ordering Slots;
  /// For each parameter, the number of its value. Zero leaves it unset.
  std::vector<uint8_t> Values;

  bool operator==(const Point &Other) const {
    return Slots == Other.Slots && Values == Other.Values;
  }
  bool operator!=(const Point &Other) const { return !(*this == Other); }
};

struct Atom {
  enum Kind : uint8_t {
    Present,  ///< Slot A runs.
    Dropped,  ///< Slot A does not.
    Inverted, ///< Both run, and A before B although A > B.
    Value,    ///< Parameter A has value B, which is not zero.
  };
  Kind Is;
  uint16_t A;
  uint16_t B = 0;

  auto key() const { return std::make_tuple(Is, A, B); }
  bool operator==(const Atom &Other) const { return key() == Other.key(); }
  bool operator<(const Atom &Other) const { return key() < Other.key(); }
};

/// Answers questions about one ordering in constant time.
class Positions {
public:
  explicit Positions(llvm::ArrayRef<SlotIndex> Slots);

  bool has(SlotIndex Slot) const {
    return Slot < Index.size() && Index[Slot] != Absent;
  }
  /// Whether both slots run, \p First earlier.
  bool before(SlotIndex First, SlotIndex Second) const {
    return has(First) && has(Second) && Index[First] < Index[Second];
  }
  unsigned operator[](SlotIndex Slot) const { return Index[Slot]; }

private:
  static constexpr unsigned Absent = ~0U;
  std::vector<unsigned> Index;
};

/// Whether \p Fact is true of \p X, whose slots are at \p Where.
bool holds(const Atom &Fact, const Point &X, const Positions &Where);

/// The parameter that \p Fact sets, or the slot that it adds, drops or moves.
inline uint16_t leverIndex(const Atom &Fact) {
  return Fact.Is == Atom::Inverted ? Fact.B : Fact.A;
}

/// The atoms that hold of \p X and are false at the reference, which is an
/// increasing ordering with no parameter set.
std::vector<Atom> atomsOf(const Point &X, llvm::ArrayRef<SlotIndex> Reference);

} // namespace poset

#endif // POSET_ORDER_POINT_H
