//===- Screen.h - Let a small input stand in for a large one ----*- C++ -*-===//

#ifndef POSET_EVALUATE_SCREEN_H
#define POSET_EVALUATE_SCREEN_H

#include <cstddef>

namespace poset {

/// Candidates are timed on one rung of a ladder of input sizes, and only those
/// that would take the lead are timed on the top one. When the two keep
/// disagreeing, the screen moves up. Ratios here are a candidate's cost over
/// the baseline's.
class Screen {
public:
  Screen(size_t Rung, size_t Top) : Rung(Rung), Top(Top) {}

  size_t rung() const { return Rung; }
  bool isActive() const { return Rung < Top; }

  /// Whether a candidate with \p Screened is worth timing on the top rung. Now
  /// and then one is that would not lead, to find gains that show only there.
  bool wantsConfirmation(double Screened);
  void confirm(double Screened, double Actual);
  /// What to expect on the top rung. It is never a lead: that takes confirming.
  double predict(double Screened) const;
  /// The screened ratio to beat.
  double bar() const { return BestScreened; }
  /// Takes note of a ratio from an earlier training.
  void remember(double Actual);

private:
  size_t Rung, Top;
  /// The leader's ratios.
  double BestScreened = 1, BestActual = 1;
  unsigned SinceAudit = 0, Surprises = 0;
};

} // namespace poset

#endif // POSET_EVALUATE_SCREEN_H
