//===- Rules.h - Terms that depend on facts ---------------------*- C++ -*-===//

#ifndef POSET_SPECTRUM_RULES_H
#define POSET_SPECTRUM_RULES_H

#include "Poset/Spectrum/Spectrum.h"
#include <map>

namespace poset {

/// One bit for each fact that is true of a function.
using FactSet = uint32_t;

struct Condition {
  FactSet Has = 0, Lacks = 0;

  bool holds(FactSet Facts) const {
    return (Facts & Has) == Has && !(Facts & Lacks);
  }
  bool isAlways() const { return !Has && !Lacks; }
};

/// A term, some of whose atoms are facts. Nothing can choose those.
struct Rule {
  Condition When;
  Term Effect;
};

/// Fixes \p Facts, and minimises what is left of \p Rules. Whatever that does
/// not care about stays as in \p Anchor.
Point choose(llvm::ArrayRef<Rule> Rules, FactSet Facts, const Point &Anchor);

/// Shares the answers of choose() between functions that are alike. Its
/// arguments must outlive it.
class Chooser {
public:
  Chooser(llvm::ArrayRef<Rule> Rules, const Point &Anchor)
      : Rules(Rules), Anchor(&Anchor) {}
  /// The result lasts as long as this does.
  const Point &operator()(FactSet Facts);

private:
  llvm::ArrayRef<Rule> Rules;
  const Point *Anchor;
  std::map<FactSet, Point> Answers;
};

} // namespace poset

#endif // POSET_SPECTRUM_RULES_H
