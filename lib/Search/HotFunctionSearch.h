//===- HotFunctionSearch.h - Search by each function's time -----*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_HOTFUNCTIONSEARCH_H
#define POSET_LIB_SEARCH_HOTFUNCTIONSEARCH_H

#include "PointSearch.h"

namespace poset {

/// Varies what follows inlining in each hot function, given the time of each.
class HotFunctionSearch {
public:
  /// Candidates are like \p Settled in all else.
  HotFunctionSearch(const SearchProblem &Problem, Phase Settled)
      : Problem(Problem), Settled(std::move(Settled)) {}

  /// The first is the combination, unless that has been measured. With \p
  /// Reduce, the others only take edits back.
  std::vector<Plan> propose(unsigned Count, bool Reduce, Random &Rng) const;
  void learn(llvm::ArrayRef<Trial> Round);

  const Phase &settled() const { return Settled; }
  /// The best of every function together.
  Phase combination() const;

private:
  /// One form of a function's machine code.
  struct Variant {
    /// The simplest point that gives it.
    Point X;
    /// A try whose whole program has been seen before is not timed again.
    unsigned Bytes = 0, Tries = 0, Timings = 0;
    /// Of its times, each weighted by its precision.
    double Sum = 0, Precision = 0;
    /// What its function's PointSearch was told.
    std::optional<double> Reported = std::nullopt;

    double time() const { return Sum / Precision; }
    double error() const { return 1 / std::sqrt(Precision); }
  };
  struct Followed {
    /// Null for what cannot be varied, and only shows how the machine drifts.
    std::unique_ptr<PointSearch> Search;
    /// By the hashes of their code.
    std::map<std::string, Variant> Variants;
    std::string Chosen;

    const Variant &chosen() const { return Variants.at(Chosen); }
  };

  bool mayVary(const FunctionKey &Key) const;
  void follow(const Trial &T);
  double driftIn(const Trial &T) const;
  void observe(const Trial &T);
  /// What \p V gains over its function's chosen variant, less what it must.
  double marginOf(const Variant &V, const Followed &F, double Sigmas) const;
  void choose(Followed &F);
  std::vector<Point> pointsFor(const FunctionKey &Key, const Followed &F,
                               unsigned Count, bool Reduce, Random &Rng) const;

  const SearchProblem &Problem;
  Phase Settled;
  std::map<FunctionKey, Followed> Functions;
  /// Those of the combination.
  uint64_t OwnBytes = 0;
  bool IsMeasured = false;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_HOTFUNCTIONSEARCH_H
