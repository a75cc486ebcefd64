//===- Decisions.cpp - What a store keeps beside its trials ---------------===//

#include "Poset/Model/PlanCodec.h"
#include "Statement.h"

using namespace llvm;
using namespace poset;

/// A store has this table only once it needs it.
static constexpr const char *DecisionsSchema = R"(
  CREATE TABLE IF NOT EXISTS decisions (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL);
)";

Expected<json::Value> TrialStore::decision(StringRef Key) {
  if (Error E = execute(DecisionsSchema))
    return E;
  return Statement(*this, "SELECT value FROM decisions WHERE key = ?", Key)
      .takeJSON();
}

Error TrialStore::putDecision(StringRef Key, const json::Value &Value) {
  if (Error E = execute(DecisionsSchema))
    return E;
  return Statement(*this, "INSERT OR REPLACE INTO decisions VALUES (?, ?)", Key,
                   toText(Value))
      .finish();
}

Expected<json::Value> TrialStore::settled(StringRef What) {
  Expected<std::vector<std::string>> Keys = keysOf(Training, "");
  if (!Keys)
    return Keys.takeError();
  for (const std::string &Key : *Keys)
    if (Expected<json::Value> Value = decision((What + " " + Key).str());
        !Value || (!Fresh && Value->getAsObject()))
      return Value;
  return nullptr;
}

Error TrialStore::putSettled(StringRef What, const json::Value &Value) {
  return putDecision((What + " " + Training.key(toText(Vocab), "")).str(),
                     Value);
}

Error TrialStore::putEvidence(StringRef ModelDigest,
                              const json::Value &Evidence, bool Replace) {
  return Statement(*this,
                   Replace ? "INSERT OR REPLACE INTO evidence VALUES (?, ?)"
                           : "INSERT OR IGNORE INTO evidence VALUES (?, ?)",
                   ModelDigest, toText(Evidence))
      .finish();
}

Expected<json::Value> TrialStore::readEvidence(StringRef Path,
                                               StringRef ModelDigest) {
  TrialStore Store(Path);
  if (Error E = Store.connect(SQLITE_OPEN_READONLY))
    return E;
  Expected<bool> IsEmpty = Store.checkHeader();
  if (!IsEmpty)
    return IsEmpty.takeError();
  if (*IsEmpty)
    return nullptr;
  return Statement(Store, "SELECT record FROM evidence WHERE model = ?",
                   ModelDigest)
      .takeJSON();
}
