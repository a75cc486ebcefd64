//===- SearchTest.cpp - Tests of strategies, on made-up costs -------------===//

#include "Poset/Model/Describe.h"
#include "Poset/Model/Model.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Search/Strategy.h"
#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"
#include <set>

using namespace llvm;
using namespace poset;

static std::unique_ptr<Strategy> create(StringRef Name,
                                        const SearchProblem &Problem) {
  return find_if(strategies(),
                 [&](const StrategyInfo &Info) { return Info.Name == Name; })
      ->Create(Problem);
}

namespace {
/// A program whose functions have the parts that a test gives them.
struct MadeUp : testing::Test {
  explicit MadeUp(OptimizationLevel Level = OptimizationLevel::Oz) {
    Problem.Level = levelName(Level);
    Problem.Vocab = stockVocabulary(Level);
    Problem.Excluded = {"link-passes", "save-restore"};
    Problem.IsSize = true;
    Problem.ImageBytes = 0;
  }

  void addFunctions(unsigned Count, unsigned Bytes) {
    for (; Count; --Count) {
      Problem.Functions.push_back(
          {{"f" + utostr(Problem.Functions.size()), ""}});
      Problem.Starts.push_back({Bytes});
      Problem.ImageBytes += Bytes;
    }
  }
  const Point &pointOf(const Phase &P, size_t Function) const {
    return P.pointFor(Problem.Functions[Function].Key);
  }
  bool has(const Point &X, StringRef Parameter) const {
    return Problem.Vocab.settings(X).get(Parameter) != nullptr;
  }

  Measurement measure(const Plan &P) {
    Measurement M;
    for (unsigned Function = 0; Function != Problem.Functions.size();
         ++Function) {
      Part Own{Function, Problem.Starts[Function].Bytes};
      Compile(P.Compile, Own);
      Own.Code += Own.Bytes;
      M.Built.Size += Own.Bytes;
      if (P.Builds == Extent::Sample)
        M.Built.FileSizes.push_back(Own.Bytes);
      else if (P.Builds != Extent::Whole && Own.Bytes)
        M.Built.Parts.push_back(std::move(Own));
    }
    M.Built.IsEstimate =
        P.Builds == Extent::Parts || P.Builds == Extent::Sample;
    if (!M.Built.IsEstimate) {
      M.Ratio = double(M.Built.Size) / double(Problem.ImageBytes);
      Check(P.Compile, M);
    }
    return M;
  }

  /// Searches as the trainer does, and returns the best plan that passes.
  Trial search(Strategy &Search, unsigned NumTrials, unsigned RoundSize = 4) {
    Point Reference = Problem.Vocab.reference();
    Trial Best{{{Reference, {}}}, {}};
    auto Consider = [&](const Trial &T) {
      if (!T.Result.Built.IsEstimate &&
          score(T, Reference, false) < score(Best, Reference, false))
        Best = T;
    };
    for (unsigned Done = 0; Done < NumTrials; Done += RoundSize) {
      Random Rng(Seed, Done);
      std::vector<Trial> &Round = Rounds.emplace_back();
      for (const Plan &P :
           Search.propose(RoundSize, double(Done) / NumTrials, Rng))
        Consider(Round.emplace_back(Trial{P, measure(P)}));
      Search.learn(Round);
    }
    if (std::optional<Plan> Last = Search.untriedBest())
      Consider({*Last, measure(*Last)});
    return Best;
  }
  Trial search(unsigned NumTrials) {
    return search(*create("active", Problem), NumTrials);
  }

  SearchProblem Problem;
  uint64_t Seed = 1;
  std::function<void(const Phase &, Part &)> Compile = [](const Phase &,
                                                          Part &) {};
  std::function<void(const Phase &, Measurement &)> Check =
      [](const Phase &, Measurement &) {};
  std::vector<std::vector<Trial>> Rounds;
};

/// One edit in twenty helps, two in twenty do harm, and the rest do nothing. An
/// edit that helps one function harms another.
struct Planted : MadeUp {
  Planted() {
    addFunctions(10, 1000);
    Compile = [this](const Phase &P, Part &Own) {
      for (const Atom &Fact :
           atomsOf(pointOf(P, Own.Function), Problem.Vocab.reference().Slots))
        if (unsigned Kind = (Fact.A * 7 + Fact.B * 3 + 2 * Own.Function) % 20;
            Fact.Is != Atom::Inverted && Kind < 3)
          Own.Bytes += Kind ? 40 : -15;
    };
  }
};
} // namespace

TEST_F(Planted, EachFunctionGetsItsOwnOrdering) {
  Trial Best = search(96);
  EXPECT_EQ(Best.Candidate.Compile.Functions.size(), 10U);
  EXPECT_LT(Best.Result.Ratio, 0.92);
}

TEST_F(Planted, EveryFunctionIsSearchedInTheFirstRound) {
  search(4);
  EXPECT_EQ(Rounds[0].front().Candidate.From, Origin::Opening);
  EXPECT_EQ(Rounds[0].back().Candidate.From, Origin::Functions);
  EXPECT_EQ(Rounds[0].back().Candidate.Compile.Functions.size(), 10U);
}

TEST_F(Planted, UpdatingBeatsAFixedBelief) {
  double Fixed = search(*create("fixed", Problem), 96).Result.Ratio;
  EXPECT_LT(search(96).Result.Ratio, Fixed - 0.02);
}

TEST_F(Planted, ActiveBeatsRandomOnTheModuleAlone) {
  Problem.Functions.resize(1);
  Problem.Starts.resize(1);
  Problem.ImageBytes = 1000;
  Problem.ModuleOnly = true;
  Trial Active = search(200), Control = search(*create("random", Problem), 200);
  EXPECT_TRUE(Active.Candidate.Compile.Functions.empty());
  EXPECT_LT(Control.Result.Ratio, 1);
  EXPECT_GT(1 - Active.Result.Ratio, 2 * (1 - Control.Result.Ratio));
}

TEST_F(Planted, ReplayingItsTrialsResumesASearch) {
  std::unique_ptr<Strategy> First = create("active", Problem),
                            Resumed = create("active", Problem);
  search(*First, 40);
  for (ArrayRef<Trial> Round : Rounds)
    Resumed->learn(Round);
  Random One(2), Other(2);
  std::vector<Plan> Next = First->propose(4, 0.5, One);
  ASSERT_EQ(Next.size(), 4U);
  for (auto [Wanted, Got] : zip(Next, Resumed->propose(4, 0.5, Other)))
    EXPECT_TRUE(Wanted.Compile == Got.Compile);
}

TEST_F(Planted, LeavesPinnedExcludedAndFrozenAlone) {
  Problem.Excluded.emplace_back("gvn");
  Problem.Starts[3].IsFrozen = true;
  Point Reference = Problem.Vocab.reference();
  auto Fixed = [&](Ordering Slots) {
    erase_if(Slots, [&](SlotIndex Index) {
      const Slot &S = Problem.Vocab.Slots[Index];
      return !isPinned(S) && S.Pass != "gvn";
    });
    return Slots;
  };
  EXPECT_LT(search(48).Result.Ratio, 1);
  for (ArrayRef<Trial> Round : Rounds)
    for (const Trial &T : Round) {
      EXPECT_EQ(pointOf(T.Candidate.Compile, 3), Reference);
      EXPECT_EQ(Fixed(pointOf(T.Candidate.Compile, 0).Slots),
                Fixed(Reference.Slots));
    }
}

TEST_F(Planted, OpensWithTheBuiltInModelOrAnEarlierPlan) {
  Model Builtin = cantFail(readModel("builtin:size"));
  Point Wanted = carryOver(Builtin.Verified.value_or(Plan()).Compile,
                           Builtin.Vocab, Problem.Vocab)
                     .Module;
  append_range(Problem.Excluded,
               leversWith(risk::NeedsWorkload, Problem.Vocab));
  auto Opening = [&] {
    Random Rng(1);
    return create("active", Problem)->propose(4, 0, Rng).front().Compile;
  };
  EXPECT_EQ(Opening().Module, Problem.Vocab.reference());
  Problem.UsePrior = true;
  Problem.Target = "x86_64-linux-gnu";
  EXPECT_NE(Wanted, Problem.Vocab.reference());
  EXPECT_EQ(Opening().Module, Wanted);
  Problem.Earlier = {Problem.Vocab.reference(), {{{"f1", ""}, Wanted}}};
  EXPECT_TRUE(Opening() == *Problem.Earlier);
}

TEST_F(Planted, StopsOutliningWhereThatTakesStack) {
  Check = [this](const Phase &P, Measurement &M) {
    if (P.Functions.empty() || has(pointOf(P, 4), "outlining"))
      return;
    M.Status = Fault::OverLimit;
    M.Built.Harms = {{"its stack grew", {}, /*IsOfStack=*/true, {"f4"}}};
  };
  Trial Best = search(64);
  EXPECT_EQ(Best.Candidate.Compile.Functions.size(), 10U);
  EXPECT_FALSE(has(pointOf(Best.Candidate.Compile, 5), "outlining"));
  EXPECT_LT(Best.Result.Ratio, 0.95);
}

TEST_F(Planted, KeepsOnlyLateEditsIfAHarmNamesNoEditedFunction) {
  Problem.Spending.TrialsPerCheck = 0;
  Point Reference = Problem.Vocab.reference(), Late = Reference;
  setAtom(*settingOf(Mechanism::Outlining, "never", Problem.Vocab), true, Late);
  Point Both = Late;
  setAtom(*settingOf(Mechanism::SizeAttribute, "optsize", Problem.Vocab), true,
          Both);
  Problem.Earlier = {Reference, {{{"f1", ""}, Both}}};
  std::unique_ptr<Strategy> Search = create("active", Problem);
  Trial Failed{candidate(*Problem.Earlier, Origin::Combination, Extent::Whole),
               {}};
  Failed.Result.Status = Fault::OverLimit;
  Failed.Result.Built.Harms = {{"'f4' needs a new routine", {"f4"}}};
  Search->learn(Failed);
  std::optional<Plan> Next = Search->untriedBest();
  ASSERT_TRUE(Next);
  EXPECT_EQ(pointOf(Next->Compile, 1), Late);
}

TEST_F(Planted, TakesBackWhatAHarmNames) {
  Check = [this](const Phase &P, Measurement &M) {
    if (pointOf(P, 4) == P.Module)
      return;
    M.Status = Fault::OverLimit;
    M.Built.Harms = {{"'f4' has gained a branch", {"f4"}}};
  };
  Trial Best = search(64);
  EXPECT_EQ(Best.Candidate.Compile.Functions.size(), 9U);
  EXPECT_LT(Best.Result.Ratio, 0.95);
}

TEST_F(Planted, SettlesForLessWhereAllOfAGainIsTooSlow) {
  Problem.Spending.TrialsPerCheck = 2;
  auto Saved = [this](const Phase &P) {
    Part Own{4, 1000};
    Compile(P, Own);
    return 1000 - int(Own.Bytes);
  };
  Check = [&](const Phase &P, Measurement &M) {
    if (Saved(P) > 50)
      M.Status = Fault::OverLimit;
  };
  Trial Best = search(200);
  EXPECT_GT(Saved(Best.Candidate.Compile), 0);
  EXPECT_LE(Saved(Best.Candidate.Compile), 50);
}

TEST_F(Planted, FindsTheFunctionThatMakesTheOutputWrong) {
  Check = [this](const Phase &P, Measurement &M) {
    if (pointOf(P, 7) != P.Module)
      M.Status = Fault::WrongOutput;
  };
  Trial Best = search(96);
  EXPECT_EQ(Best.Candidate.Compile.Functions.size(), 9U);
  EXPECT_LT(Best.Result.Ratio, 0.92);
}

TEST_F(MadeUp, DropsIdleEditsAndKeepsFramesInTheirRoom) {
  addFunctions(2, 1000);
  Problem.Starts[0].FrameRoom = 8;
  Compile = [this](const Phase &P, Part &Own) {
    bool Sinks = !has(pointOf(P, Own.Function), "skip-machine-sink");
    Own.Bytes -= Sinks ? 0 : 50;
    Own.Frame = Sinks ? 16 : 32;
  };
  Problem.Spending.ModuleShare = 0;
  // With so few levers, the trials cover them all many times over.
  for (const Slot &S : Problem.Vocab.Slots)
    Problem.Excluded.push_back(S.Pass);
  for (const Parameter &P : Problem.Vocab.Parameters)
    if (!StringRef(P.Name).starts_with("skip-machine-"))
      Problem.Excluded.push_back(P.Name);
  for (Seed = 0; Seed != 16; ++Seed) {
    Phase Best = search(96).Candidate.Compile;
    EXPECT_EQ(pointOf(Best, 0), Best.Module);
    EXPECT_TRUE(has(pointOf(Best, 1), "skip-machine-sink"));
    EXPECT_EQ(distance(Best.Module, pointOf(Best, 1)), 1U);
  }
}

TEST_F(MadeUp, JudgesInliningByTheCalleeAndAllItsCallers) {
  // f0 and f1 are each called by f2, f3 and f4. A copy of f0 takes 10 bytes,
  // and a copy of f1 takes 30.
  addFunctions(2, 60);
  addFunctions(3, 100);
  for (unsigned Callee : {0, 1})
    Problem.Functions[Callee].Callers = {2, 3, 4};
  for (unsigned Caller : {2, 3, 4})
    Problem.Functions[Caller].CallNumbers =
        Problem.Functions[Caller].Callees = {0, 1};
  auto IsInlined = [this](const Phase &P, unsigned Callee) {
    return valueOf(Mechanism::Inlining, Problem.Vocab, pointOf(P, Callee)) ==
           "always";
  };
  Compile = [&](const Phase &P, Part &Own) {
    for (unsigned Callee : Problem.Functions[Own.Function].Callees) {
      if (IsInlined(P, Callee))
        Own.Bytes += Callee ? 30 : 10;
      else
        Own.Calls.push_back(Callee);
    }
    if (Own.Function < 2 && IsInlined(P, Own.Function))
      Own.Bytes = 0;
  };
  Trial Best = search(48);
  EXPECT_TRUE(IsInlined(Best.Candidate.Compile, 0));
  EXPECT_FALSE(IsInlined(Best.Candidate.Compile, 1));
  EXPECT_EQ(Best.Result.Built.Size, 390U);
}

namespace {
/// Two hot functions that want opposite things, and a cold one.
struct Timed : MadeUp {
  Timed() : MadeUp(OptimizationLevel::O3) {
    Problem.IsSize = false;
    Problem.IsTime = Problem.Noisy = true;
    Problem.Spending.ModuleShare = Problem.Spending.TrialsPerCheck = 0;
    addFunctions(3, 1000);
    Problem.Starts[0].Time = Problem.Starts[1].Time = 0.5;
    Compile = [this](const Phase &P, Part &Own) {
      int64_t Count = unrolling(P, Own.Function);
      Own.Bytes += 10 * Count;
      Own.Time = Own.Function == 2                 ? 0
                 : Count == (Own.Function ? 2 : 8) ? 0.4
                 : Count                           ? 0.55
                                                   : 0.5;
      Own.Time += 0.01 * (Noise.fraction() - 0.5);
      Own.Error = 0.005;
    };
  }

  int64_t unrolling(const Phase &P, size_t Function) const {
    return valueOf(Mechanism::UnrollCount, Problem.Vocab, pointOf(P, Function))
        .getAsInteger()
        .value_or(0);
  }
  Phase tune() {
    std::unique_ptr<Strategy> Search = create("active", Problem);
    search(*Search, 200);
    return Search->untriedBest().value_or(Plan()).Compile;
  }

  Random Noise{3};
};
} // namespace

TEST_F(Timed, TunesEachHotFunctionByItsOwnTime) {
  Phase Best = tune();
  EXPECT_EQ(unrolling(Best, 0), 8);
  EXPECT_EQ(unrolling(Best, 1), 2);
  for (ArrayRef<Trial> Round : Rounds)
    for (const Trial &T : Round)
      EXPECT_EQ(pointOf(T.Candidate.Compile, 2), Problem.Vocab.reference());
  // All else leaves the code as it is, so only what it started with stays.
  for (size_t Function : {0, 1})
    EXPECT_EQ(distance(pointOf(Rounds[0][0].Candidate.Compile, Function),
                       pointOf(Best, Function)),
              1U);
}

TEST_F(Timed, GivesUpAnEditThatAlwaysStallsTheCompiler) {
  unsigned MostStalls = 0;
  for (Seed = 0; Seed != 5; ++Seed) {
    std::unique_ptr<Strategy> Search = create("active", Problem);
    unsigned Stalls = 0;
    for (unsigned Done = 0; Done != 400; ++Done) {
      Random Rng(Seed, Done);
      for (const Plan &P : Search->propose(1, /*Progress=*/0.5, Rng)) {
        Trial T{P, measure(P)};
        if (unrolling(P.Compile, 0) == 8) {
          T.Result = {{Fault::TimedOut}};
          ++Stalls;
        }
        Search->learn(T);
      }
    }
    MostStalls = std::max(MostStalls, Stalls);
  }
  EXPECT_EQ(MostStalls, 2U);
}

TEST_F(Timed, CombinesOnlyWhatFits) {
  Problem.MaxGrowth = 50;
  Phase Best = tune();
  EXPECT_EQ(unrolling(Best, 0), 0);
  EXPECT_EQ(unrolling(Best, 1), 2);
}

TEST_F(Timed, OneLuckyTimingIsNoGain) {
  std::map<int64_t, unsigned> Timings;
  Compile = [&](const Phase &P, Part &Own) {
    // Unrolled code is the slower, but its first time is two errors too good.
    int64_t Count = Own.Function ? 0 : unrolling(P, 0);
    Own.Code = Count;
    Own.Time = !Count ? 0.5 : Timings[Count]++ ? 0.56 : 0.455;
    Own.Error = 0.02;
  };
  EXPECT_EQ(unrolling(tune(), 0), 0);
  ASSERT_FALSE(Timings.empty());
  for (unsigned Count : make_second_range(Timings))
    EXPECT_GE(Count, 2U);
}

TEST_F(Timed, RoundsMayLeaveInliningAlone) {
  Problem.Spending.EarlyShare = 0;
  tune();
  Point Early = earlyPart(Problem.Vocab, Problem.Vocab.reference());
  for (ArrayRef<Trial> Round : Rounds)
    for (const Trial &T : Round)
      EXPECT_EQ(earlyPart(Problem.Vocab, pointOf(T.Candidate.Compile, 0)),
                Early);
}

namespace {
/// Each function is a file of its own.
struct Corpus : MadeUp {
  Corpus() {
    addFunctions(120, 200);
    for (auto [Index, F] : enumerate(Problem.Functions))
      F.Unit = Index;
  }

  /// The chances that the learnt term called \p Name has.
  static Effect find(ArrayRef<Effect> Learnt, const Vocabulary &Vocab,
                     StringRef Name) {
    for (const Effect &Own : Learnt)
      if (describe(Vocab, Own.Atoms) == Name)
        return Own;
    return {};
  }
};
} // namespace

TEST_F(Corpus, LearnsHowOftenEditsAndPairsPay) {
  Compile = [this](const Phase &P, Part &Own) {
    const Point &X = pointOf(P, Own.Function);
    if (has(X, "skip-machine-sink") && Own.Function % 3 == 0)
      Own.Bytes -= 10;
    if (has(X, "skip-peephole"))
      Own.Bytes += 6;
    // Either use of the pass does the work of both.
    if (Own.Function % 4 < 2 && none_of(X.Slots, [&](SlotIndex Index) {
          return StringRef(Problem.Vocab.Slots[Index].Id)
              .starts_with("tailcallelim.");
        }))
      Own.Bytes -= 4;
  };
  std::unique_ptr<Strategy> Search = create("rules", Problem);
  Phase Guess = search(*Search, 104, 8).Candidate.Compile;
  EXPECT_TRUE(Guess.Functions.empty());
  EXPECT_TRUE(has(Guess.Module, "skip-machine-sink"));
  EXPECT_FALSE(has(Guess.Module, "skip-peephole"));

  Effects Learnt = Search->effects();
  auto Named = [&](StringRef Name) {
    return find(Learnt.Function, Problem.Vocab, Name);
  };
  // So few functions leave the odds short of the true ones.
  EXPECT_GT(Named("setting skip-machine-sink=true").Gain.Odds, 0.2);
  EXPECT_NEAR(Named("setting skip-machine-sink=true").Gain.Size, 0.05, 0.01);
  EXPECT_GT(Named("setting skip-peephole=true").Loss.Odds, 1.5);
  EXPECT_GT(
      Named("dropping tailcallelim.1 and dropping tailcallelim.2").Gain.Odds,
      0.4);
  EXPECT_LT(Named("dropping tailcallelim.1").Gain.Odds, 0.1);
  EXPECT_TRUE(Named("dropping licm.1 and dropping licm.2").Atoms.empty());
}

TEST_F(Corpus, TheGuessShunsWhatEnlargesSomeFiles) {
  auto Entries = [this](const Phase &P) {
    return Problem.Vocab.settings(P.Module).getInteger(
        "min-jump-table-entries");
  };
  // The second is the smaller in all. Inlining is unsafe to guess at.
  Compile = [&](const Phase &P, Part &Own) {
    if (Entries(P) == 8)
      Own.Bytes -= 4;
    else if (Entries(P) == 16)
      Own.Bytes += Own.Function % 2 ? 14 : -24;
    if (has(P.Module, "inline-threshold"))
      Own.Bytes -= 4;
  };
  Phase Guess = search(*create("rules", Problem), 64, 8).Candidate.Compile;
  EXPECT_EQ(Entries(Guess), 8);
  EXPECT_FALSE(has(Guess.Module, "inline-threshold"));
}
