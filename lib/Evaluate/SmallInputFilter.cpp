//===- SmallInputFilter.cpp - Let a small input stand in for a large one --===//

#include "Poset/Evaluate/SmallInputFilter.h"
#include <algorithm>

using namespace poset;

/// A difference that noise does not explain.
static constexpr double Clearly = 1.03;

bool SmallInputFilter::wantsConfirmation(double OnSmall) {
  constexpr double Worthwhile = 1.01;
  constexpr unsigned AuditEvery = 16;
  bool IsAudit = ++SinceAudit >= AuditEvery && OnSmall < BestOnSmall * Clearly;
  if (IsAudit)
    SinceAudit = 0;
  return IsAudit || OnSmall * Worthwhile < BestOnSmall;
}

void SmallInputFilter::confirm(double OnSmall, double Actual) {
  constexpr unsigned Tolerated = 2;
  bool Leads = Actual < BestActual;
  bool Surprising =
      Leads ? OnSmall >= BestOnSmall && Actual * Clearly < BestActual
            : OnSmall * Clearly < BestOnSmall;
  if (Surprising)
    ++Surprises;
  else if (Leads)
    Surprises = 0;
  if (Leads) {
    BestOnSmall = OnSmall;
    BestActual = Actual;
  }
  if (Surprises < Tolerated)
    return;
  ++SizeIndex;
  Surprises = 0;
  BestOnSmall = BestActual;
}

double SmallInputFilter::predict(double OnSmall) const {
  constexpr double JustBehind = 1.001;
  return BestActual * std::max(JustBehind, OnSmall / BestOnSmall);
}

void SmallInputFilter::remember(double Actual) {
  if (Actual < BestActual)
    BestOnSmall = BestActual = Actual;
}
