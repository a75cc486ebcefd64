//===- HotInlining.h - Inlining among the hot functions ---------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_HOTINLINING_H
#define POSET_LIB_SEARCH_HOTINLINING_H

#include "Poset/Search/Strategy.h"

namespace poset {

/// Knows which functions have hot code, and varies which of them are inlined
/// into each other.
class HotInlining {
public:
  explicit HotInlining(const SearchProblem &Problem);

  /// The plan in which those functions have \p X, and the others the
  /// baseline's.
  Phase planFor(const Point &X) const;
  /// \p X in those functions, with the inlining and the linking of \p Settled.
  Phase combine(const Phase &Settled, const Point &X) const;
  /// The inverse of that, as far as the point goes.
  Point sharedPart(const Phase &P) const;

  bool hasCalls() const { return !Calls.empty(); }
  /// \p P with the threshold at \p Level, from one, for all hot calls.
  Phase withThreshold(Phase P, uint8_t Level) const;
  /// \p P with one decision changed, if any may be.
  Phase vary(Phase P, Random &Rng) const;

private:
  bool mayEdit(size_t Parameter) const;
  /// Gives it one of the values that it does not have.
  void change(uint8_t &Value, size_t Parameter, Random &Rng) const;

  const SearchProblem &Problem;
  /// The hot functions, and those that the baseline may inline into them.
  std::vector<unsigned> Members;
  struct Call {
    unsigned Caller, Number, Callee;
  };
  /// From those to the hot ones.
  std::vector<Call> Calls;
  /// Indices of parameters.
  size_t Threshold, Inlining, FirstCall, LinkPasses;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_HOTINLINING_H
