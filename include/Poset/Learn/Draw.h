//===- Draw.h - Propose experiments from a belief ---------------*- C++ -*-===//

#ifndef POSET_LEARN_DRAW_H
#define POSET_LEARN_DRAW_H

#include "Poset/Learn/Belief.h"
#include "Poset/Order/Sampler.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace poset {

struct Proposal {
  Point X;
  /// What it is expected to gain, given that it is kept only if it gains.
  double Worth = 0;
};

/// Proposes experiments at one site. Each is unlike those before it, whose
/// results are not known yet.
class Proposer {
public:
  /// Experiments start at \p From, and flip only terms that \p IsOpen accepts.
  /// Of two equally good points, the one nearer to \p Home is the better.
  Proposer(const Belief &Model, const Site &S, const Point &From,
           const Point &Home, llvm::function_ref<bool(size_t)> IsOpen);

  /// Draws a weight for each term, and flips the terms with the least weights.
  /// It stops where one more would be likelier to spoil a gain than to add one.
  /// With \p OnlyUndoes, it only takes edits back.
  std::optional<Proposal> forGain(Random &Rng, bool OnlyUndoes = false);

  /// Flips as many terms as give about an even chance of a change, which is the
  /// experiment that says most. Suspects of an earlier change are tried
  /// soonest.
  std::optional<Proposal> forKnowledge(Random &Rng);

private:
  class Draft;
  /// The open terms, by \p Merit from the greatest down.
  std::vector<uint16_t> rank(llvm::function_ref<double(size_t)> Merit) const;
  /// Those of flipping \p Term.
  Chances chancesOf(size_t Term) const {
    return Holds[Term] ? Believed[Term].reversed() : Believed[Term];
  }

  const Belief &Model;
  const Point &From;
  double Scale;
  std::vector<Chances> Expected, Believed;
  /// For each term, whether it holds at the start, and whether that is an edit.
  std::vector<bool> Holds, IsEdit;
  std::vector<uint16_t> Open;
};

} // namespace poset

#endif // POSET_LEARN_DRAW_H
