//===- Plan.cpp - What a candidate or a model compiles with ---------------===//

#include "Poset/Model/Plan.h"

using namespace llvm;
using namespace poset;

std::string Slot::text() const {
  return Parameters.empty() ? Pass : Pass + "<" + Parameters + ">";
}

Point Vocabulary::reference() const {
  Point Reference{{}, std::vector<uint8_t>(Parameters.size())};
  for (size_t I = 0; I != Slots.size(); ++I)
    if (!Slots[I].Optional)
      Reference.Slots.push_back(I);
  return Reference;
}

json::Object Vocabulary::settings(const Point &X) const {
  json::Object Settings;
  for (auto [P, Value] : zip(Parameters, X.Values))
    if (Value)
      Settings[P.Name] = P.Values[Value - 1];
  return Settings;
}

const Point &Phase::pointFor(const FunctionKey &Key) const {
  auto It = Functions.find(Key);
  return It == Functions.end() ? Module : It->second;
}

std::vector<std::string> Vocabulary::idsOf(ArrayRef<SlotIndex> Some) const {
  std::vector<std::string> Ids;
  for (SlotIndex Index : Some)
    Ids.push_back(Slots[Index].Id);
  return Ids;
}
