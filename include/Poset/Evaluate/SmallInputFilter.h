//===- SmallInputFilter.h - Let a small input stand in for a large one -*- C++
//-*-===//

#ifndef POSET_EVALUATE_SMALLINPUTFILTER_H
#define POSET_EVALUATE_SMALLINPUTFILTER_H

#include <cstddef>

namespace poset {

/// Candidates are timed on one size of a ladder of input sizes, and only those
/// that would take the lead are timed on the top one. When the two keep
/// disagreeing, the screen moves up. Ratios here are a candidate's cost over
/// the baseline's.
class SmallInputFilter {
public:
  SmallInputFilter(size_t SizeIndex, size_t Top)
      : SizeIndex(SizeIndex), Top(Top) {}

  size_t sizeIndex() const { return SizeIndex; }
  bool isActive() const { return SizeIndex < Top; }

  /// Whether a candidate with \p OnSmall is worth timing on the top size. Now
  /// and then one is that would not lead, to find gains that show only there.
  bool wantsConfirmation(double OnSmall);
  void confirm(double OnSmall, double Actual);
  /// What to expect on the top size. It is never a lead: that takes confirming.
  double predict(double OnSmall) const;
  /// The screened ratio to beat.
  double bar() const { return BestOnSmall; }
  /// Takes note of a ratio from an earlier training.
  void remember(double Actual);

private:
  size_t SizeIndex, Top;
  /// The leader's ratios.
  double BestOnSmall = 1, BestActual = 1;
  unsigned SinceAudit = 0, Surprises = 0;
};

} // namespace poset

#endif // POSET_EVALUATE_SMALLINPUTFILTER_H
