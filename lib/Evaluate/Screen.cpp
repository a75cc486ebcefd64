//===- Screen.cpp - Let a small input stand in for a large one ------------===//

#include "Poset/Evaluate/Screen.h"
#include <algorithm>

using namespace poset;

/// A difference that noise does not explain.
static constexpr double Clearly = 1.03;

bool Screen::wantsConfirmation(double Screened) {
  constexpr double Worthwhile = 1.01;
  constexpr unsigned AuditEvery = 16;
  bool IsAudit =
      ++SinceAudit >= AuditEvery && Screened < BestScreened * Clearly;
  if (IsAudit)
    SinceAudit = 0;
  return IsAudit || Screened * Worthwhile < BestScreened;
}

void Screen::confirm(double Screened, double Actual) {
  constexpr unsigned Tolerated = 2;
  bool Leads = Actual < BestActual;
  bool Surprising =
      Leads ? Screened >= BestScreened && Actual * Clearly < BestActual
            : Screened * Clearly < BestScreened;
  if (Surprising)
    ++Surprises;
  else if (Leads)
    Surprises = 0;
  if (Leads) {
    BestScreened = Screened;
    BestActual = Actual;
  }
  if (Surprises < Tolerated)
    return;
  ++Rung;
  Surprises = 0;
  BestScreened = BestActual;
}

double Screen::predict(double Screened) const {
  constexpr double JustBehind = 1.001;
  return BestActual * std::max(JustBehind, Screened / BestScreened);
}

void Screen::remember(double Actual) {
  if (Actual < BestActual)
    BestScreened = BestActual = Actual;
}
