//===- TrialStore.cpp - Trials on disk ------------------------------------===//

#include "Poset/Store/TrialStore.h"
#include "Delta.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Support/Clock.h"
#include "Statement.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

void TrialStore::setTraining(Fingerprint Of, Vocabulary TheVocab, bool IsFresh,
                             std::optional<Fingerprint> AsReleased) {
  Released = std::move(AsReleased);
  Training = std::move(Of);
  Vocab = std::move(TheVocab);
  Fresh = IsFresh;
}

Expected<std::vector<std::string>> TrialStore::keysOf(const Fingerprint &Of,
                                                      StringRef Variant) {
  std::vector<std::string> Keys{Of.key(toText(Vocab), Variant)};
  Statement Query(*this, "SELECT vocabulary FROM studies GROUP BY vocabulary "
                         "ORDER BY max(id) DESC");
  while (!Fresh && Query.nextRow()) {
    Keys.push_back(Of.key(Query.text(0), Variant));
    if (&Of == &Training && Released)
      Keys.push_back(Released->key(Query.text(0), Variant));
  }
  if (Error E = Query.finish())
    return E;
  return Keys;
}

Expected<int64_t> TrialStore::findStudy(ArrayRef<std::string> Keys) {
  for (StringRef Key : Keys) {
    Statement Query(*this,
                    "SELECT study FROM trials JOIN studies ON study = "
                    "studies.id WHERE fingerprint = ? LIMIT 1",
                    Key);
    if (Query.nextRow())
      return Query.integer(0);
    if (Error E = Query.finish())
      return E;
  }
  return 0;
}

Expected<std::vector<std::string>> TrialStore::newSettings(StringRef Variant) {
  std::vector<std::string> Names;
  Expected<std::vector<std::string>> Keys = keysOf(Training, Variant);
  if (!Keys)
    return Keys;
  if (Fresh)
    return Names;
  for (StringRef Key : *Keys) {
    Statement Query(*this,
                    "SELECT vocabulary FROM studies WHERE fingerprint = ? AND "
                    "id IN (SELECT study FROM trials)",
                    Key);
    if (!Query.nextRow()) {
      if (Error E = Query.finish())
        return E;
      continue;
    }
    auto Old =
        decodeAs<Vocabulary>(parseBoundedJSON(Query.text(0)), "vocabulary");
    if (!Old)
      return damaged(toString(Old.takeError()));
    for (const Parameter &P : Vocab.Parameters)
      for (const json::Value &Value : P.Values)
        if (none_of(Old->Parameters, [&](const Parameter &Known) {
              return Known.Name == P.Name && is_contained(Known.Values, Value);
            }))
          Names.push_back(P.Name + "=" + plainText(Value));
  }
  return Names;
}

Error TrialStore::selectStudy(StringRef Variant) {
  Expected<std::vector<std::string>> Keys = keysOf(Training, Variant);
  Expected<int64_t> Earlier = Keys ? findStudy(*Keys) : Keys.takeError();
  if (!Earlier)
    return Earlier.takeError();
  Selected = Keys->front();
  Written = Read = {};
  if (Error E = Statement(*this,
                          "INSERT OR IGNORE INTO studies (fingerprint, "
                          "vocabulary) VALUES (?, ?)",
                          Selected, toText(Vocab))
                    .finish())
    return E;
  Statement Query(*this, "SELECT id FROM studies WHERE fingerprint = ?",
                  Selected);
  StudyId = Query.nextRow() ? Query.integer(0) : 0;
  if (Error E = Query.finish())
    return E;
  if (Fresh)
    if (Error E = execute(
            formatv(
                "DELETE FROM trials WHERE study = {0}; DELETE FROM bases WHERE "
                "id NOT IN (SELECT base FROM trials WHERE base NOT NULL)",
                StudyId)
                .str()
                .c_str()))
      return E;
  // Plans name their levers, and a vocabulary only grows.
  if (*Earlier && *Earlier != StudyId)
    if (Error E =
            Statement(*this,
                      "INSERT INTO trials (study, round, plan, result, base) "
                      "SELECT ?, round, plan, result, base FROM trials "
                      "WHERE study = ? ORDER BY id",
                      StudyId, *Earlier)
                .finish())
      return E;
  return Error::success();
}

Expected<std::optional<Plan>> TrialStore::findBestPlan(const Fingerprint &Other,
                                                       StringRef Variant) {
  Expected<std::vector<std::string>> Keys = keysOf(Other, Variant);
  Expected<int64_t> Id = Keys ? findStudy(*Keys) : Keys.takeError();
  return Id ? bestPlanOf(*Id) : Id.takeError();
}

Expected<std::optional<Plan>> TrialStore::findLatestBestPlan() {
  Statement Query(*this, "SELECT study FROM trials ORDER BY id DESC LIMIT 1");
  int64_t Id = Query.nextRow() ? Query.integer(0) : 0;
  if (Error E = Query.finish())
    return E;
  // It may be of another level.
  return expectedToOptional(bestPlanOf(Id)).value_or(std::nullopt);
}

Error TrialStore::putBestPlan(const Plan &Best) {
  return putDecision("best plan " + itostr(StudyId),
                     PlanCodec(Vocab).encodeAsText(Best));
}

Expected<std::optional<Plan>> TrialStore::bestPlanOf(int64_t Study) {
  Expected<json::Value> Given = decision("best plan " + itostr(Study));
  if (!Given)
    return Given.takeError();
  if (std::optional<StringRef> Text = Given->getAsString(); Text && !Fresh) {
    Expected<Plan> Best = PlanCodec(Vocab).decodePlanText(*Text);
    if (!Best)
      return damaged(toString(Best.takeError()));
    return std::move(*Best);
  }

  Statement Query(*this,
                  "SELECT plan, base FROM trials WHERE study = ? AND "
                  "json_extract(result, '$.fault') = 'ok' "
                  "ORDER BY json_extract(result, '$.ratio'), id DESC LIMIT 1",
                  Study);
  if (Fresh || !Query.nextRow()) {
    if (Error E = Query.finish())
      return E;
    return std::nullopt;
  }
  return planOf(Query, 0);
}

Expected<Plan> TrialStore::planOf(Statement &Row, int Column) {
  int64_t Id = Row.integer(Column + 1);
  if (Id && Id != Read.Id) {
    Statement Query(*this, "SELECT plan FROM bases WHERE id = ?", Id);
    if (Error E = decodeDelta(Query.nextRow() ? Query.blob(0) : "", "")
                      .moveInto(Read.Text))
      return damaged(toString(std::move(E)));
    Read.Id = Id;
  }
  Expected<std::string> Text =
      Id ? decodeDelta(Row.blob(Column), Read.Text) : Row.blob(Column).str();
  Expected<Plan> Result =
      Text ? PlanCodec(Vocab).decodePlanText(*Text) : Text.takeError();
  return Result ? std::move(Result) : damaged(toString(Result.takeError()));
}

Error TrialStore::forEachRound(uint64_t MaxTrials,
                               std::optional<size_t> NumFunctions,
                               function_ref<void(ArrayRef<Trial>)> Visit) {
  Statement Query(*this,
                  ("SELECT round, result, " + planColumns() +
                   " FROM trials WHERE study = ? "
                   "ORDER BY round, id LIMIT ?")
                      .c_str(),
                  StudyId, static_cast<int64_t>(MaxTrials));
  std::vector<Trial> Round;
  for (int64_t Number = 0; Query.nextRow(); Number = Query.integer(0)) {
    if (!Round.empty() && Query.integer(0) != Number)
      Visit(std::exchange(Round, {}));
    if (Error E = planOf(Query, 2).moveInto(Round.emplace_back().Candidate))
      return E;
    if (Error E =
            decodeAs<Measurement>(parseBoundedJSON(Query.text(1)), "result")
                .moveInto(Round.back().Result))
      return damaged(toString(std::move(E)));
    const Measurement &M = Round.back().Result;
    if (M.succeeded() && (!std::isfinite(M.loss()) ||
                          (!M.Built.IsEstimate && NumFunctions &&
                           M.Built.FunctionSizes.size() != NumFunctions) ||
                          (NumFunctions && !M.Built.partsFit(*NumFunctions))))
      return damaged("a trial's figures do not fit the program");
  }
  if (!Round.empty())
    Visit(Round);
  return Query.finish();
}

Error TrialStore::addTrial(const Trial &T, int64_t Number) {
  constexpr size_t LongPlan = 8192, UsesOfABase = 16;
  std::string Text = PlanCodec(Vocab).encodeAsText(T.Candidate);
  const char *Insert = "INSERT INTO trials (study, round, plan, result, base) "
                       "VALUES (?, ?, ?, ?, ?)";
  if (Text.size() < LongPlan)
    return Statement(*this, Insert, StudyId, Number, Text, toText(T.Result))
        .finish();

  if (Written.Uses++ % UsesOfABase == 0) {
    Expected<std::string> Whole = encodeDelta(Text, "");
    if (!Whole)
      return Whole.takeError();
    if (Error E = Statement(*this, "INSERT INTO bases (plan) VALUES (?)",
                            arrayRefFromStringRef(*Whole))
                      .finish())
      return E;
    Written.Id = sqlite3_last_insert_rowid(Database.get());
    Written.Text = Text;
  }
  Expected<std::string> Delta = encodeDelta(Text, Written.Text);
  if (!Delta)
    return Delta.takeError();
  return Statement(*this, Insert, StudyId, Number,
                   arrayRefFromStringRef(*Delta), toText(T.Result), Written.Id)
      .finish();
}

Error TrialStore::addRound(ArrayRef<Trial> Round) {
  Statement Query(*this, "SELECT max(round) FROM trials WHERE study = ?",
                  StudyId);
  int64_t Number = Query.nextRow() ? Query.integer(0) + 1 : 0;
  if (Error E = Query.finish())
    return E;

  // After an error, closing the database rolls the transaction back.
  if (sqlite3_get_autocommit(Database.get()))
    if (Error E = execute("BEGIN"))
      return E;
  for (const Trial &T : Round)
    if (Error E = addTrial(T, Number))
      return E;
  bool MayWait =
      Round.front().Result.InputSize && steadySeconds() < LastCommit + 1;
  return MayWait ? Error::success() : flush();
}

Error TrialStore::flush() {
  LastCommit = steadySeconds();
  return sqlite3_get_autocommit(Database.get()) ? Error::success()
                                                : execute("COMMIT");
}

Expected<TrialStore::Study> TrialStore::readStudy(StringRef Path,
                                                  StringRef Fingerprint) {
  TrialStore Store(Path);
  if (Error E = Store.connect(SQLITE_OPEN_READONLY))
    return E;
  if (Error E = Store.checkHeader().takeError())
    return E;
  Statement Query(Store,
                  "SELECT study, vocabulary FROM trials JOIN studies ON "
                  "study = studies.id WHERE ? IN ('', fingerprint) "
                  "ORDER BY trials.id DESC LIMIT 1",
                  Fingerprint);
  if (!Query.nextRow()) {
    if (Error E = Query.finish())
      return E;
    return createStringError("the trial store '" + Path +
                             "' has no trials of this model");
  }
  Store.StudyId = Query.integer(0);
  if (Error E =
          decodeAs<Vocabulary>(parseBoundedJSON(Query.text(1)), "vocabulary")
              .moveInto(Store.Vocab))
    return Store.damaged(toString(std::move(E)));
  Study Whole{Store.Vocab, {}};
  if (Error E = Store.forEachRound(
          INT64_MAX, std::nullopt,
          [&](ArrayRef<Trial> Round) { append_range(Whole.Trials, Round); }))
    return E;
  return Whole;
}
