//===- VocabularyJSON.cpp - A vocabulary as JSON --------------------------===//

#include "Poset/Model/PlanCodec.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace poset {

static bool check(bool Holds, json::Path Path, StringLiteral Complaint) {
  if (!Holds)
    Path.report(Complaint);
  return Holds;
}

static json::Value toJSON(const Slot &S) {
  json::Object JSON{
      {"id", S.Id}, {"pass", S.Pass}, {"nesting", nestingName(S.Nest)}};
  if (!S.Parameters.empty())
    JSON["parameters"] = S.Parameters;
  if (S.Optional)
    JSON["optional"] = true;
  return JSON;
}

static bool fromJSON(const json::Value &JSON, Slot &S, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  std::string Name;
  if (!Fields || !Fields.map("id", S.Id) || !Fields.map("pass", S.Pass) ||
      !Fields.map("nesting", Name) ||
      !Fields.mapOptional("parameters", S.Parameters) ||
      !Fields.mapOptional("optional", S.Optional))
    return false;
  std::optional<Nesting> Nest = parseNesting(Name);
  S.Nest = Nest.value_or(S.Nest);
  return check(Nest.has_value(), Path.field("nesting"), "unknown nesting");
}

static json::Value toJSON(const Parameter &P) {
  return json::Object{{"name", P.Name}, {"values", json::Array(P.Values)}};
}

static bool fromJSON(const json::Value &JSON, Parameter &P, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  if (!Fields || !Fields.map("name", P.Name))
    return false;
  const json::Array *Values = JSON.getAsObject()->getArray("values");
  if (Values)
    P.Values.assign(Values->begin(), Values->end());
  return check(Values && Values->size() <= UINT8_MAX, Path.field("values"),
               "expected a list of at most 255 values");
}

json::Value toJSON(const Vocabulary &Vocab) {
  return json::Object{{"slots", Vocab.Slots}, {"parameters", Vocab.Parameters}};
}

template <typename T>
static bool checkNames(const std::vector<T> &Items, std::string T::*Name,
                       json::Path Path) {
  StringSet<> Seen;
  for (size_t I = 0; I != Items.size(); ++I)
    if (!check(Seen.insert(Items[I].*Name).second, Path.index(I),
               "repeated name"))
      return false;
  return check(Items.size() <= MaxSlots, Path, "more than 1024 entries");
}

bool fromJSON(const json::Value &JSON, Vocabulary &Vocab, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("slots", Vocab.Slots) &&
         Fields.mapOptional("parameters", Vocab.Parameters) &&
         checkNames(Vocab.Slots, &Slot::Id, Path.field("slots")) &&
         checkNames(Vocab.Parameters, &Parameter::Name,
                    Path.field("parameters"));
}

} // namespace poset
