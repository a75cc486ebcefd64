//===- PlanCodec.cpp - Plans and atoms as JSON ----------------------------===//

#include "Poset/Model/PlanCodec.h"
#include "Poset/Model/Facts.h"
#include "Poset/Order/Difference.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace poset;

static constexpr size_t MaxOverrides = 65536, MaxEdits = 2048;

PlanCodec::PlanCodec(const Vocabulary &Vocab, bool Shares)
    : Vocab(Vocab), Shares(Shares) {
  for (auto [Index, S] : enumerate(Vocab.Slots))
    SlotIndices[S.Id] = Index;
  for (auto [Index, P] : enumerate(Vocab.Parameters))
    ParameterIndices[P.Name] = Index;
}

json::Value PlanCodec::encode(const Atom &Fact) const {
  switch (Fact.Is) {
  case Atom::Present:
    return json::Object{{"present", Vocab.Slots[Fact.A].Id}};
  case Atom::Dropped:
    return json::Object{{"dropped", Vocab.Slots[Fact.A].Id}};
  case Atom::Inverted:
    return json::Object{
        {"inverted", {Vocab.Slots[Fact.A].Id, Vocab.Slots[Fact.B].Id}}};
  case Atom::Value:
    return json::Object{{"parameter", Vocab.Parameters[Fact.A].Name},
                        {"value", Vocab.Parameters[Fact.A].Values[Fact.B - 1]}};
  }
  llvm_unreachable("covered switch");
}

json::Array PlanCodec::encode(ArrayRef<Atom> Atoms, const Condition &When,
                              ArrayRef<FactInfo> Facts) const {
  json::Array All;
  for (auto [Bit, Info] : enumerate(Facts)) {
    if (When.Has >> Bit & 1)
      All.push_back(json::Object{{"has", Info.Name}});
    if (When.Lacks >> Bit & 1)
      All.push_back(json::Object{{"lacks", Info.Name}});
  }
  for (const Atom &Fact : Atoms)
    All.push_back(encode(Fact));
  return All;
}

json::Value PlanCodec::encode(const Rule &R) const {
  return json::Object{{"weight", R.Effect.Weight},
                      {"atoms", encode(R.Effect.Atoms, R.When, knownFacts())}};
}

void PlanCodec::writeSlots(json::OStream &J, StringRef Key,
                           ArrayRef<SlotIndex> Slots) const {
  J.attributeArray(Key, [&] {
    for (SlotIndex S : Slots)
      J.value(StringRef(Vocab.Slots[S].Id));
  });
}

void PlanCodec::writeOverride(json::OStream &J, const FunctionKey &Key,
                              const Point &X, const Point &Module) const {
  J.attribute("symbol", Key.Symbol);
  if (!Key.File.empty())
    J.attribute("file", Key.File);
  Difference Edits = difference(Module.Slots, X.Slots);
  if (!Edits.Drop.empty())
    writeSlots(J, "drop", Edits.Drop);
  if (!Edits.Insert.empty())
    J.attributeArray("insert", [&] {
      for (const Insertion &Added : Edits.Insert)
        J.object([&] {
          J.attribute("slot", StringRef(Vocab.Slots[Added.Slot].Id));
          J.attribute("after",
                      Added.After
                          ? json::Value(StringRef(Vocab.Slots[*Added.After].Id))
                          : nullptr);
        });
    });
  if (X.Values != Module.Values)
    J.attributeObject("parameters", [&] {
      for (auto [P, Own, Shared] :
           zip(Vocab.Parameters, X.Values, Module.Values))
        if (Own != Shared)
          J.attribute(P.Name, Own ? P.Values[Own - 1] : nullptr);
    });
}

void PlanCodec::writePhase(json::OStream &J, StringRef Key,
                           const Phase &P) const {
  J.attributeObject(Key, [&] {
    writeSlots(J, "ordering", P.Module.Slots);
    J.attribute("parameters", Vocab.settings(P.Module));
    if (Shares && !P.Functions.empty())
      return SharedOverrides::write(Vocab, P, J);
    J.attributeArray("functions", [&] {
      for (const auto &Override : P.Functions)
        J.object([&] {
          writeOverride(J, Override.first, Override.second, P.Module);
        });
    });
  });
}

std::string PlanCodec::encodeAsText(const Plan &P) const {
  return writeJSON([&](json::OStream &J) {
    J.object([&] {
      writePhase(J, "compile", P.Compile);
      if (P.PreLink)
        writePhase(J, "lto-pre-link", *P.PreLink);
      if (P.Link)
        writePhase(J, "link", *P.Link);
      J.attribute("choices", json::Object(P.Choices));
      if (!P.Rules.empty())
        J.attributeArray("rules", [&] {
          for (const Rule &R : P.Rules)
            J.value(encode(R));
        });
      if (P.From != Origin::Given)
        J.attribute("origin", P.From);
      if (P.Builds != Extent::Whole)
        J.attribute("extent", P.Builds);
    });
  });
}

json::Value PlanCodec::encode(const Plan &P) const {
  return cantFail(json::parse(encodeAsText(P)));
}

Expected<SlotIndex> PlanCodec::decodeSlot(StringRef Id) const {
  auto It = SlotIndices.find(Id);
  if (It == SlotIndices.end())
    return createStringError("slot '" + Id + "' is not in the vocabulary");
  return It->second;
}

Expected<Ordering> PlanCodec::decodeSlots(ArrayRef<std::string> Ids) const {
  Ordering Slots;
  std::vector<bool> Seen(Vocab.Slots.size());
  for (StringRef Id : Ids) {
    if (Error E = decodeSlot(Id).moveInto(Slots.emplace_back()))
      return E;
    if (Seen[Slots.back()])
      return createStringError("slot '" + Id + "' is listed twice");
    Seen[Slots.back()] = true;
  }
  return Slots;
}

/// Null is value zero, which unsets the parameter.
Expected<Atom> PlanCodec::decodeValue(StringRef Name,
                                      const json::Value &Value) const {
  auto It = ParameterIndices.find(Name);
  if (It == ParameterIndices.end())
    return createStringError("parameter '" + Name +
                             "' is not in the vocabulary");
  if (Value.getAsNull())
    return Atom{Atom::Value, It->second, 0};
  for (auto [Index, Listed] : enumerate(Vocab.Parameters[It->second].Values))
    if (Listed == Value)
      return Atom{Atom::Value, It->second, static_cast<uint16_t>(Index + 1)};
  return createStringError(formatv(
      "the vocabulary has no value {0} for parameter '{1}'", Value, Name));
}

Expected<Atom> PlanCodec::decodeAtom(const json::Value &JSON) const {
  json::Path::Root Root("atom");
  json::ObjectMapper Fields(JSON, Root);
  std::optional<std::string> Present, Dropped, Name;
  std::vector<std::string> Pair;
  if (!Fields || !Fields.map("present", Present) ||
      !Fields.map("dropped", Dropped) || !Fields.map("parameter", Name) ||
      !Fields.mapOptional("inverted", Pair))
    return Root.getError();

  if (const std::optional<std::string> &Id = Present ? Present : Dropped) {
    Atom Fact{Present ? Atom::Present : Atom::Dropped, 0};
    if (Error E = decodeSlot(*Id).moveInto(Fact.A))
      return E;
    return Fact;
  }
  const json::Value *Value = JSON.getAsObject()->get("value");
  if (Name && Value && !Value->getAsNull())
    return decodeValue(*Name, *Value);
  Expected<Ordering> Slots = decodeSlots(Pair);
  if (!Slots)
    return Slots.takeError();
  if (Slots->size() == 2 && Slots->front() > Slots->back())
    return Atom{Atom::Inverted, Slots->front(), Slots->back()};
  return createStringError(formatv("{0} is not an atom", JSON));
}

/// Returns whether \p JSON is about a fact.
static Expected<bool> decodeFact(const json::Value &JSON, Condition &When,
                                 ArrayRef<FactInfo> Known) {
  const json::Object *Fields = JSON.getAsObject();
  for (auto [Key, Facts] :
       {std::pair("has", &When.Has), std::pair("lacks", &When.Lacks)}) {
    const json::Value *Name = Fields ? Fields->get(Key) : nullptr;
    if (!Name)
      continue;
    const auto *It = find_if(Known, [&](const FactInfo &Info) {
      return Name->getAsString() == Info.Name;
    });
    if (It == Known.end())
      return createStringError(
          formatv("this release knows no fact {0}; upgrade llvm-poset", *Name));
    *Facts |= 1U << (It - Known.begin());
    return true;
  }
  return false;
}

Expected<std::vector<Atom>>
PlanCodec::decodeAtoms(const json::Value &Owner, Condition *When,
                       ArrayRef<FactInfo> Facts) const {
  const json::Object *Fields = Owner.getAsObject();
  const json::Array *Listed = Fields ? Fields->getArray("atoms") : nullptr;
  if (!Listed || Listed->size() > MaxAtomsPerTerm)
    return createStringError(
        formatv("a term needs a list of at most {0} atoms", MaxAtomsPerTerm));
  std::vector<Atom> Atoms;
  for (const json::Value &Given : *Listed) {
    Expected<bool> IsFact = When ? decodeFact(Given, *When, Facts) : false;
    if (!IsFact)
      return IsFact.takeError();
    if (!*IsFact)
      if (Error E = decodeAtom(Given).moveInto(Atoms.emplace_back()))
        return E;
  }
  return Atoms;
}

Expected<Term> PlanCodec::decodeTerm(const json::Value &JSON,
                                     Condition *When) const {
  Term T;
  if (Error E = decodeAtoms(JSON, When, knownFacts()).moveInto(T.Atoms))
    return E;
  T.Weight = JSON.getAsObject()->getNumber("weight").value_or(INFINITY);
  if (std::abs(T.Weight) > MaxWeight)
    return createStringError("a term needs a finite weight");
  return T;
}

Expected<std::vector<Rule>>
PlanCodec::decodeRules(const json::Object &Owner) const {
  std::vector<Rule> Rules;
  if (!Owner.get("rules"))
    return Rules;
  const json::Array *Given = Owner.getArray("rules");
  if (!Given || Given->size() > MaxTerms)
    return createStringError(
        formatv("expected a list of at most {0} rules", MaxTerms));
  for (const json::Value &Each : *Given) {
    Rule &R = Rules.emplace_back();
    if (Error E = decodeTerm(Each, &R.When).moveInto(R.Effect))
      return E;
    if (R.Effect.Atoms.empty() || any_of(R.Effect.Atoms, [&](const Atom &Fact) {
          return Fact.Is == Atom::Inverted ||
                 (Fact.Is != Atom::Value && Vocab.Slots[Fact.A].isSkeleton());
        }))
      return createStringError(
          "a rule must add or drop a function's pass, or set a parameter");
  }
  return Rules;
}

Error PlanCodec::decodeSettings(const json::Object &Owner, Point &X) const {
  const json::Value *Settings = Owner.get("parameters");
  if (!Settings)
    return Error::success();
  if (!Settings->getAsObject())
    return createStringError("a plan's parameters must be an object");
  for (const auto &[Name, Value] : *Settings->getAsObject()) {
    Expected<Atom> Setting = decodeValue(Name, Value);
    if (!Setting)
      return Setting.takeError();
    X.Values[Setting->A] = Setting->B;
  }
  return Error::success();
}

namespace {
struct NamedInsertion {
  std::string Slot;
  std::optional<std::string> After;
};

bool fromJSON(const json::Value &JSON, NamedInsertion &Edit, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("slot", Edit.Slot) &&
         Fields.map("after", Edit.After);
}
} // namespace

Error PlanCodec::decodeOverride(const json::Value &JSON, Phase &P) const {
  json::Path::Root Root("function");
  json::ObjectMapper Fields(JSON, Root);
  FunctionKey Key;
  std::vector<std::string> Drop;
  std::vector<NamedInsertion> Insert;
  if (!Fields || !Fields.map("symbol", Key.Symbol) ||
      !Fields.mapOptional("file", Key.File) ||
      !Fields.mapOptional("drop", Drop) ||
      !Fields.mapOptional("insert", Insert))
    return Root.getError();
  if (Insert.size() > MaxEdits)
    return createStringError("the override of '" + Key.Symbol +
                             "' inserts more slots than there can be");
  Difference Edits;
  if (Error E = decodeSlots(Drop).moveInto(Edits.Drop))
    return E;
  for (const NamedInsertion &Codec : Insert) {
    Insertion &Edit = Edits.Insert.emplace_back();
    if (Error E = decodeSlot(Codec.Slot).moveInto(Edit.Slot))
      return E;
    if (Codec.After)
      if (Error E = decodeSlot(*Codec.After).moveInto(Edit.After))
        return E;
  }
  std::optional<Point> X;
  if (std::optional<Ordering> Slots = patch(P.Module.Slots, Edits))
    if (Error E = decodeSettings(
            *JSON.getAsObject(),
            X.emplace(Point{std::move(*Slots), P.Module.Values})))
      return E;
  return addOverride(Vocab, Key, std::move(X), P);
}

Expected<Phase> PlanCodec::decodePhase(const json::Value &JSON,
                                       SharedOverrides *Deferred) const {
  json::Path::Root Root("phase");
  json::ObjectMapper Fields(JSON, Root);
  std::vector<std::string> Ids;
  if (!Fields || !Fields.map("ordering", Ids))
    return Root.getError();

  Phase P{Vocab.reference(), {}};
  if (Error E = decodeSlots(Ids).moveInto(P.Module.Slots))
    return E;
  if (Error E = decodeSettings(*JSON.getAsObject(), P.Module))
    return E;
  Expected<SharedOverrides> Shared =
      SharedOverrides::read(Vocab, *JSON.getAsObject());
  if (!Shared)
    return Shared.takeError();
  if (Deferred)
    *Deferred = std::move(*Shared);
  else if (Error E = Shared->addTo(Vocab, P, [](StringRef) { return true; }))
    return E;

  const json::Value *Functions = JSON.getAsObject()->get("functions");
  if (!Functions)
    return P;
  if (!Functions->getAsArray() ||
      Functions->getAsArray()->size() > MaxOverrides)
    return createStringError(
        formatv("expected a list of at most {0} functions", MaxOverrides));
  for (const json::Value &Override : *Functions->getAsArray())
    if (Error E = decodeOverride(Override, P))
      return E;
  return P;
}

Expected<Plan> PlanCodec::decodePlan(const json::Value &JSON,
                                     SharedOverrides *Deferred) const {
  const json::Object *Fields = JSON.getAsObject();
  if (!Fields || !Fields->get("compile"))
    return createStringError("the plan has no 'compile' phase");
  Plan P;
  if (Error E =
          decodePhase(*Fields->get("compile"), Deferred).moveInto(P.Compile))
    return E;
  for (auto [Name, Target] :
       {std::pair("lto-pre-link", &P.PreLink), std::pair("link", &P.Link)})
    if (const json::Value *Given = Fields->get(Name))
      if (Error E = decodePhase(*Given).moveInto(*Target))
        return E;
  if (const json::Object *Choices = Fields->getObject("choices"))
    P.Choices = *Choices;
  if (Error E = decodeRules(*Fields).moveInto(P.Rules))
    return E;
  json::Path::Root Root("plan");
  json::ObjectMapper Map(JSON, Root);
  if (!Map.mapOptional("origin", P.From) ||
      !Map.mapOptional("extent", P.Builds))
    return Root.getError();
  return P;
}

Expected<Plan> PlanCodec::decodePlanText(StringRef Text,
                                         SharedOverrides *Deferred) const {
  Expected<json::Value> JSON = parseBoundedJSON(Text);
  return JSON ? decodePlan(*JSON, Deferred) : JSON.takeError();
}
