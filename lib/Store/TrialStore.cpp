//===- TrialStore.cpp - Trials on disk ------------------------------------===//

#include "Poset/Store/TrialStore.h"
#include "Delta.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Support/Clock.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include <fcntl.h>
#include <sqlite3.h>

using namespace llvm;
using namespace poset;

/// "POST", which tells a store from other SQLite files.
static constexpr int64_t ApplicationId = 0x504f5354;

static constexpr StringLiteral Schema = R"(
  CREATE TABLE studies (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    vocabulary TEXT NOT NULL);
  CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    study INTEGER NOT NULL REFERENCES studies,
    round INTEGER NOT NULL,
    plan TEXT NOT NULL,
    result TEXT NOT NULL);
  CREATE INDEX trials_by_round ON trials (study, round);
  CREATE TABLE evidence (
    model TEXT PRIMARY KEY,
    record TEXT NOT NULL);
)";

/// From version 1 to 2. A trial that has a base has a delta for a plan.
static constexpr const char *Migration = R"(
  CREATE TABLE bases (
    id INTEGER PRIMARY KEY,
    plan BLOB NOT NULL);
  ALTER TABLE trials ADD COLUMN base INTEGER REFERENCES bases;
  PRAGMA user_version = 2;
)";

/// A store has this table only once it needs it.
static constexpr const char *DecisionsSchema = R"(
  CREATE TABLE IF NOT EXISTS decisions (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL);
)";

/// A prepared statement. Once it fails, it yields no rows and finish() says
/// why.
class TrialStore::Statement {
public:
  template <typename... Values>
  Statement(TrialStore &Store, const char *SQL, const Values &...Bound)
      : Store(Store) {
    Status =
        sqlite3_prepare_v2(Store.Database.get(), SQL, -1, &Handle, nullptr);
    [[maybe_unused]] int Index = 0;
    (bind(++Index, Bound), ...);
  }
  Statement(const Statement &) = delete;
  Statement &operator=(const Statement &) = delete;
  ~Statement() { sqlite3_finalize(Handle); }

  bool nextRow() {
    if (Status == SQLITE_OK || Status == SQLITE_ROW)
      Status = sqlite3_step(Handle);
    return Status == SQLITE_ROW;
  }
  int64_t integer(int Column) { return sqlite3_column_int64(Handle, Column); }
  StringRef text(int Column) {
    return reinterpret_cast<const char *>(sqlite3_column_text(Handle, Column));
  }

  StringRef blob(int Column) {
    const void *Bytes = sqlite3_column_blob(Handle, Column);
    return {static_cast<const char *>(Bytes),
            size_t(sqlite3_column_bytes(Handle, Column))};
  }

  Error finish() {
    while (nextRow())
      ;
    return Status == SQLITE_DONE ? Error::success() : Store.lastError();
  }

  /// The first value of the result, or null if it has no rows.
  Expected<json::Value> takeJSON() {
    std::string Text = nextRow() ? text(0).str() : "null";
    if (Error E = finish())
      return E;
    Expected<json::Value> JSON = parseBoundedJSON(Text);
    return JSON ? std::move(JSON) : Store.damaged(toString(JSON.takeError()));
  }

private:
  void bind(int Index, int64_t Value) {
    sqlite3_bind_int64(Handle, Index, Value);
  }
  void bind(int Index, StringRef Text) {
    sqlite3_bind_text64(Handle, Index, Text.data(), Text.size(),
                        SQLITE_TRANSIENT, SQLITE_UTF8);
  }

  void bind(int Index, ArrayRef<uint8_t> Bytes) {
    sqlite3_bind_blob64(Handle, Index, Bytes.data(), Bytes.size(),
                        SQLITE_TRANSIENT);
  }

  TrialStore &Store;
  sqlite3_stmt *Handle = nullptr;
  int Status;
};

TrialStore::TrialStore(StringRef Path)
    : Path(Path), Database(nullptr, sqlite3_close) {}

Error TrialStore::damaged(const Twine &Cause) const {
  return createStringError("the trial store '" + Path + "' is damaged (" +
                           Cause +
                           "); move it away, or choose another with "
                           "--store");
}

Error TrialStore::inUse() const {
  return createStringError("the trial store '" + Path +
                           "' is in use by another trainer");
}

Error TrialStore::lastError() const {
  std::string Cause = sqlite3_errmsg(Database.get());
  switch (sqlite3_errcode(Database.get())) {
  case SQLITE_BUSY:
    return inUse();
  case SQLITE_CORRUPT:
  case SQLITE_NOTADB:
  case SQLITE_ERROR:
    return damaged(Cause);
  default:
    if (int Number = sqlite3_system_errno(Database.get()))
      Cause += formatv(" ({0})", strerror(Number));
    return createStringError(formatv("cannot {0} the trial store '{1}': {2}",
                                     ReadOnly ? "read" : "write", Path, Cause));
  }
}

Error TrialStore::execute(const char *SQL) {
  if (sqlite3_exec(Database.get(), SQL, nullptr, nullptr, nullptr))
    return lastError();
  return Error::success();
}

Expected<bool> TrialStore::checkHeader() {
  Statement Header(*this, "SELECT application_id, user_version, "
                          "(SELECT count(*) FROM sqlite_master), quick_check "
                          "FROM pragma_application_id, pragma_user_version, "
                          "pragma_quick_check");
  if (!Header.nextRow())
    return Header.finish();
  int64_t Id = Header.integer(0);
  Version = Header.integer(1);
  bool IsNew = Id == 0 && Header.integer(2) == 0;
  if (Header.text(3) != "ok")
    return damaged("it fails SQLite's check");
  if (Error E = Header.finish())
    return E;

  if (!IsNew && Id != ApplicationId)
    return createStringError("'" + Path + "' is not a trial store");
  if (Version > StoreVersion)
    return createStringError(
        formatv("the trial store '{0}' has version {1}, newer than this "
                "release reads ({2}); upgrade llvm-poset",
                Path, Version, StoreVersion));
  return IsNew;
}

Error TrialStore::initialize() {
  // In this mode SQLite keeps its cache and journal between transactions.
  if (Error E = execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"))
    return E;
  Expected<bool> IsNew = checkHeader();
  if (!IsNew)
    return IsNew.takeError();
  if (*IsNew)
    if (Error E = execute(
            formatv("{0} PRAGMA application_id = {1}", Schema, ApplicationId)
                .str()
                .c_str()))
      return E;
  if (std::exchange(Version, StoreVersion) < StoreVersion)
    if (Error E = execute(Migration))
      return E;
  return execute("COMMIT");
}

/// SQLite's own locks are the process's, which loses them on closing any
/// descriptor of the file. This one is the descriptor's, and excludes those
/// too.
Error TrialStore::lock() {
  Lock = Descriptor(::open(Path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  struct flock Whole = {};
  Whole.l_type = F_WRLCK;
  if (Lock && !fcntl(Lock.get(), F_OFD_SETLK, &Whole))
    return Error::success();
  return Lock && (errno == EAGAIN || errno == EACCES)
             ? inUse()
             : systemError("cannot write the trial store '" + Path + "'");
}

Error TrialStore::connect(int Flags) {
  // SQLite gives names such as ":memory:" and "file:..." a meaning of its own.
  std::string Plain = StringRef(Path).starts_with("/") ? Path : "./" + Path;
  ReadOnly = Flags == SQLITE_OPEN_READONLY;
  sqlite3 *Handle = nullptr;
  int Status = sqlite3_open_v2(Plain.c_str(), &Handle, Flags,
                               Lock ? "unix-none" : nullptr);
  Database.reset(Handle);
  return Status == SQLITE_OK ? Error::success() : lastError();
}

bool TrialStore::isStore(StringRef Path) {
  constexpr size_t IdOffset = 68;
  char Header[IdOffset + 4] = {};
  Descriptor File(::open(Path.str().c_str(), O_RDONLY | O_CLOEXEC));
  return read(File.get(), Header, sizeof(Header)) > 0 &&
         StringRef(Header, sizeof(Header)).starts_with("SQLite format 3") &&
         support::endian::read32be(Header + IdOffset) == ApplicationId;
}

Expected<TrialStore> TrialStore::open(StringRef Path) {
  TrialStore Store(Path);
  if (Error E = Store.lock())
    return E;
  if (Error E = Store.connect(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE))
    return E;
  if (Error E = Store.initialize())
    return E;
  return Store;
}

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
