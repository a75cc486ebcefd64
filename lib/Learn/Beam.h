//===- Beam.h - A pursuit by beam search ------------------------*- C++ -*-===//

#ifndef POSET_LIB_LEARN_BEAM_H
#define POSET_LIB_LEARN_BEAM_H

#include "Poset/Learn/Kernels.h"
#include "Poset/Learn/OrderColumns.h"
#include "Pursuit.h"
#include <set>

namespace poset {

/// Fits conjunctions of atoms as the penalty falls. They may say that slots are
/// absent, which takes the poset's own basis twice the terms for each.
class BeamFit {
public:
  BeamFit(llvm::ArrayRef<Sample> Samples, const Domain &Elements);

  /// Lowers the penalty by a step. Fails once that is of no more use.
  bool relax();
  /// In the poset's own basis.
  Spectrum spectrum() const { return Fit.spectrum(); }

private:
  /// Increasing indices into Atoms.
  using Factors = std::vector<unsigned>;
  struct Candidate {
    double Gain;
    Factors Of;
    /// The best comes first.
    bool operator<(const Candidate &Other) const {
      return std::tie(Other.Gain, Of) < std::tie(Gain, Other.Of);
    }
  };

  BitColumn columnOf(const Factors &Of) const;
  std::vector<Term> meaningOf(const Factors &Of) const;
  /// The best \p Keep ways to add one of \p Pool to one of \p Stems.
  std::vector<Candidate> extend(llvm::ArrayRef<Factors> Stems,
                                llvm::ArrayRef<unsigned> Pool,
                                const RealColumn &Residuals, size_t Keep) const;
  /// The strongest columns of the fit that can take another factor.
  std::vector<Factors> strongestColumns() const;
  std::vector<Candidate> search() const;
  /// Fails if the fit has such a column already.
  bool add(const Factors &Of);

  size_t NumRows;
  Pursuit Fit;
  double Alpha = 0.25;
  std::vector<Atom> Atoms;
  std::vector<BitColumn> Columns;
  /// How many of the atoms, which come first, are of one slot.
  size_t NumSingles = 0;
  /// What each column of the fit is, and the set of those columns.
  std::vector<Factors> Added;
  std::set<BitColumn> Known;
};

} // namespace poset

#endif // POSET_LIB_LEARN_BEAM_H
