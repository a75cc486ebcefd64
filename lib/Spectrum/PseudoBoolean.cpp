//===- PseudoBoolean.cpp - Minimise a sum of conjunctions -----------------===//
//
// Minimising -a - b + 3ab over Booleans is NP-hard in general, but a learnt
// spectrum falls apart quickly. Each step of the branch and bound
//
//  1. fixes the variables whose best value does not depend on the others,
//  2. solves groups of products that share no variable separately, and
//  3. branches on the variable with most weight in longer products, skipping
//     the second branch when a lower bound shows that it cannot win.
//
//===----------------------------------------------------------------------===//

#include "PseudoBoolean.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include <array>
#include <cmath>

using namespace llvm;
using namespace poset;

namespace {

using Sum = std::vector<Product>;

struct Solution {
  double Value = 0;
  std::vector<unsigned> TrueVariables;

  void add(const Solution &Part) {
    Value += Part.Value;
    append_range(TrueVariables, Part.TrueVariables);
  }
};

/// What setting one variable to true can do to the sum.
struct Influence {
  double Least = 0, Most = 0;
  double WeightInLongProducts = 0;
};

class Solver {
public:
  explicit Solver(uint64_t &Work) : Work(Work) {}
  Solution solve(Sum Products);

private:
  Solution branch(const Sum &Products);

  uint64_t &Work;
};

} // namespace

static MapVector<unsigned, Influence> influences(const Sum &Products) {
  MapVector<unsigned, Influence> Result;
  for (const Product &P : Products) {
    bool Alone = P.Literals.size() == 1;
    for (Literal L : P.Literals) {
      Influence &I = Result[L.Variable];
      double Change = L.Value ? P.Weight : -P.Weight;
      I.Least += Alone || Change < 0 ? Change : 0;
      I.Most += Alone || Change > 0 ? Change : 0;
      I.WeightInLongProducts += Alone ? 0 : std::abs(P.Weight);
    }
  }
  return Result;
}

/// Substitutes \p Values into \p Products, and returns the part now decided.
static Solution assign(Sum &Products, const DenseMap<unsigned, bool> &Values) {
  Solution Decided;
  for (auto [Variable, Value] : Values)
    if (Value)
      Decided.TrueVariables.push_back(Variable);
  Sum Open;
  for (Product &P : Products) {
    bool Falsified = false;
    erase_if(P.Literals, [&](Literal L) {
      auto It = Values.find(L.Variable);
      Falsified |= It != Values.end() && It->second != L.Value;
      return It != Values.end();
    });
    if (Falsified)
      continue;
    if (P.Literals.empty())
      Decided.Value += P.Weight;
    else
      Open.push_back(std::move(P));
  }
  Products = std::move(Open);
  return Decided;
}

static std::vector<Sum> components(Sum Products) {
  DenseMap<unsigned, unsigned> FirstUser;
  IntEqClasses Classes(Products.size());
  for (unsigned I = 0; I != Products.size(); ++I)
    for (Literal L : Products[I].Literals)
      Classes.join(I, FirstUser.try_emplace(L.Variable, I).first->second);
  Classes.compress();
  std::vector<Sum> Parts(Classes.getNumClasses());
  for (unsigned I = 0; I != Products.size(); ++I)
    Parts[Classes[I]].push_back(std::move(Products[I]));
  return Parts;
}

/// Turns one-literal products into costs of literals. A longer product can only
/// gain by paying its literals' costs, and only be avoided by paying for the
/// opposite of one.
static double lowerBound(const Sum &Products) {
  MapVector<unsigned, std::array<double, 2>> Cost;
  for (const Product &P : Products)
    if (P.Literals.size() == 1)
      Cost[P.Literals[0].Variable][P.Literals[0].Value] += P.Weight;
  double Bound = 0;
  for (auto &[Variable, Costs] : Cost) {
    double Unavoidable = std::min(Costs[0], Costs[1]);
    Bound += Unavoidable;
    Costs = {Costs[0] - Unavoidable, Costs[1] - Unavoidable};
  }
  for (const Product &P : Products) {
    if (P.Literals.size() == 1)
      continue;
    double Amount = std::abs(P.Weight);
    if (P.Weight < 0) {
      for (Literal L : P.Literals) {
        double Paid = std::min(Amount, Cost[L.Variable][L.Value]);
        Cost[L.Variable][L.Value] -= Paid;
        Amount -= Paid;
      }
      Bound -= Amount;
      continue;
    }
    for (Literal L : P.Literals)
      Amount = std::min(Amount, Cost[L.Variable][!L.Value]);
    for (Literal L : P.Literals)
      Cost[L.Variable][!L.Value] -= Amount;
    Bound += Amount;
  }
  return Bound;
}

Solution Solver::solve(Sum Products) {
  Solution Result;
  while (Work) {
    Work -= std::min<uint64_t>(Work, Products.size());
    DenseMap<unsigned, bool> Dominated;
    for (const auto &[Variable, I] : influences(Products))
      if (I.Least >= 0 || I.Most <= 0)
        Dominated[Variable] = I.Least < 0;
    if (Dominated.empty()) {
      for (const Sum &Part : components(std::move(Products)))
        Result.add(branch(Part));
      return Result;
    }
    Result.add(assign(Products, Dominated));
  }

  // Out of work: leave the remaining variables false.
  for (const Product &P : Products)
    if (none_of(P.Literals, [](Literal L) { return L.Value; }))
      Result.Value += P.Weight;
  return Result;
}

Solution Solver::branch(const Sum &Products) {
  auto Influences = influences(Products);
  auto [Variable, I] = *std::max_element(
      Influences.begin(), Influences.end(), [](const auto &A, const auto &B) {
        return A.second.WeightInLongProducts < B.second.WeightInLongProducts;
      });
  bool Promising = I.Least + I.Most < 0;

  Sum Rest = Products;
  Solution First = assign(Rest, {{Variable, Promising}});
  First.add(solve(std::move(Rest)));

  Rest = Products;
  Solution Second = assign(Rest, {{Variable, !Promising}});
  if (Second.Value + lowerBound(Rest) >= First.Value)
    return First;
  Second.add(solve(std::move(Rest)));
  return Second.Value < First.Value ? Second : First;
}

std::vector<bool> poset::minimizeProducts(std::vector<Product> Products,
                                          unsigned NumVariables,
                                          uint64_t &Work) {
  erase_if(Products, [](const Product &P) { return P.Literals.empty(); });
  std::vector<bool> Values(NumVariables);
  for (unsigned Variable : Solver(Work).solve(Products).TrueVariables)
    Values[Variable] = true;

  // A variable may have been set for a product that is false all the same.
  std::vector<std::vector<const Product *>> Users(NumVariables);
  for (const Product &P : Products)
    for (Literal L : P.Literals)
      Users[L.Variable].push_back(&P);
  auto SumOver = [&](unsigned Variable) {
    double Total = 0;
    for (const Product *P : Users[Variable])
      if (all_of(P->Literals,
                 [&](Literal L) { return Values[L.Variable] == L.Value; }))
        Total += P->Weight;
    return Total;
  };
  for (unsigned Variable = 0; Variable != NumVariables; ++Variable) {
    double Before = SumOver(Variable);
    bool WasTrue = Values[Variable];
    Values[Variable] = false;
    Values[Variable] = WasTrue && SumOver(Variable) > Before;
  }
  return Values;
}
