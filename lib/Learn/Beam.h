//===- Beam.h - A pursuit by beam search ------------------------*- C++ -*-===//

#ifndef POSET_LIB_LEARN_BEAM_H
#define POSET_LIB_LEARN_BEAM_H

#include "Poset/Learn/Kernels.h"
#include "Poset/Learn/OrderColumns.h"
#include "Pursuit.h"
#include <set>

namespace poset {

/// Fits conjunctions of facts of either sense: a slot is present or absent, and
/// a pair is inverted or in order. Each is a sum of the poset's own basis, but
/// often a long one.
class BeamFit {
public:
  BeamFit(llvm::ArrayRef<Sample> Samples, const Domain &Elements);

  /// Lowers the penalty by a step. Fails once that is of no more use.
  bool relax();
  Spectrum spectrum() const { return Fit.spectrum(); }

private:
  struct Literal {
    Atom Fact;
    /// For an inversion, that the two slots are there and in order instead.
    bool InOrder;
  };
  /// Increasing indices into Literals.
  using Factors = std::vector<unsigned>;
  struct Candidate {
    double Gain;
    Factors Of;
    bool operator<(const Candidate &Other) const {
      return std::tie(Other.Gain, Of) < std::tie(Gain, Other.Of);
    }
  };

  BitColumn columnOf(const Factors &Of) const;
  std::vector<Term> meaningOf(const Factors &Of) const;
  /// The best ways to add one of \p Pool to each of \p Stems, best first.
  std::vector<Candidate> extend(llvm::ArrayRef<Factors> Stems,
                                llvm::ArrayRef<unsigned> Pool,
                                const RealColumn &Residuals, size_t Keep) const;
  std::vector<Candidate> search() const;
  bool add(const Factors &Of);

  size_t NumRows;
  bool Selects;
  Pursuit Fit;
  double Alpha;
  std::vector<Literal> Literals;
  std::vector<BitColumn> Columns;
  /// How many of the literals, which come first, are of one slot.
  size_t NumSingles = 0;
  /// What each column of the fit is, and the set of those columns.
  std::vector<Factors> Added;
  std::set<BitColumn> Known;
};

} // namespace poset

#endif // POSET_LIB_LEARN_BEAM_H
