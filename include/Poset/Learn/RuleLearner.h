//===- RuleLearner.h - Learn which edits suit which code --------*- C++ -*-===//

#ifndef POSET_LEARN_RULELEARNER_H
#define POSET_LEARN_RULELEARNER_H

#include "Poset/Spectrum/Rules.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <deque>

namespace poset {

class RuleLearner {
public:
  /// It keeps only the latest \p Capacity experiments. An effect is clear if it
  /// is \p Sigmas standard errors from zero.
  RuleLearner(Ordering Reference, size_t Capacity, double Sigmas = 2.5)
      : Reference(std::move(Reference)), Capacity(Capacity), Sigmas(Sigmas) {}

  struct Subject {
    /// Experiments on one function are not independent.
    unsigned Function;
    FactSet Facts;
    unsigned Size;
  };
  /// Going from \p From to \p To made \p Edited grow by \p Growth.
  void observe(Subject Edited, const Point &From, const Point &To,
               double Growth);

  /// The rules that clearly change something in \p Anchor, with weights that
  /// are shares of a function's size. Only atoms that \p MayDepend get rules
  /// with facts. Those without are the best that one ordering for all can do.
  std::vector<Rule> fit(const Point &Anchor,
                        llvm::function_ref<bool(const Atom &)> MayDepend) const;

  struct Experiment {
    Subject Edited;
    double Growth;
    /// The atoms that came to hold, with 1, and ceased to, with -1.
    std::vector<std::pair<Atom, int8_t>> Changes;
  };

private:
  Ordering Reference;
  size_t Capacity;
  double Sigmas;
  std::deque<Experiment> Experiments;
};

} // namespace poset

#endif // POSET_LEARN_RULELEARNER_H
