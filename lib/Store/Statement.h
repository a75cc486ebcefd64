//===- Statement.h - One query of a trial store -----------------*- C++ -*-===//

#ifndef POSET_LIB_STORE_STATEMENT_H
#define POSET_LIB_STORE_STATEMENT_H

#include "Poset/Store/TrialStore.h"
#include <sqlite3.h>

namespace poset {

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
  llvm::StringRef text(int Column) {
    return reinterpret_cast<const char *>(sqlite3_column_text(Handle, Column));
  }

  llvm::StringRef blob(int Column) {
    const void *Bytes = sqlite3_column_blob(Handle, Column);
    return {static_cast<const char *>(Bytes),
            size_t(sqlite3_column_bytes(Handle, Column))};
  }

  llvm::Error finish() {
    while (nextRow())
      ;
    return Status == SQLITE_DONE ? llvm::Error::success() : Store.lastError();
  }

  /// The first value of the result, or null if it has no rows.
  llvm::Expected<llvm::json::Value> takeJSON() {
    std::string Text = nextRow() ? text(0).str() : "null";
    if (llvm::Error E = finish())
      return E;
    llvm::Expected<llvm::json::Value> JSON = parseBoundedJSON(Text);
    return JSON ? std::move(JSON) : Store.damaged(toString(JSON.takeError()));
  }

private:
  void bind(int Index, int64_t Value) {
    sqlite3_bind_int64(Handle, Index, Value);
  }
  void bind(int Index, llvm::StringRef Text) {
    sqlite3_bind_text64(Handle, Index, Text.data(), Text.size(),
                        SQLITE_TRANSIENT, SQLITE_UTF8);
  }

  void bind(int Index, llvm::ArrayRef<uint8_t> Bytes) {
    sqlite3_bind_blob64(Handle, Index, Bytes.data(), Bytes.size(),
                        SQLITE_TRANSIENT);
  }

  TrialStore &Store;
  sqlite3_stmt *Handle = nullptr;
  int Status;
};

} // namespace poset

#endif // POSET_LIB_STORE_STATEMENT_H
