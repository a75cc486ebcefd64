//===- TrialStore.h - Trials on disk ----------------------------*- C++ -*-===//

#ifndef POSET_STORE_TRIALSTORE_H
#define POSET_STORE_TRIALSTORE_H

#include "Poset/Support/Descriptor.h"
#include "Poset/Trial/Trial.h"

struct sqlite3;

namespace poset {

/// The text whose hash is a study's key, with a gap for the vocabulary. A study
/// from a release with fewer levers is found by filling in its own.
struct Fingerprint {
  std::string Before, After;

  /// \p Variant tells apart the studies of one training.
  std::string key(llvm::StringRef Vocabulary, llvm::StringRef Variant) const {
    std::string Key = digest(Before + Vocabulary.str() + After);
    return Variant.empty() ? Key : digest(Key + Variant.str());
  }
};

constexpr int StoreVersion = 2;

/// An SQLite file of studies. A study is the trials of one program, workload
/// and search, so a change to any of those starts another and loses nothing.
class TrialStore {
public:
  /// Opens or creates the store, and keeps other trainers out of it.
  static llvm::Expected<TrialStore> open(llvm::StringRef Path);

  /// Whether the file at \p Path has the header of a store, of any version.
  static bool isStore(llvm::StringRef Path);

  /// Says what is being trained, before any study is selected. With \p Fresh,
  /// what earlier trainings found no longer counts. \p Released is what an
  /// earlier release had for a fingerprint, if its trials still hold.
  void setTraining(Fingerprint Of, Vocabulary Vocab, bool Fresh,
                   std::optional<Fingerprint> Released = std::nullopt);

  /// Selects that training's study called \p Variant, adding it if it is new.
  llvm::Error selectStudy(llvm::StringRef Variant);

  /// Each "parameter=value" that has been added since that study began.
  llvm::Expected<std::vector<std::string>> newSettings(llvm::StringRef Variant);

  /// Notes that \p Best, which was no trial, beats those of the selected study.
  llvm::Error putBestPlan(const Plan &Best);
  /// The best plan of the training with \p Other as its fingerprint, if any.
  llvm::Expected<std::optional<Plan>> findBestPlan(const Fingerprint &Other,
                                                   llvm::StringRef Variant);

  /// That of the last study to get a trial, if it has the training's levers.
  llvm::Expected<std::optional<Plan>> findLatestBestPlan();

  const std::string &path() const { return Path; }
  /// The fingerprint of that study, if one has been selected.
  const std::string &selected() const { return Selected; }

  /// Hands the study's first \p MaxTrials trials to \p Visit, round by round.
  /// They must be of a program with \p NumFunctions functions, if given.
  llvm::Error
  forEachRound(uint64_t MaxTrials, std::optional<size_t> NumFunctions,
               llvm::function_ref<void(llvm::ArrayRef<Trial>)> Visit);

  /// Adds a round to the study: all of it or, on an error, none. The runs
  /// of an evolution are too short for a commit each, and wait up to a second.
  llvm::Error addRound(llvm::ArrayRef<Trial> Round);
  llvm::Error flush();

  /// What was decided under \p Key, or null. A study may rest on a decision
  /// that measuring again would not repeat.
  llvm::Expected<llvm::json::Value> decision(llvm::StringRef Key);
  llvm::Error putDecision(llvm::StringRef Key, const llvm::json::Value &Value);

  /// The same, of \p What the training settled before its search.
  llvm::Expected<llvm::json::Value> settled(llvm::StringRef What);
  llvm::Error putSettled(llvm::StringRef What, const llvm::json::Value &Value);

  /// Keeps what was measured of the model with \p ModelDigest. An earlier
  /// record gives way only if \p Replace.
  llvm::Error putEvidence(llvm::StringRef ModelDigest,
                          const llvm::json::Value &Evidence,
                          bool Replace = true);

  /// Returns that, or null if the store has none. Never changes the file.
  static llvm::Expected<llvm::json::Value>
  readEvidence(llvm::StringRef Path, llvm::StringRef ModelDigest);

  struct Study {
    Vocabulary Vocab;
    std::vector<Trial> Trials;
  };
  /// Reads the study with \p Fingerprint or, if that is empty, the last to get
  /// a trial. Never changes the file.
  static llvm::Expected<Study> readStudy(llvm::StringRef Path,
                                         llvm::StringRef Fingerprint);

private:
  class Statement;
  explicit TrialStore(llvm::StringRef Path);
  llvm::Error lock();
  llvm::Error connect(int Flags);
  /// Fails unless the file is a sound store or is empty. Returns whether it is
  /// empty.
  llvm::Expected<bool> checkHeader();
  llvm::Error initialize();
  /// The keys that a study may have: today's, and then those that releases with
  /// other levers gave it, latest first.
  llvm::Expected<std::vector<std::string>> keysOf(const Fingerprint &Of,
                                                  llvm::StringRef Variant);
  /// The study with the first of \p Keys that has trials, or zero.
  llvm::Expected<int64_t> findStudy(llvm::ArrayRef<std::string> Keys);
  llvm::Expected<std::optional<Plan>> bestPlanOf(int64_t Study);
  /// Adds a row for \p T to round \p Number.
  llvm::Error addTrial(const Trial &T, int64_t Number);
  /// The plan that starts at \p Column of \p Row, with its base in the next.
  llvm::Expected<Plan> planOf(Statement &Row, int Column);
  /// The columns that planOf() takes.
  std::string planColumns() const {
    return Version < 2 ? "plan, NULL" : "plan, base";
  }
  llvm::Error execute(const char *SQL);
  llvm::Error lastError() const;
  llvm::Error inUse() const;
  llvm::Error damaged(const llvm::Twine &Cause) const;

  std::string Path, Selected;
  Fingerprint Training;
  std::optional<Fingerprint> Released;
  /// Outlives the database.
  Descriptor Lock;
  std::unique_ptr<sqlite3, int (*)(sqlite3 *)> Database;
  Vocabulary Vocab;
  int64_t Version = StoreVersion, StudyId = 0;
  /// A long plan is stored as its difference from a recent one, its base.
  struct Base {
    int64_t Id = 0;
    std::string Text;
    unsigned Uses = 0;
  } Written, Read;
  double LastCommit = 0;
  bool Fresh = false, ReadOnly = false;
};

} // namespace poset

#endif // POSET_STORE_TRIALSTORE_H
