//===- StoreFile.cpp - Open, lock and migrate a trial store ---------------===//

#include "Statement.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include <fcntl.h>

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
