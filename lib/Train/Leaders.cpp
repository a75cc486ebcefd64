//===- Leaders.cpp - The best trials of a search --------------------------===//

#include "Poset/Train/Leaders.h"

using namespace llvm;
using namespace poset;

Leaders::Leaders(const SearchProblem &Problem, unsigned Capacity)
    : Reference(Problem.Vocab.reference()), Noisy(Problem.Noisy),
      KeepsChecked(Noisy && Problem.searchesFunctions()), Capacity(Capacity),
      MaxGrowth(Problem.MaxGrowth) {
  for (const FunctionStart &Own : Problem.Starts)
    FunctionBytes += Own.Bytes;
}

void Leaders::add(const Trial &T) {
  // The evaluator holds only whole builds to the limit.
  if (T.Result.Built.IsEstimate &&
      T.Result.Built.OwnBytes > SaturatingAdd(FunctionBytes, MaxGrowth))
    return;
  if (KeepsChecked && T.Result.loss() < 0 && !T.Result.Built.IsEstimate &&
      is_contained({Origin::Opening, Origin::Combination}, T.Candidate.From))
    Checked = T;
  if (T.Result.loss() >=
      (Ranked.size() < Capacity ? 0 : std::min(0.0, Ranked.back().first)))
    return;
  double Score = score(T, Reference, Noisy);
  auto SameCode = [&](const auto &Leader) {
    return Leader.second.Result.Built.CodeHash == T.Result.Built.CodeHash;
  };
  if (any_of(Ranked,
             [&](const auto &L) { return SameCode(L) && L.first <= Score; }))
    return;
  bool Leads = Ranked.empty() || Score < Ranked.front().first;
  if (Leads && !T.Result.Built.IsEstimate)
    BuildSeconds = T.Result.Seconds;
  if (Leads && isPowerOf2_32(++NumLeads))
    Former.push_back(T);
  erase_if(Ranked, SameCode);
  Ranked.emplace(
      partition_point(Ranked, [&](const auto &L) { return L.first <= Score; }),
      Score, T);
  if (Ranked.size() > Capacity)
    Ranked.pop_back();
}

std::vector<Trial> Leaders::finalists(std::optional<Plan> Untried) const {
  // The latest combinations know most, though other trials were luckier. The
  // checked one is also sure to be without harms, as no estimate is.
  std::vector<Trial> Trials;
  if (Untried && !Ranked.empty())
    Trials.push_back({std::move(*Untried)});
  size_t Room = std::max<size_t>(Capacity, Trials.size() + 1);
  if (Checked)
    Trials.push_back(*Checked);
  for (const Trial &T : make_second_range(Ranked))
    if (Trials.size() < Room &&
        !(Checked && T.Result.Built.CodeHash == Checked->Result.Built.CodeHash))
      Trials.push_back(T);
  return Trials;
}
