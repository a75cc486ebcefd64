//===- VocabularyJSON.cpp - A vocabulary as JSON --------------------------===//

#include "Poset/Model/PlanCodec.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace poset {

static json::Value toJSON(const Parameter &P) {
  return json::Object{{"name", P.Name}, {"values", json::Array(P.Values)}};
}

static bool fromJSON(const json::Value &JSON, Parameter &P, json::Path Path) {
  FieldReader Map{JSON, Path};
  json::Value Given = nullptr;
  Map("name", P.Name)("values", Given);
  const json::Array *Values = Given.getAsArray();
  Map.check(Values && Values->size() <= UINT8_MAX, "values",
            "expected a list of at most 255 values");
  if (Values)
    P.Values.assign(Values->begin(), Values->end());
  return Map.Valid;
}

json::Value toJSON(const Vocabulary &Vocab) {
  return json::Object{{"slots", Vocab.Slots}, {"parameters", Vocab.Parameters}};
}

template <typename T>
static bool checkNames(const std::vector<T> &Items, std::string T::*Name,
                       json::Path Path) {
  StringSet<> Seen;
  for (size_t I = 0; I != Items.size(); ++I)
    if (I == MaxSlots || !Seen.insert(Items[I].*Name).second) {
      Path.index(I).report(I == MaxSlots
                               ? StringLiteral("more than 1024 entries")
                               : StringLiteral("repeated name"));
      return false;
    }
  return true;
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
