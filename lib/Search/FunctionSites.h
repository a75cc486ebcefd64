//===- FunctionSites.h - Search for each function's point -------*- C++ -*-===//

#ifndef POSET_SEARCH_FUNCTIONSITES_H
#define POSET_SEARCH_FUNCTIONSITES_H

#include "CodeMap.h"
#include "Poset/Learn/Draw.h"
#include "llvm/ADT/DenseMap.h"

namespace poset {

/// What a round of experiments is for.
struct Aim {
  enum Purpose : uint8_t { Gain, Undo, Knowledge };
  Purpose For = Gain;
  /// Whether they may edit what precedes the end of inlining.
  bool MayEditEarly = true;
};

/// How much is learnt from an experiment.
enum class Learning : uint8_t {
  Keeps,    ///< The belief is updated, and a gain is kept.
  Surveys,  ///< The belief is updated, and every site stays where it is.
  OnlyKeeps ///< The belief notes only that those edits have been tried.
};

/// One build gives the cost of every function. So each candidate edits every
/// function differently, and is as many experiments as there are functions.
///
/// A site is the passes of one emitted function, or one decision on inlining.
/// An experiment at a site may change several functions, as when a callee is
/// inlined into three callers. Those functions are a *group*: they are judged
/// by their total, and take part in no other experiment of that candidate.
class FunctionSites {
public:
  /// Every function starts at its point in \p Home.
  FunctionSites(const SearchProblem &Problem, const Effects &Prior, Phase Home,
                Learning Learns);

  /// The best of every site together.
  const Phase &best() const { return Best; }
  const Phase &home() const { return Home; }
  /// What that is thought to gain over the home, as a share of the whole cost.
  double gain() const { return Gained; }

  /// Whether the best has to be measured before experiments can be judged.
  bool isStale() const { return IsStale; }
  /// Makes \p NewBest the best, which is then stale.
  void moveTo(Phase NewHome, Phase NewBest);
  /// Takes the parts of the best from \p Built.
  void remeasure(const Artifact &Built);

  struct Candidate {
    Phase Orderings;
    /// What it is expected to gain, as a share of the whole cost.
    double Worth = 0;
  };
  /// At most \p Count, the most promising first.
  std::vector<Candidate> propose(unsigned Count, Aim Wanted, Random &Rng) const;

  /// Each of \p Round varies the best.
  void learn(llvm::ArrayRef<const Trial *> Round);

  /// The functions whose points can affect the code of \p Function.
  std::vector<unsigned> sourcesOf(unsigned Function) const;
  /// From now on, the frame of \p Function may not grow.
  void limitFrame(unsigned Function);
  /// \p Function is about to lose its edits. From then on it may save only half
  /// as many bytes as they did.
  void halveGain(unsigned Function) {
    TooFewBytes[Function] = Base[Function].Bytes;
  }
  /// From now on, \p Function is not edited.
  void freeze(unsigned Function) { Frozen[Function] = true; }

  /// What each term is believed to do to the whole, if every function is given
  /// it.
  Spectrum spectrum() const;

  /// A site, and the function that it is in.
  using Visitor = llvm::function_ref<void(const Site &, unsigned)>;
  void forEachPassSite(Visitor Visit) const;
  void forEachDecision(Visitor Visit) const;
  Belief &passBelief() { return OfPasses; }
  const Belief &passBelief() const { return OfPasses; }
  const Belief &inliningBelief() const { return OfInlining; }

private:
  /// Whether Callee is inlined, at one call or at all of them.
  struct Decision {
    /// The function whose point has the parameter.
    unsigned Owner, Callee;
    /// That parameter, and the one that stands for it in the belief.
    uint16_t Parameter, Believed;
    bool HasConstant = false;
    Site Seen = {};
  };
  /// New points for some functions, and all that they are likely to change.
  struct Experiment {
    std::vector<std::pair<unsigned, Point>> Edits;
    std::vector<unsigned> Affected;
    double Worth = 0;
  };
  /// The functions that one trial changed together.
  struct Group {
    Experiment Made;
    const CodeMap *After;
    Outcome Result = {};
    /// How often its new code has been timed.
    unsigned Timings = 0;
  };
  struct Timing {
    double Sum = 0, Precision = 0;
    unsigned Count = 0;
  };

  const Point &pointOf(const Phase &P, unsigned Function) const {
    return P.pointFor(Problem.Functions[Function].Key);
  }
  void setPoint(Phase &P, unsigned Function, Point X) const;
  /// The point of \p D alone, as the belief knows it.
  Point pointOf(const Decision &D, const Point &Owners) const;
  double wholeCost() const {
    return Problem.IsTime ? 1 : double(Problem.ImageBytes);
  }
  bool isOpen(unsigned Function) const;

  // In FunctionSites.cpp: what to try.
  void listDecisions();
  void describeSites();
  void describe(Decision &D) const;
  std::vector<Experiment> varyPasses(unsigned Function, unsigned Count,
                                     Aim Wanted, llvm::ArrayRef<bool> IsLate,
                                     Random &Rng) const;
  std::optional<Experiment> varyInlining(const Decision &D, Aim Wanted,
                                         Random &Rng) const;

  // In FunctionTrials.cpp: what a trial has shown.
  CodeMap read(const Artifact &Built);
  std::vector<Group> findGroups(const Trial &T, const CodeMap &After) const;
  void weigh(Group &G) const;
  void observe(const Experiment &Made, Outcome Result, double Staleness = 0);
  void learnFailure(const Trial &T);
  bool isWorthKeeping(Group &G);
  void keep(const Group &G);

  const SearchProblem &Problem;
  Learning Learns;
  Belief OfPasses, OfInlining;
  std::vector<Site> PassSites;
  std::vector<Decision> Decisions;
  /// For each function, the indices of the decisions that it owns.
  std::vector<std::vector<unsigned>> Owned;

  Phase Home, Best;
  /// The parts of the best. Since it was measured, they are sums of groups.
  CodeMap Base;
  bool IsStale = true;
  double Gained = 0;
  int64_t Grown = 0;
  std::vector<bool> Frozen;
  /// The largest frame that each function may have. It is unset until the next
  /// measurement, to which it adds the room.
  std::vector<std::optional<unsigned>> MaxFrames;
  std::vector<unsigned> FrameRoom;
  /// By function. The next measurement turns the second into the first.
  llvm::DenseMap<unsigned, unsigned> MinBytes, TooFewBytes;

  /// By function and machine code.
  llvm::DenseMap<std::pair<unsigned, uint32_t>, Timing> Timings;
  /// Those that may be gains, but could have been lucky, and so are timed
  /// again.
  std::vector<Experiment> Retries;
};

} // namespace poset

#endif // POSET_SEARCH_FUNCTIONSITES_H
