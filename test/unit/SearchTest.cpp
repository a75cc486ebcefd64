//===- SearchTest.cpp - Tests of strategies, on made-up costs -------------===//

#include "Poset/Model/Facts.h"
#include "Poset/Model/Model.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Search/Strategy.h"
#include "gtest/gtest.h"
#include <set>

using namespace llvm;
using namespace poset;

static const auto CreateActive = strategies()[0].Create,
                  CreateRandom = strategies()[1].Create;

static SearchProblem makeProblem() {
  SearchProblem Problem;
  Problem.Vocab = stockVocabulary(OptimizationLevel::Oz);
  Problem.Excluded = {"link-passes"};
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
  Trial Best = run(*CreateActive(Problem), Problem, 320, Measure);
  EXPECT_EQ(Best.Candidate.Compile.Functions.size(), 10U);
  EXPECT_LT(Best.Result.Ratio, 0.9);
}

TEST(Search, LeavesPinnedAndExcludedPassesAlone) {
  SearchProblem Problem = makeProblem();
  Problem.Excluded.emplace_back("gvn");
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
    Problem.Excluded = {"link-passes"};
    Problem.Timed = Timed;
    Problem.CostsByFunction = !Timed;
    for (bool UsePrior : {false, true}) {
      Problem.UsePrior = UsePrior;
      Random Rng(1);
      Plan First = CreateActive(Problem)->propose(4, 0, Rng).front();
      Point Wanted = carryOver(Builtin.Verified.value_or(Plan()).Compile,
                               Builtin.Vocab, Problem.Vocab)
                         .Module;
      std::vector<Rule> Plain =
          carryOver(Builtin.Rules, Builtin.Vocab, Problem.Vocab);
      erase_if(Plain, [](const Rule &R) { return !R.When.isAlways(); });
      EXPECT_EQ(First.Compile.Module == choose(Plain, 0, Wanted), UsePrior);
    }
  }
}

namespace {
/// Two hot functions that want opposite things, and a cold one. The whole's
/// time is no guide: it is always the same.
struct TimedSearch : testing::Test {
  TimedSearch() {
    Problem.Vocab = stockVocabulary(OptimizationLevel::O3);
    Problem.Excluded = {"link-passes"};
    Problem.Timed = Problem.Noisy = true;
    for (const char *Name : {"first", "second", "cold"})
      Problem.Functions.push_back({{Name, ""}});
    Problem.BaselineSizes = {1000, 1000, 1000};
    Problem.ImageBytes = 3000;
    Problem.HotShares = {{0, 0.5}, {1, 0.5}};
    Search = CreateActive(Problem);
  }

  int64_t unrolling(const Phase &P, size_t Function) const {
    return valueOf(Mechanism::UnrollCount, Problem.Vocab,
                   P.pointFor(Problem.Functions[Function].Key))
        .getAsInteger()
        .value_or(0);
  }
  /// Returns the last combination.
  Phase tune() {
    Search->focusOn(true);
    constexpr unsigned NumTrials = 400;
    for (unsigned Done = 0; Done != NumTrials; Done += 4) {
      Random Rng(1, Done);
      std::vector<Trial> Round;
      for (const Plan &P : Search->propose(4, double(Done) / NumTrials, Rng)) {
        Trial &T = Round.emplace_back(Trial{P, {}});
        for (size_t Function : {0, 1}) {
          int64_t Count = unrolling(P.Compile, Function);
          double Time = Count == (Function ? 2 : 8) ? 0.4 : Count ? 0.55 : 0.5;
          const FunctionKey &Key = Problem.Functions[Function].Key;
          T.Result.Built.Hot.push_back({Key.Symbol, Key, std::to_string(Count),
                                        unsigned(1000 + 10 * Count),
                                        Time + 0.01 * (Rng.fraction() - 0.5),
                                        0.005});
        }
        T.Result.Built.OwnBytes = 3000;
      }
      Search->learn(Round);
    }
    return Search->untriedBest().value_or(Plan()).Compile;
  }

  SearchProblem Problem;
  std::unique_ptr<Strategy> Search;
};
} // namespace

TEST_F(TimedSearch, LeavesColdCodeAloneAndLateEditsForLater) {
  Random Rng(1);
  for (const Plan &P : Search->propose(100, 0.1, Rng)) {
    EXPECT_EQ(P.Compile.pointFor({"cold", ""}), Problem.Vocab.reference());
    EXPECT_EQ(P.Compile.Functions.size(), 2U);
    EXPECT_EQ(unrolling(P.Compile, 0), 0);
  }
}

TEST_F(TimedSearch, TunesEachHotFunctionByItsOwnTime) {
  Phase Best = tune();
  EXPECT_EQ(unrolling(Best, 0), 8);
  EXPECT_EQ(unrolling(Best, 1), 2);
  EXPECT_EQ(Best.pointFor({"cold", ""}), Problem.Vocab.reference());
  // All else leaves the code as it is, so only what it started with stays.
  Random Rng(1);
  Phase Start = CreateActive(Problem)->propose(1, 0, Rng).front().Compile;
  for (const auto &[Key, X] : Best.Functions)
    EXPECT_EQ(distance(Start.pointFor(Key), X), 1U);
}

TEST_F(TimedSearch, ARepeatThatWasNotRunIsNoEvidence) {
  Search->focusOn(true);
  std::set<std::string> Timed;
  for (unsigned Done = 0; Done != 400; Done += 4) {
    Random Rng(1, Done);
    std::vector<Trial> Round;
    for (const Plan &P : Search->propose(4, Done / 400.0, Rng)) {
      // Unrolling gains by two standard errors, in its only run.
      int64_t Count = unrolling(P.Compile, 0);
      std::string Code = Count ? "unrolled" : "rolled";
      bool IsRun = Timed.insert(Code).second || !Count;
      const FunctionKey &Key = Problem.Functions[0].Key;
      Trial &T = Round.emplace_back(Trial{P, {}});
      T.Result.Built.Hot.push_back(
          {Key.Symbol, Key, Code, 1000, Count ? 0.46 : 0.5, IsRun ? 0.02 : 0});
      T.Result.Built.OwnBytes = 3000;
    }
    Search->learn(Round);
  }
  EXPECT_EQ(Timed.size(), 2U);
  EXPECT_EQ(unrolling(Search->untriedBest().value_or(Plan()).Compile, 0), 0);
}

TEST_F(TimedSearch, CombinesOnlyWhatFits) {
  Problem.MaxOwnBytes = 3050;
  Phase Best = tune();
  EXPECT_EQ(unrolling(Best, 0), 0);
  EXPECT_EQ(unrolling(Best, 1), 2);
}

TEST(Search, LearnsWhichFactAnEditNeeds) {
  SearchProblem Problem = makeProblem();
  Problem.CostsByFunction = true;
  constexpr unsigned NumFunctions = 96;
  constexpr FactSet Decisive = 1 << fact::Loop;
  for (unsigned Index = 0; Index != NumFunctions; ++Index)
    Problem.Functions.push_back({{std::to_string(Index), ""}});
  auto Skips = [&](const Point &X) {
    return Problem.Vocab.settings(X).get("skip-machine-sink") != nullptr;
  };
  auto Measure = [&](const Plan &P) {
    Measurement M{{}, 0};
    for (auto [Index, F] : enumerate(Problem.Functions)) {
      auto Facts = FactSet(Index);
      auto It = P.Compile.Functions.find(F.Key);
      Point X = It == P.Compile.Functions.end()
                    ? choose(P.Rules, Facts, P.Compile.Module)
                    : It->second;
      M.Built.Facts.push_back(Facts);
      M.Built.FunctionSizes.push_back(!Skips(X)          ? 1000
                                      : Facts & Decisive ? 950
                                                         : 1080);
      M.Ratio += M.Built.FunctionSizes.back() / 1000.0 / NumFunctions;
    }
    return M;
  };
  std::unique_ptr<Strategy> Search = strategies()[2].Create(Problem);
  for (unsigned Done = 0; Done != 64; Done += 8) {
    Random Rng(1, Done);
    std::vector<Trial> Round;
    for (const Plan &P : Search->propose(8, Done / 64.0, Rng))
      Round.push_back({P, Measure(P)});
    Search->learn(Round);
  }
  Plan Best = Search->untriedBest().value_or(Plan());
  EXPECT_TRUE(Best.Compile.Functions.empty());
  for (FactSet Facts = 0; Facts != NumFunctions; ++Facts)
    EXPECT_EQ(Skips(choose(Best.Rules, Facts, Best.Compile.Module)),
              bool(Facts & Decisive))
        << Facts;
}

TEST(Search, LearnsRulesFromTheTimesOfFunctions) {
  SearchProblem Problem = makeProblem();
  Problem.Vocab = stockVocabulary(OptimizationLevel::O3);
  Problem.Timed = Problem.Noisy = true;
  constexpr unsigned NumFunctions = 32;
  constexpr FactSet Decisive = 1 << fact::Loop;
  Measurement Swept;
  for (unsigned Index = 0; Index != NumFunctions; ++Index) {
    Problem.Functions.push_back({{std::to_string(Index), ""}});
    Swept.Built.Facts.push_back(Index);
  }
  auto Skips = [&](const Point &X) {
    return Problem.Vocab.settings(X).get("skip-machine-sink") != nullptr;
  };
  std::unique_ptr<Strategy> Search = strategies()[2].Create(Problem);
  Random Rng(1);
  Search->learn(Trial{Search->propose(1, 0, Rng).front(), Swept});
  Search->focusOn(true);
  for (unsigned Done = 0; Done != 200; ++Done) {
    Trial T{Search->propose(1, 1, Rng).front(), {}};
    for (auto [Index, F] : enumerate(Problem.Functions)) {
      bool Differs = Skips(T.Candidate.Compile.pointFor(F.Key));
      double Time = !Differs ? 0.03 : Index & Decisive ? 0.027 : 0.034;
      T.Result.Built.Hot.push_back({F.Key.Symbol, F.Key,
                                    Differs ? "new" : "old", 100,
                                    Time + 0.002 * Rng.fraction(), 0.001});
    }
    Search->learn(T);
  }
  Plan Best = Search->untriedBest().value_or(Plan());
  for (FactSet Facts = 0; Facts != NumFunctions; ++Facts)
    EXPECT_EQ(Skips(choose(Best.Rules, Facts, Best.Compile.Module)),
              bool(Facts & Decisive))
        << Facts;
}

TEST(Search, RulesShunWhatEnlargesOneFile) {
  SearchProblem Problem = makeProblem();
  Problem.CostsByFunction = true;
  for (unsigned Unit : {0, 1}) {
    Problem.Functions.push_back({{std::to_string(Unit), ""}});
    Problem.Functions.back().Unit = Unit;
  }
  Problem.BaselineSizes = {1000, 1000};
  std::unique_ptr<Strategy> Search = strategies()[2].Create(Problem);
  Random Rng(1);
  auto Threshold = [&](const Plan &P) {
    return valueOf(Mechanism::InlineThreshold, Problem.Vocab, P.Compile.Module)
        .getAsInteger();
  };
  for (unsigned Rounds = 0; Rounds != 3; ++Rounds) {
    std::vector<Trial> Round;
    for (const Plan &P : Search->propose(4, 0, Rng)) {
      std::vector<unsigned> &Sizes =
          Round.emplace_back(Trial{P, {}}).Result.Built.FunctionSizes;
      // The second is smaller in all.
      Sizes = Threshold(P) == 15   ? std::vector{980U, 980U}
              : Threshold(P) == 50 ? std::vector{880U, 1050U}
                                   : Problem.BaselineSizes;
      Round.back().Result.Ratio = (Sizes[0] + Sizes[1]) / 2000.0;
    }
    Search->learn(Round);
  }
  EXPECT_EQ(Threshold(Search->propose(1, 1, Rng).front()), 15);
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
