//===- Choices.h - What a program leaves to us ------------------*- C++ -*-===//

#ifndef POSET_MODEL_CHOICES_H
#define POSET_MODEL_CHOICES_H

#include "Poset/Support/JSON.h"

namespace poset {

/// How many algorithms a selector can have in turn, as the size grows.
constexpr size_t MaxIntervals = 6;

/// A selector or a tunable, as poset-choices.h declares it.
struct Choice {
  std::string Name;
  /// A selector's. Its values are their indices.
  std::vector<std::string> Algorithms = {};
  /// The range is that of the indices, if algorithms or values are listed.
  int64_t Default = 0, Low = 0, High = 0;
  /// If not empty, the only values that it may have.
  std::vector<int64_t> Values = {};

  bool isSelector() const { return !Algorithms.empty(); }
  bool allows(int64_t Value) const;

  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name)("algorithms", Algorithms)("default", Default);
    Map("low", Low)("high", High)("values", Values);
  }
};

/// What a choice comes to. A tunable has one value and no cutoff.
struct Setting {
  /// Each value but the first applies from a cutoff up. Those do not decrease.
  std::vector<int64_t> Values, Cutoffs = {};

  /// The same, with no interval that is empty or only continues the one before.
  Setting simplified() const;
  bool operator==(const Setting &Other) const {
    return Values == Other.Values && Cutoffs == Other.Cutoffs;
  }
};

/// As a plan has it, with algorithms by name.
llvm::json::Value encode(const Choice &C, const Setting &S);
llvm::Expected<Setting> decode(const Choice &C, const llvm::json::Value &JSON);

/// Such as "sort: insertion 32 quick", for each of a plan's \p Choices. The
/// number between two algorithms is the size at which the second takes over.
std::vector<std::string> describeChoices(const llvm::json::Object &Choices);

} // namespace poset

#endif // POSET_MODEL_CHOICES_H
