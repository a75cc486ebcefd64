//===- StoreTest.cpp - Tests of the trial store ---------------------------===//

#include "Poset/Model/Model.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Report/Record.h"
#include "Poset/Store/TrialStore.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "gmock/gmock.h"
#include <sqlite3.h>

using namespace llvm;
using namespace poset;
using testing::HasSubstr;

namespace {
class Store : public testing::Test {
protected:
  /// Starts from a copy of the store that format version 1 wrote.
  void SetUp() override {
    ASSERT_FALSE(sys::fs::createTemporaryFile("store", "db", Path));
    Remover.setFile(Path);
    ASSERT_FALSE(sys::fs::copy_file(POSET_TEST_INPUTS "/version-1.db", Path));
  }

  /// Runs \p SQL behind the store's back, and returns the last value.
  std::string query(const char *SQL) {
    sqlite3 *Database = nullptr;
    std::string Last;
    sqlite3_open(Path.c_str(), &Database);
    auto Keep = [](void *Into, int, char **Values, char **) {
      *static_cast<std::string *>(Into) = Values[0];
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(Database, SQL, Keep, &Last, nullptr), SQLITE_OK);
    sqlite3_close(Database);
    return Last;
  }

  /// As a release would that has \p Added in its catalogue.
  Expected<std::vector<std::vector<Trial>>>
  readRounds(ArrayRef<Parameter> Added = {}) {
    Fingerprint Training{"[", "]"};
    Vocabulary Vocab = cantFail(decodeAs<Vocabulary>(
        json::parse(query("SELECT vocabulary FROM studies")), "vocabulary"));
    std::string Key = Training.key(toText(Vocab), "");
    query(("UPDATE studies SET fingerprint = '" + Key + "'").c_str());
    append_range(Vocab.Parameters, Added);
    Expected<TrialStore> Opened = TrialStore::open(Path);
    if (!Opened)
      return Opened.takeError();
    Opened->setTraining(Training, Vocab, /*Fresh=*/false);
    cantFail(Opened->selectStudy(""));
    std::vector<std::vector<Trial>> Rounds;
    if (Error E = Opened->forEachRound(
            1000, /*NumFunctions=*/5,
            [&](ArrayRef<Trial> Round) { Rounds.push_back(Round.vec()); }))
      return E;
    return Rounds;
  }

  SmallString<128> Path;
  FileRemover Remover;
};
} // namespace

TEST_F(Store, ResumesAfterALeverIsAdded) {
  EXPECT_EQ(cantFail(readRounds({{"new-option", {true}}})).size(), 6U);
  // The earlier study stays, for the model that refers to it.
  EXPECT_EQ(query("SELECT count(*) FROM trials WHERE study = 1"), "24");
  EXPECT_EQ(query("SELECT count(*) FROM trials"), "48");
}

TEST_F(Store, OpensVersion1Whole) {
  std::vector<std::vector<Trial>> Rounds = cantFail(readRounds());
  ASSERT_EQ(Rounds.size(), 6U);
  uint64_t Smallest = UINT64_MAX;
  for (const std::vector<Trial> &Round : Rounds) {
    ASSERT_EQ(Round.size(), 4U);
    for (const Trial &T : Round)
      if (T.Result.succeeded())
        Smallest = std::min(Smallest, T.Result.Built.Size);
  }
  EXPECT_FALSE(Rounds.back().back().Candidate.Compile.Functions.empty());
  Model Trained = cantFail(readModel(POSET_TEST_INPUTS "/version-1.poset"));
  EXPECT_EQ(Smallest, Trained.Outcome.value_or(Verdict()).Tuned);
}

TEST_F(Store, HasVersion1sEvidence) {
  Model Trained = cantFail(readModel(POSET_TEST_INPUTS "/version-1.poset"));
  Evidence Seen = cantFail(readEvidence(Trained, Path));
  EXPECT_EQ(Seen.Trials, 24U);
  EXPECT_FALSE(Seen.Effects.empty());
  EXPECT_EQ(Seen.Terms.size(), Trained.Predictor.Terms.size());
}

TEST_F(Store, MigratesVersion1OnlyToWriteToIt) {
  EXPECT_EQ(cantFail(TrialStore::readStudy(Path, "")).Trials.size(), 24U);
  EXPECT_EQ(query("PRAGMA user_version"), "1");
  cantFail(readRounds());
  EXPECT_EQ(query("PRAGMA user_version"), "2");
  EXPECT_EQ(cantFail(TrialStore::readStudy(Path, "")).Trials.size(), 24U);
}

TEST_F(Store, OpensVersion2Whole) {
  ASSERT_FALSE(sys::fs::copy_file(POSET_TEST_INPUTS "/version-2.db", Path));
  ASSERT_NE(query("SELECT count(base) FROM trials"), "0");
  std::vector<Trial> Trials = cantFail(TrialStore::readStudy(Path, "")).Trials;
  ASSERT_EQ(Trials.size(), 24U);
  EXPECT_GT(Trials.back().Candidate.Compile.Functions.size(), 64U);

  query("UPDATE bases SET plan = substr(plan, 1, 100)");
  EXPECT_THAT(toString(TrialStore::readStudy(Path, "").takeError()),
              HasSubstr("is damaged"));
}

TEST_F(Store, RefusesANewerVersion) {
  query("PRAGMA user_version = 3");
  EXPECT_THAT(toString(readRounds().takeError()), HasSubstr("newer"));
}

TEST_F(Store, LeavesAnotherDatabaseAlone) {
  query("PRAGMA application_id = 0");
  std::string Before = digest(cantFail(readFile(Path)));
  EXPECT_THAT(toString(TrialStore::open(Path).takeError()),
              HasSubstr("not a trial store"));
  EXPECT_EQ(digest(cantFail(readFile(Path))), Before);
}

TEST_F(Store, NoticesADamagedTrial) {
  query("UPDATE trials SET plan = '{' WHERE id = 3");
  EXPECT_THAT(toString(readRounds().takeError()), HasSubstr("is damaged"));
}

TEST_F(Store, NoticesFiguresThatDoNotFit) {
  query("UPDATE trials SET result = json_remove(result, "
        "'$.artifact.functions[0]')");
  EXPECT_THAT(toString(readRounds().takeError()), HasSubstr("do not fit"));
}
