//===- Writer.cpp - Write a model file ------------------------------------===//

#include "Poset/Model/Model.h"
#include "Poset/Model/PlanCodec.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static Vocabulary vocabularyInUse(const Model &M) {
  std::vector<bool> SlotUsed(M.Vocab.Slots.size()),
      ParameterUsed(M.Vocab.Parameters.size());
  auto Use = [&](const Atom &Fact) {
    (Fact.Is == Atom::Value ? ParameterUsed : SlotUsed)[Fact.A] = true;
    if (Fact.Is == Atom::Inverted)
      SlotUsed[Fact.B] = true;
  };
  auto UsePhase = [&](const Phase &P) {
    for_each(atomsOf(P.Module, {}), Use);
    for (const auto &[Key, X] : P.Functions)
      for_each(atomsOf(X, {}), Use);
  };
  for (const Term &T : M.Predictor.Terms)
    for_each(T.Atoms, Use);
  for (const Rule &R : M.Rules)
    for_each(R.Effect.Atoms, Use);
  for (const Effect &Own : concat<const Effect>(
           M.Learnt.Module, M.Learnt.Function, M.Learnt.Inlining))
    for_each(Own.Atoms, Use);
  if (M.Verified) {
    UsePhase(M.Verified->Compile);
    UsePhase(M.Verified->PreLink.value_or(Phase()));
    UsePhase(M.Verified->Link.value_or(Phase()));
  }

  Vocabulary Vocab;
  for (auto [Index, S] : enumerate(M.Vocab.Slots))
    if (SlotUsed[Index] || !S.Optional)
      Vocab.Slots.push_back(S);
  for (auto [Index, P] : enumerate(M.Vocab.Parameters))
    if (ParameterUsed[Index])
      Vocab.Parameters.push_back(P);
  return Vocab;
}

/// What identifies an object comes first, bulk last, and the rest by name.
static std::vector<StringRef> orderedKeys(const json::Object &Object) {
  static constexpr StringLiteral Order[] = {
      "format", "version",  "kind",    "requires",   "level",  "verdict",
      "symbol", "file",     "id",      "pass",       "slot",   "weight",
      "result", "ordering", "",        "provenance", "plan",   "functions",
      "rules",  "spectrum", "effects", "vocabulary", "sources"};
  auto Rank = [](StringRef Key) {
    const auto *It = find(Order, Key);
    return std::pair(It == std::end(Order) ? find(Order, "") : It, Key);
  };
  std::vector<StringRef> Keys;
  for (const auto &[Key, Value] : Object)
    Keys.emplace_back(Key);
  sort(Keys, [&](StringRef A, StringRef B) { return Rank(A) < Rank(B); });
  return Keys;
}

static std::string render(const json::Value &Value, unsigned Indent) {
  constexpr size_t LineLength = 120;
  std::vector<std::string> Items;
  const json::Object *Object = Value.getAsObject();
  if (Object)
    for (StringRef Key : orderedKeys(*Object))
      Items.push_back(formatv("{0}: {1}", json::Value(Key),
                              render(*Object->get(Key), Indent + 2)));
  else if (const json::Array *Array = Value.getAsArray())
    for (const json::Value &Item : *Array)
      Items.push_back(render(Item, Indent + 2));
  else
    return formatv("{0}", Value);

  std::string Inner = join(Items, ", ");
  if (Indent + Inner.size() > LineLength) {
    std::string Break = "\n" + std::string(Indent, ' ');
    Inner = Break + "  " + join(Items, "," + Break + "  ") + Break;
  }
  return Object ? "{" + Inner + "}" : "[" + Inner + "]";
}

void poset::printReadably(const json::Value &Value, raw_ostream &OS) {
  OS << render(Value, 0) << '\n';
}

std::string poset::modelText(const Model &M) {
  PlanCodec Codec(M.Vocab, M.SharesOverrides);
  json::Array Terms;
  for (const Term &T : M.Predictor.Terms) {
    auto Encode = [&](const Atom &Fact) { return Codec.encode(Fact); };
    Terms.push_back(
        json::Object{{"weight", T.Weight},
                     {"atoms", json::Array(map_range(T.Atoms, Encode))}});
  }
  json::Object File{
      {"format", "llvm-poset-model"},
      {"version", ModelVersion},
      {"kind", M.Kind},
      {"requires", json::Array()},
      {"level", M.Level},
      {"provenance", json::Object(M.Provenance)},
      {"spectrum", json::Object{{"intercept", M.Predictor.Intercept},
                                {"terms", std::move(Terms)}}},
      {"vocabulary", vocabularyInUse(M)}};
  if (M.IsLinear)
    (*File.getObject("spectrum"))["scale"] = "linear";
  if (M.Verified)
    File["plan"] = Codec.encode(*M.Verified);
  if (M.Outcome)
    File["result"] = *M.Outcome;
  if (M.OnlySources)
    File.getArray("requires")->push_back(OnlySourcesFeature);
  if (M.Verified && !M.Verified->Choices.empty())
    File.getArray("requires")->push_back(ChoicesFeature);
  if (const std::optional<Plan> &P = M.Verified;
      P && (P->PreLink || (P->Link && !P->Link->Module.Slots.empty())))
    File.getArray("requires")->push_back(PhasesFeature);
  if (M.SharesOverrides)
    File.getArray("requires")->push_back(SharingFeature);
  if (!M.OtherLevels.empty()) {
    File.getArray("requires")->push_back(LevelsFeature);
    File["other-levels"] = M.OtherLevels;
  }
  if (!M.Switches.empty()) {
    File.getArray("requires")->push_back(SwitchesFeature);
    File["switches"] = M.Switches;
  }
  if (!M.Rules.empty()) {
    File.getArray("requires")->push_back(RulesFeature);
    File["rules"] = json::Array(
        map_range(M.Rules, [&](const Rule &R) { return Codec.encode(R); }));
  }
  if (!M.Learnt.empty())
    File["effects"] = Codec.encode(M.Learnt);
  if (!M.ProfileDigest.empty()) {
    File.getArray("requires")->push_back(ProfileFeature);
    File["profile"] = M.ProfileDigest;
  }
  if (M.Program)
    File["program"] = *M.Program;
  if (any_of(M.Sources,
             [](const SourceFile &S) { return !S.Namesakes.empty(); }))
    File.getArray("requires")->push_back(NamesakesFeature);
  if (M.Roles) {
    File.getArray("requires")->push_back(RolesFeature);
    File["roles"] = *M.Roles;
  }
  if (!M.MainFunctions.empty())
    File["main-functions"] = M.MainFunctions;
  if (!M.Sources.empty())
    File["sources"] = M.Sources;
  return render(std::move(File), 0) + '\n';
}
