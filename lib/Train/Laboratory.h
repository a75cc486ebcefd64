//===- Laboratory.h - Build and run what an evolution asks for --*- C++ -*-===//
//
// An ordering is built once, with its choices in a table, and each genome is
// that binary with the table filled in. Every run is stored, and an evolution
// that asks for it again after a restart gets it for nothing.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LIB_TRAIN_LABORATORY_H
#define POSET_LIB_TRAIN_LABORATORY_H

#include "Poset/Model/Names.h"
#include "Poset/Store/TrialStore.h"
#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace poset {

class Laboratory : public Habitat {
public:
  /// It may use \p Share of the budget.
  Laboratory(Session &S, TrialStore &Store, const EvolutionProblem &Problem,
             double Share);

  llvm::Error resume();
  llvm::Error flush();
  Plan planOf(const Genome &G) const;
  uint64_t numTrials() const { return Trials; }
  uint64_t numResumed() const { return Resumed; }
  std::vector<Trial> Failures;
  std::map<Fault, uint64_t> Faults;
  bool isOver() const override {
    return S.interrupted() || S.elapsed() >= Deadline;
  }

private:
  bool admit() override;
  double progress() const override;
  llvm::Error expect(llvm::ArrayRef<Genome> Genomes) override;
  llvm::Expected<double> run(const Genome &G, uint64_t Size) override;
  void noteMutation(llvm::StringRef Kind, Standing OfChild) override;
  void noteLeader(const Genome &Best, uint64_t Size, double Cost) override;
  void noteGeneration(uint64_t Size, size_t Population) override;

  std::string keyOf(const Plan &P, uint64_t Size) const {
    return digest(Named.encodeAsText(P) + llvm::utostr(Size));
  }
  llvm::Expected<Measurement> measure(const Genome &G, uint64_t Size);
  llvm::Expected<std::string> fillIn(const OwnBuild &Build, const Genome &G);
  void noteFailure(const Trial &T);

  Session &S;
  TrialStore &Store;
  const EvolutionProblem &Problem;
  Names Named;
  double Began, Deadline;
  uint64_t MaxTrials, Trials = 0, Resumed = 0;
  /// Whether a run has had to be made yet.
  bool HasRun = false;

  /// The latest last.
  std::list<std::pair<Point, OwnBuild>> Builds;
  std::string PatchedDirectory;
  llvm::StringMap<std::deque<Measurement>> Stored;
  std::vector<Trial> Unstored;
  double LastFlush;
  /// At each size, the least wall time so far.
  std::map<uint64_t, double> Fastest;
  Generation Current;
  llvm::StringSet<> Failed;
};

} // namespace poset

#endif // POSET_LIB_TRAIN_LABORATORY_H
