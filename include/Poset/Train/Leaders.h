//===- Leaders.h - The best trials of a search ------------------*- C++ -*-===//

#ifndef POSET_TRAIN_LEADERS_H
#define POSET_TRAIN_LEADERS_H

#include "Poset/Search/Strategy.h"

namespace poset {

/// The best trials with distinct machine code.
class Leaders {
public:
  Leaders(const SearchProblem &Problem, unsigned Capacity);

  void add(const Trial &T);

  /// The trials for the verdict. \p Untried is the search's last combination,
  /// if that is to be among them.
  std::vector<Trial> finalists(std::optional<Plan> Untried) const;

  /// With their scores, best first.
  std::vector<std::pair<double, Trial>> Ranked;
  /// How long the last whole build to take the lead took.
  double BuildSeconds = 0;
  /// The first, second, fourth... to take the lead.
  std::vector<Trial> Former;

private:
  /// Under noise, the last combination that was built whole, and gained.
  std::optional<Trial> Checked;
  unsigned NumLeads = 0;
  Point Reference;
  bool Noisy, KeepsChecked;
  unsigned Capacity;
  /// The bytes of the baseline's functions, and how many a winner may add.
  uint64_t FunctionBytes = 0, MaxGrowth;
};

} // namespace poset

#endif // POSET_TRAIN_LEADERS_H
