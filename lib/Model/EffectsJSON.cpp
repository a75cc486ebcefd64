//===- EffectsJSON.cpp - A corpus's effects as JSON -----------------------===//

#include "Poset/Model/PlanCodec.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace poset;

namespace {
struct EffectList {
  StringLiteral Key;
  std::vector<Effect> Effects::*Member;
  ArrayRef<FactInfo> (*Facts)();
};
} // namespace

static ArrayRef<FactInfo> noFacts() { return {}; }

static constexpr EffectList Lists[] = {
    {"module", &Effects::Module, noFacts},
    {"function", &Effects::Function, noFacts},
    {"inlining", &Effects::Inlining, calleeFacts}};

/// A file has whole millionths, which are short and read back exactly.
static constexpr double Million = 1e6;
static constexpr int64_t MaxMillionths = 1'000'000'000;

static json::Value encodeChange(Change Own) {
  auto Millionths = [](double Figure) {
    return std::clamp<int64_t>(std::llround(Figure * Million), 1,
                               MaxMillionths);
  };
  return {Millionths(Own.Odds), Millionths(Own.Size)};
}

static Expected<Change> decodeChange(const json::Value &Owner, StringRef Key) {
  const json::Array *Pair = Owner.getAsObject()->getArray(Key);
  auto IsInRange = [](const json::Value &Figure) {
    std::optional<int64_t> Number = Figure.getAsInteger();
    return Number > 0 && Number <= MaxMillionths;
  };
  if (!Pair || Pair->size() != 2 || !all_of(*Pair, IsInRange))
    return createStringError(
        formatv("an effect's {0} needs two whole numbers from 1 to {1}", Key,
                MaxMillionths));
  return Change{Pair->front().getAsNumber().value_or(0) / Million,
                Pair->back().getAsNumber().value_or(0) / Million};
}

json::Value PlanCodec::encode(const Effects &Learnt) const {
  json::Object All;
  for (auto [Key, Member, Facts] : Lists) {
    json::Array Listed;
    for (const Effect &Own : Learnt.*Member)
      Listed.push_back(
          json::Object{{"atoms", encode(Own.Atoms, Own.When, Facts())},
                       {"gain", encodeChange(Own.Gain)},
                       {"loss", encodeChange(Own.Loss)}});
    All[Key] = std::move(Listed);
  }
  return All;
}

Expected<Effects> PlanCodec::decodeEffects(const json::Value &JSON) const {
  Effects Learnt;
  for (auto [Key, Member, Facts] : Lists) {
    const json::Array *Listed =
        JSON.getAsObject() ? JSON.getAsObject()->getArray(Key) : nullptr;
    if (!Listed || Listed->size() > MaxTerms)
      return createStringError(formatv(
          "the effects need a list '{0}' of at most {1}", Key, MaxTerms));
    for (const json::Value &Given : *Listed) {
      Effect &Own = (Learnt.*Member).emplace_back();
      if (Error E = decodeAtoms(Given, &Own.When, Facts()).moveInto(Own.Atoms))
        return E;
      if (Own.Atoms.empty())
        return createStringError("an effect must be that of some edit");
      if (Error E = joinErrors(decodeChange(Given, "gain").moveInto(Own.Gain),
                               decodeChange(Given, "loss").moveInto(Own.Loss)))
        return E;
    }
  }
  return Learnt;
}
