//===- Choices.cpp - What a program leaves to us --------------------------===//

#include "Poset/Model/Choices.h"
#include "Poset/Model/Describe.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

bool Choice::allows(int64_t Value) const {
  return Values.empty() ? Value >= Low && Value <= High
                        : is_contained(Values, Value);
}

Setting Setting::simplified() const {
  Setting Plain{{Values.front()}};
  for (size_t I = 0; I != Cutoffs.size(); ++I) {
    bool IsEmpty = I + 1 != Cutoffs.size() && Cutoffs[I + 1] == Cutoffs[I];
    if (IsEmpty || Values[I + 1] == Plain.Values.back())
      continue;
    Plain.Values.push_back(Values[I + 1]);
    Plain.Cutoffs.push_back(Cutoffs[I]);
  }
  return Plain;
}

json::Value poset::encode(const Choice &C, const Setting &S) {
  if (!C.isSelector())
    return S.Values.front();
  json::Array Steps{C.Algorithms[S.Values.front()]};
  for (auto [Cutoff, Value] : zip(S.Cutoffs, drop_begin(S.Values))) {
    Steps.push_back(Cutoff);
    Steps.push_back(C.Algorithms[Value]);
  }
  return Steps;
}

Expected<Setting> poset::decode(const Choice &C, const json::Value &JSON) {
  auto Refuse = [&] {
    return createStringError(
        formatv("the program's '{0}' cannot be {1}", C.Name, JSON));
  };
  if (!C.isSelector()) {
    std::optional<int64_t> Value = JSON.getAsInteger();
    if (!Value || !C.allows(*Value))
      return Refuse();
    return Setting{{*Value}};
  }
  const json::Array *Steps = JSON.getAsArray();
  if (!Steps || Steps->size() % 2 == 0 || Steps->size() >= 2 * MaxIntervals)
    return Refuse();
  Setting S;
  for (auto [Index, Step] : enumerate(*Steps)) {
    auto Algorithm = find(C.Algorithms, Step.getAsString().value_or(""));
    std::optional<int64_t> Cutoff = Step.getAsInteger();
    if (Index % 2 == 0 && Algorithm != C.Algorithms.end())
      S.Values.push_back(Algorithm - C.Algorithms.begin());
    else if (Index % 2 == 1 && Cutoff &&
             (S.Cutoffs.empty() || *Cutoff >= S.Cutoffs.back()))
      S.Cutoffs.push_back(*Cutoff);
    else
      return Refuse();
  }
  return S;
}

std::vector<std::string> poset::describeChoices(const json::Object &Choices) {
  std::vector<std::string> Lines;
  for (const auto &[Name, Value] : Choices)
    Lines.push_back(Name.str() + ": " + plainText(Value));
  sort(Lines);
  return Lines;
}
