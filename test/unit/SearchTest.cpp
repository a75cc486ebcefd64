//===- SearchTest.cpp - Tests of strategies, on made-up costs -------------===//

#include "Poset/Model/Model.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Search/Strategy.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace poset;

static const auto CreateActive = strategies()[0].Create,
                  CreateRandom = strategies()[1].Create;

static SearchProblem makeProblem() {
  SearchProblem Problem;
  Problem.Vocab = stockVocabulary(OptimizationLevel::Oz);
  return Problem;
}

/// Runs \p Search as the trainer does, and returns the best trial.
static Trial run(Strategy &Search, const SearchProblem &Problem,
                 unsigned NumTrials,
                 function_ref<Measurement(const Phase &)> Measure) {
  Point Reference = Problem.Vocab.reference();
  Trial Best{{{Reference, {}}}, {}};
  for (unsigned Done = 0; Done != NumTrials; Done += 4) {
    Random Rng(1, Done);
    std::vector<Trial> Round;
    for (const Plan &P : Search.propose(4, double(Done) / NumTrials, Rng)) {
      Round.push_back({P, Measure(P.Compile)});
      if (score(Round.back(), Reference, false) < score(Best, Reference, false))
        Best = Round.back();
    }
    Search.learn(Round);
  }
  return Best;
}

/// One edit in twenty helps, two in twenty do harm, and the rest do nothing.
static double plantedCost(const Point &X, const Point &Reference,
                          unsigned Salt = 0) {
  double Cost = 1;
  for (const Atom &Fact : atomsOf(X, Reference.Slots)) {
    unsigned Kind = (Fact.A * 7 + Fact.B * 3 + Salt) % 20;
    if (Fact.Is != Atom::Inverted && Kind < 3)
      Cost *= Kind ? 1.05 : 0.98;
  }
  return Cost;
}

TEST(Search, ActiveBeatsRandom) {
  SearchProblem Problem = makeProblem();
  auto Measure = [&](const Phase &P) {
    return Measurement{{}, plantedCost(P.Module, Problem.Vocab.reference())};
  };
  Trial Active = run(*CreateActive(Problem), Problem, 200, Measure);
  Trial Control = run(*CreateRandom(Problem), Problem, 200, Measure);
  EXPECT_LT(Control.Result.Ratio, 1);
  EXPECT_GT(1 - Active.Result.Ratio, 2 * (1 - Control.Result.Ratio));
}

TEST(Search, EachFunctionGetsItsOwnOrdering) {
  SearchProblem Problem = makeProblem();
  Problem.CostsByFunction = true;
  for (char Name = 'a'; Name != 'k'; ++Name) {
    Problem.Functions.push_back({{{Name}, ""}});
    Problem.BaselineSizes.push_back(1000);
  }
  auto Measure = [&](const Phase &P) {
    Measurement M{{}, 0};
    for (auto [Index, F] : enumerate(Problem.Functions)) {
      double Cost =
          plantedCost(P.pointFor(F.Key), Problem.Vocab.reference(), 2 * Index);
      M.Built.FunctionSizes.push_back(static_cast<unsigned>(1000 * Cost));
      M.Ratio += M.Built.FunctionSizes.back() / 10000.0;
    }
    return M;
  };
  // An edit that helps one function harms another, so no shared point gains
  // much.
  Trial Best = run(*CreateActive(Problem), Problem, 200, Measure);
  EXPECT_EQ(Best.Candidate.Compile.Functions.size(), 10U);
  EXPECT_LT(Best.Result.Ratio, 0.9);
}

TEST(Search, LeavesPinnedAndExcludedPassesAlone) {
  SearchProblem Problem = makeProblem();
  Problem.Excluded = {"gvn"};
  Point Reference = Problem.Vocab.reference();
  auto Fixed = [&](Ordering Slots) {
    erase_if(Slots, [&](SlotIndex Index) {
      const Slot &S = Problem.Vocab.Slots[Index];
      return !isPinned(S) && S.Pass != "gvn";
    });
    return Slots;
  };
  run(*CreateActive(Problem), Problem, 200, [&](const Phase &P) {
    EXPECT_EQ(Fixed(P.Module.Slots), Fixed(Reference.Slots));
    return Measurement{{}, plantedCost(P.Module, Reference)};
  });
}

TEST(Search, OpensWithTheBuiltInModel) {
  for (bool Timed : {false, true}) {
    Model Builtin =
        cantFail(readModel(Timed ? "builtin:speed" : "builtin:size"));
    SearchProblem Problem;
    Problem.Level = Builtin.Level;
    Problem.Vocab = stockVocabulary(cantFail(parseLevel(Builtin.Level)));
    Problem.Timed = Timed;
    Problem.CostsByFunction = !Timed;
    for (bool UsePrior : {false, true}) {
      Problem.UsePrior = UsePrior;
      Random Rng(1);
      Plan First = CreateActive(Problem)->propose(4, 0, Rng).front();
      Point Wanted = carryOver(Builtin.Verified.value_or(Plan()).Compile,
                               Builtin.Vocab, Problem.Vocab)
                         .Module;
      EXPECT_EQ(First.Compile.Module == Wanted, UsePrior);
    }
  }
}

TEST(Search, KeepsLateEditsForTheHotFunctions) {
  SearchProblem Problem;
  Problem.Vocab = stockVocabulary(OptimizationLevel::O3);
  Problem.MayFocus = true;
  std::unique_ptr<Strategy> Search = CreateActive(Problem);
  auto CountUnrolled = [&](const FunctionKey &Key) {
    Random Rng(1);
    return count_if(Search->propose(100, 0.1, Rng), [&](const Plan &P) {
      return Problem.Vocab.settings(P.Compile.pointFor(Key))
          .get("unroll-count");
    });
  };
  FunctionKey Hot{"hot", ""}, Cold{"cold", ""};
  EXPECT_EQ(CountUnrolled(Hot), 0);
  Search->focusOn(Hot);
  EXPECT_GT(CountUnrolled(Hot), 0);
  EXPECT_EQ(CountUnrolled(Cold), 0);
  Search->focusOn({});
  EXPECT_GT(CountUnrolled(Cold), 0);
}

TEST(Search, ShunsEditsThatChangedNothing) {
  SearchProblem Problem = makeProblem();
  Point Reference = Problem.Vocab.reference(), Edited = Reference;
  std::fill(Edited.Values.begin(), Edited.Values.end(), 1);
  auto CountRepeats = [&](double Ratio) {
    std::unique_ptr<Strategy> Search = CreateActive(Problem);
    Search->learn(Trial{{{Edited, {}}}, {{}, Ratio}});
    Random Rng(1);
    ptrdiff_t Repeats = 0;
    for (const Plan &P : Search->propose(200, 0, Rng))
      Repeats += count(P.Compile.Module.Values, 1);
    return Repeats;
  };
  EXPECT_LT(2 * CountRepeats(1), CountRepeats(1 + 1e-9));
}
