//===- Artifact.cpp - What is known of a build ----------------------------===//

#include "Poset/Trial/Artifact.h"
#include "Poset/Support/Files.h"
#include <set>

using namespace llvm;
using namespace poset;

json::Value poset::toJSON(const Part &Own) {
  json::Array Fields{Own.Function, Own.Bytes, Own.Frame, Own.Code,
                     json::Array(Own.Calls)};
  if (Own.Error > 0 || !Own.Symbol.empty()) {
    Fields.push_back(Own.Time);
    Fields.push_back(Own.Error);
    Fields.push_back(Own.Symbol);
  }
  return Fields;
}

bool poset::fromJSON(const json::Value &JSON, Part &Own, json::Path Path) {
  const json::Array *Fields = JSON.getAsArray();
  size_t Next = 0;
  auto Read = [&](auto &...Members) {
    auto ReadNext = [&](auto &Member) {
      return json::fromJSON((*Fields)[Next++], Member, Path);
    };
    return Next + sizeof...(Members) <= Fields->size() &&
           (ReadNext(Members) && ...);
  };
  if (Fields && Read(Own.Function, Own.Bytes, Own.Frame, Own.Code, Own.Calls) &&
      (Next == Fields->size() || Read(Own.Time, Own.Error, Own.Symbol)))
    return true;
  Path.report("expected the figures of a function");
  return false;
}

bool Artifact::partsFit(size_t NumFunctions) const {
  auto IsKnown = [&](unsigned Function) { return Function < NumFunctions; };
  return all_of(Parts, [&](const Part &Own) {
    return IsKnown(Own.Function) && all_of(Own.Calls, IsKnown);
  });
}

void Artifact::addUp(std::vector<Part> All) {
  std::set<std::pair<unsigned, std::string>> Seen;
  std::string Codes;
  for (Part &Own : All)
    if (Seen.emplace(Own.Function, Own.Symbol).second) {
      Codes += std::to_string(Own.Code);
      Size = OwnBytes += Own.Bytes;
      Parts.push_back(std::move(Own));
    }
  CodeHash = digest(Codes);
  IsEstimate = true;
}
