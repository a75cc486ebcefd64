//===- PseudoBoolean.h - Minimise a sum of conjunctions ---------*- C++ -*-===//

#ifndef POSET_LIB_SPECTRUM_PSEUDOBOOLEAN_H
#define POSET_LIB_SPECTRUM_PSEUDOBOOLEAN_H

#include "llvm/ADT/SmallVector.h"
#include <cstdint>
#include <vector>

namespace poset {

struct Literal {
  unsigned Variable;
  bool Value;
};

/// Adds Weight when all its literals, on distinct variables, are true.
struct Product {
  llvm::SmallVector<Literal, 4> Literals;
  double Weight;
};

/// Returns an assignment with the least sum, preferring false where it makes no
/// difference. Spends \p Work; if none is left, the answer may not be the
/// least.
std::vector<bool> minimizeProducts(std::vector<Product> Products,
                                   unsigned NumVariables, uint64_t &Work);

} // namespace poset

#endif // POSET_LIB_SPECTRUM_PSEUDOBOOLEAN_H
