//===- EditSpace.h - The ways to change a point -----------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_EDITSPACE_H
#define POSET_LIB_SEARCH_EDITSPACE_H

#include "Poset/Search/Strategy.h"

namespace poset {

/// The edits open to a search, and the odds of drawing each. The odds start
/// from a prior and follow what has paid.
class EditSpace {
public:
  enum class EditScope : uint8_t {
    /// Anything that the module's point can say.
    Module,
    /// What no function can choose for itself, above all.
    Skeleton,
    /// What an override can say.
    Function,
    /// What follows inlining, and works on one function at a time.
    Late,
  };

  EditSpace(const SearchProblem &Problem, EditScope Scope);

  /// Makes \p Count random edits to \p X.
  Point mutate(Point X, unsigned Count, Random &Rng) const;

  /// Takes back some of the edits that lead from \p Home to \p X.
  Point undoSome(Point X, const Point &Home, Random &Rng) const;

  /// \p X without the slots that no edit touches.
  Point freePart(Point X) const;
  Point reference() const { return Vocab.reference(); }
  /// \p Early, but like \p Late in all that EditScope::Late may edit.
  Point splice(Point Early, const Point &Late) const;

  // These number the edits, for those who keep their own odds.
  size_t size() const { return Edits.size(); }
  double prior(unsigned Index) const { return Edits[Index].Prior; }
  bool followsInlining(unsigned Index) const { return Edits[Index].IsLate; }
  /// Whether making one twice may give two points.
  bool isRandom(unsigned Index) const {
    return Edits[Index].Does >= Edit::Move;
  }
  void apply(unsigned Index, Point &X, Random &Rng) const {
    apply(Edits[Index], X, Rng);
  }
  /// For each edit, whether it would take \p X back towards \p Home.
  std::vector<bool> leadHome(const Point &X, const Point &Home) const;
  std::vector<unsigned> between(const Point &From, const Point &To) const;

  /// Takes note that changing \p From into \p To earned \p Reward, from 0 to 1.
  void credit(const Point &From, const Point &To, double Reward);

  /// Takes note that changing \p From into \p To made no difference at all.
  void dismiss(const Point &From, const Point &To);

  /// Favours the edits that \p Effects says are good, and shuns the bad.
  void heed(const Spectrum &Effects, bool Noisy);

  /// Favours the edits that the overrides of \p Example make.
  void imitate(const Phase &Example);
  /// Whether to draw none of the edits that EditScope::Late has.
  void postponeLateEdits(bool Postpone) { LatePostponed = Postpone; }

private:
  struct Edit {
    enum Kind : uint8_t {
      Toggle,  ///< Adds or drops slot Index.
      Set,     ///< Sets parameter Index to Value, or unsets it.
      Move,    ///< Moves one slot of stage Index.
      Shuffle, ///< Gives stage Index a random partial permutation.
    };
    Kind Does;
    uint16_t Index;
    uint8_t Value;
    double Prior;
    bool IsLate;
    /// Multiplies the odds of making the edit, but not of taking it back.
    double Promise = 1;
    double Tries = 0, Rewards = 0;
  };

  bool isLate(size_t Slot) const {
    return Slot > Midpoint && !Vocab.Slots[Slot].isSkeleton();
  }
  void apply(const Edit &E, Point &X, Random &Rng) const;
  void reorder(const Edit &E, Ordering &Slots, Random &Rng) const;
  bool undoes(const Edit &E, const Point &X, const Positions &Where) const;
  /// The edits that lead from \p From to \p To, other than by taking one back.
  std::vector<Edit *> editsBetween(const Point &From, const Point &To);

  const Vocabulary &Vocab;
  /// For each slot, its stage: a run of neighbours at the same level. Slots
  /// move only within their stage.
  std::vector<uint16_t> Stages;
  /// The slot at which inlining is over.
  size_t Midpoint;
  std::vector<bool> Fixed;
  std::vector<Edit> Edits;
  double TotalTries = 0, TotalRewards = 0;
  bool LatePostponed = false;
};

/// The last part of the budget goes on taking back edits that do nothing.
inline bool shouldReduce(double Progress) { return Progress >= 0.92; }

/// What an edit must gain, as a fraction, to be worth keeping.
inline double costOfAnEdit(bool Noisy) { return Noisy ? 1e-4 : 1e-12; }

} // namespace poset

#endif // POSET_LIB_SEARCH_EDITSPACE_H
