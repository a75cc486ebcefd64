//===- Traversal.cpp - Search a poset for its best element ----------------===//

#include "Poset/Order/Traversal.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace poset;

static Appraisal consider(const Landscape &L, const Ordering &X, Summit &Best) {
  Appraisal Found = L.Appraise(X);
  if (Found.Value > Best.Value) {
    Best.Where = X;
    Best.Value = Found.Value;
  }
  return Found;
}

Summit poset::reverseSearch(const Landscape &L, double Delta, uint64_t Budget) {
  Summit Best{std::nullopt, L.Floor, /*Finished=*/true};
  std::function<void(Ordering &)> Visit = [&](Ordering &X) {
    Best.Finished = Budget != 0;
    if (!Best.Finished)
      return;
    --Budget;
    double Bound = consider(L, X, Best).Bound;
    if (Bound > Best.Value + Delta)
      L.Elements.forEachChild(L.Way, X, Visit);
  };
  Ordering Root = L.Elements.root(L.Way);
  Visit(Root);
  return Best;
}

namespace {
class MonteCarloTree {
public:
  MonteCarloTree(const Landscape &L, Random &Rng)
      : L(L), Rng(Rng), Best{std::nullopt, L.Floor, /*Finished=*/false} {}
  Summit run(uint64_t Iterations);

private:
  /// Stopping needs no node, since an element is scored when it gets its own.
  struct Node {
    unsigned Move = 0;
    /// Minus infinity once all beyond it has been seen or pruned.
    double Bound = 0;
    double Total = 0, Visits = 0;
    bool Opened = false;
    std::vector<unsigned> Untried = {};
    std::vector<Node> Children = {};
  };

  bool isPruned(const Node &N) const { return N.Bound <= Best.Value; }
  Node *select(Node &Parent) const;
  /// Goes down from the root, and returns the element of the node that it adds.
  /// Adds none if it comes to a dead end.
  std::optional<Ordering> expand();

  const Landscape &L;
  Random &Rng;
  Summit Best;
  Node Root;
  std::vector<Node *> Path;
  /// The range of the rewards, which the formula needs to be from 0 to 1.
  double Least = INFINITY, Most = -HUGE_VAL;
};
} // namespace

MonteCarloTree::Node *MonteCarloTree::select(Node &Parent) const {
  // 2 Cp sqrt(2 ln N), with Cp = 1 / sqrt(2).
  double Exploration = 2 * std::sqrt(std::log(Parent.Visits));
  double Scale = Most > Least ? Most - Least : 1, Highest = -HUGE_VAL;
  Node *Chosen = nullptr;
  for (Node &Child : Parent.Children) {
    if (isPruned(Child))
      continue;
    double Score =
        (Child.Total + Scale * Exploration * std::sqrt(Child.Visits)) /
        Child.Visits;
    if (Score > Highest) {
      Highest = Score;
      Chosen = &Child;
    }
  }
  return Chosen;
}

std::optional<Ordering> MonteCarloTree::expand() {
  Ordering X = L.Elements.root(L.Way);
  for (Path = {&Root};;) {
    Node &Here = *Path.back();
    if (!std::exchange(Here.Opened, true))
      append_range(Here.Untried,
                   seq<unsigned>(0, L.Elements.numMoves(L.Way, X)));
    if (!Here.Untried.empty()) {
      std::swap(Here.Untried[Rng.below(Here.Untried.size())],
                Here.Untried.back());
      L.Elements.move(L.Way, X, Here.Untried.back());
      Path.push_back(&Here.Children.emplace_back(
          Node{Here.Untried.back(), consider(L, X, Best).Bound}));
      Here.Untried.pop_back();
      return X;
    }
    Node *Next = select(Here);
    if (!Next) {
      Here.Bound = -HUGE_VAL;
      return std::nullopt;
    }
    L.Elements.move(L.Way, X, Next->Move);
    Path.push_back(Next);
  }
}

Summit MonteCarloTree::run(uint64_t Iterations) {
  Root.Bound = consider(L, L.Elements.root(L.Way), Best).Bound;
  for (; Iterations && !isPruned(Root); --Iterations) {
    std::optional<Ordering> X = expand();
    if (!X || isPruned(*Path.back()))
      continue;
    L.Elements.wander(L.Way, *X, Rng);
    double Reward = consider(L, *X, Best).Value;
    Least = std::min(Least, Reward);
    Most = std::max(Most, Reward);
    for (Node *N : Path) {
      N->Total += Reward;
      ++N->Visits;
    }
  }
  Best.Finished = isPruned(Root);
  return Best;
}

Summit poset::searchByUCT(const Landscape &L, uint64_t Iterations,
                          Random &Rng) {
  return MonteCarloTree(L, Rng).run(Iterations);
}
