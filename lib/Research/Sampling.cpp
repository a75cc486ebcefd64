//===- Sampling.cpp - Measure orderings that are given --------------------===//

#include "Sampling.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

Plan poset::planOf(const TunableProgram &Code, Ordering Slots) {
  Point X{std::move(Slots), {}};
  for (const Parameter &P : Code.Vocab.Parameters)
    X.Values.push_back(infoOf(P).Means == Mechanism::AddSROA);
  return {{std::move(X), {}}};
}

namespace {
/// Proposes each of a list of orderings that it has no trial of.
class ListStrategy : public Strategy {
public:
  ListStrategy(const TunableProgram &Code, ArrayRef<Ordering> Orderings)
      : Code(Code), Left(Orderings) {}

  std::vector<Plan> propose(unsigned Count, double, Random &) override {
    std::vector<Plan> Plans;
    for (; !Left.empty() && Plans.size() != Count; Left = Left.drop_front()) {
      Counts &Own = Seen[Left.front()];
      if (++Own.Wanted > Own.Stored)
        Plans.push_back(planOf(Code, Left.front()));
    }
    HasProposed = true;
    return Plans;
  }
  void learn(ArrayRef<Trial> Round) override {
    for (const Trial &T : Round) {
      Counts &Own = Seen[T.Candidate.Compile.Module.Slots];
      Own.Stored += !HasProposed;
      Own.Trials.push_back(T);
    }
  }

  struct Counts {
    size_t Wanted = 0, Stored = 0;
    std::deque<Trial> Trials;
  };
  std::map<Ordering, Counts> Seen;

private:
  const TunableProgram &Code;
  ArrayRef<Ordering> Left;
  bool HasProposed = false;
};
} // namespace

Expected<std::vector<Trial>>
OrderingSampler::measure(ArrayRef<Ordering> Orderings, StringRef Study) {
  EvaluatorOptions Evaluation =
      constrainedBy(Options, Tools.program(), Base.Reference);
  Evaluation.Repetitions = Options.Search.Thesis->Repetitions;
  Evaluation.Overlap = Options.Search.Overlap;
  // Equal code would get equal noise, which a fit could then predict.
  Evaluation.SharesByCode = !Base.Runs->isNoisy();
  Evaluator Measurer(Tools.searchBuilder(), *Base.Runs, Evaluation);

  Progress &Now = Loop.budget().progress();
  LoopOptions Rounds{Study.str() + utostr(*Evaluation.Repetitions),
                     std::nullopt, 2 * Options.Search.RoundSize};
  Rounds.OnRound = [&](ArrayRef<Trial> Round, bool) {
    Now.Trials += Round.size();
    for (const Trial &T : Round)
      if (T.Result.succeeded() &&
          T.Result.Ratio < Options.Measuring.displayed(Now.BestRatio))
        Now.BestRatio = Options.Measuring.displayed(T.Result.Ratio);
  };
  ListStrategy Proposer(Tools.program(), Orderings);
  if (Error E = Loop.run(
          Proposer, *createQueue(Measurer, Tools, Tools.inProcess()), Rounds))
    return E;

  std::vector<Trial> Trials;
  for (const Ordering &X : Orderings) {
    ListStrategy::Counts &Own = Proposer.Seen[X];
    if (Own.Trials.empty())
      continue;
    Found.count(Trials.emplace_back(std::move(Own.Trials.front())));
    Own.Trials.pop_front();
    if (Own.Stored) {
      --Own.Stored;
      ++Found.Seen.ResumedTrials;
    }
  }
  Now.Trials = Found.Seen.Trials;
  return Trials;
}

Expected<Ordering> OrderingSampler::listPasses() const {
  const std::vector<Slot> &Slots = Tools.program().Vocab.Slots;
  Ordering Defaults;
  StringSet<> Met;
  for (auto [Index, Use] : enumerate(Slots))
    if (!Tools.inProcess() ||
        (!Use.Optional && optimizes(Use) && Met.insert(Use.Pass).second))
      Defaults.push_back(Index);

  Ordering Named;
  for (StringRef Name : Options.Search.Thesis->Passes) {
    auto First =
        find_if(Defaults, [&](SlotIndex I) { return Slots[I].Pass == Name; });
    size_t Index =
        First != Defaults.end() ? *First : find_if(Slots, [&](const Slot &Use) {
                                             return Use.Id == Name;
                                           }) - Slots.begin();
    if (Index == Slots.size())
      return createStringError("--passes: there is no pass or slot '" + Name +
                               "' to tune");
    if (is_contained(Named, Index))
      return createStringError("--passes names '" + Slots[Index].Id +
                               "' twice");
    Named.push_back(Index);
  }
  sort(Named);
  return Named.empty() ? Defaults : Named;
}

Expected<Ordering> OrderingSampler::keepBestPasses(Ordering Passes) {
  unsigned Wanted = Options.Search.Thesis->NumPasses;
  if (Passes.size() <= Wanted)
    return Passes;
  std::vector<Ordering> Singles;
  for (SlotIndex Pass : Passes)
    Singles.push_back({Pass});
  Expected<std::vector<Trial>> Trials = measure(Singles, "singles");
  if (!Trials)
    return Trials.takeError();
  std::vector<double> Ratios = penalizedRatios(*Trials);
  std::multimap<double, SlotIndex> Ranked;
  for (auto [T, Ratio] : zip(*Trials, Ratios))
    Ranked.emplace(Ratio, T.Candidate.Compile.Module.Slots.front());
  Passes.clear();
  append_range(Passes, make_second_range(Ranked));
  Passes.resize(std::min<size_t>(Passes.size(), Wanted));
  sort(Passes);
  return Passes;
}
