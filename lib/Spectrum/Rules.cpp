//===- Rules.cpp - Terms that depend on facts -----------------------------===//

#include "Poset/Spectrum/Rules.h"

using namespace llvm;
using namespace poset;

Point poset::choose(ArrayRef<Rule> Rules, FactSet Facts, const Point &Anchor) {
  // A compile may need hundreds of answers.
  constexpr uint64_t WorkLimit = 50'000;
  Spectrum Left;
  for (const Rule &R : Rules)
    if (R.When.holds(Facts))
      Left.Terms.push_back(R.Effect);
  return minimize(Left, Anchor, WorkLimit).Where;
}

const Point &Chooser::operator()(FactSet Facts) {
  auto [It, IsNew] = Answers.try_emplace(Facts);
  if (IsNew)
    It->second = choose(Rules, Facts, *Anchor);
  return It->second;
}
