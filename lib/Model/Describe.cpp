//===- Describe.cpp - Edits and terms in plain words ----------------------===//

#include "Poset/Model/Describe.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

std::string poset::plainText(const json::Value &Value) {
  if (const json::Array *Items = Value.getAsArray())
    return join(map_range(*Items, plainText), " ");
  if (std::optional<StringRef> Text = Value.getAsString())
    return Text->str();
  return formatv("{0}", Value);
}

std::string poset::counted(uint64_t Count, StringRef Noun) {
  return formatv("{0} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

static std::string setting(const Parameter &P, unsigned Value) {
  return P.Name + "=" + plainText(P.Values[Value - 1]);
}

std::string poset::describe(const Vocabulary &Vocab, const PointEdit &Edit) {
  if (Edit.Does == PointEdit::Set) {
    const Parameter &P = Vocab.Parameters[Edit.Index];
    return Edit.Value ? "set " + setting(P, Edit.Value) : "unset " + P.Name;
  }
  const std::string &Id = Vocab.Slots[Edit.Index].Id;
  if (Edit.Does == PointEdit::Drop)
    return "drop " + Id;
  return (Edit.Does == PointEdit::Move ? "move " : "add ") + Id +
         (Edit.After ? " after " + Vocab.Slots[*Edit.After].Id : " first");
}

std::string poset::describe(const Vocabulary &Vocab, ArrayRef<Atom> Atoms) {
  auto Describe = [&](const Atom &Fact) -> std::string {
    switch (Fact.Is) {
    case Atom::Present:
      return "adding " + Vocab.Slots[Fact.A].Id;
    case Atom::Dropped:
      return "dropping " + Vocab.Slots[Fact.A].Id;
    case Atom::Inverted:
      return Vocab.Slots[Fact.A].Id + " before " + Vocab.Slots[Fact.B].Id;
    case Atom::Value:
      return "setting " + setting(Vocab.Parameters[Fact.A], Fact.B);
    }
    llvm_unreachable("covered switch");
  };
  return join(map_range(Atoms, Describe), " and ");
}

std::vector<std::string> poset::describeSettings(const Vocabulary &Vocab,
                                                 const Point &X) {
  std::vector<std::string> Settings;
  for (auto [P, Value] : zip(Vocab.Parameters, X.Values))
    if (Value)
      Settings.push_back(setting(P, Value));
  return Settings;
}

bool poset::overridesAgree(const Phase &P) {
  return all_of(make_second_range(P.Functions), [&](const Point &X) {
    return X == P.Functions.begin()->second;
  });
}
