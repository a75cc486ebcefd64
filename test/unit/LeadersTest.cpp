//===- LeadersTest.cpp - Tests of the choice of finalists -----------------===//

#include "Poset/Train/Leaders.h"
#include "Poset/Pipeline/Catalogue.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;
using testing::ElementsAre;

namespace {
struct Finalists : testing::Test {
  Finalists() {
    Problem.Vocab = stockVocabulary(OptimizationLevel::O3);
    Problem.IsTime = Problem.Noisy = true;
    Problem.Functions = {{{"hot", ""}}};
    Problem.Starts.emplace_back().Time = 1;
    Untried.Compile.Module = Problem.Vocab.reference();
  }

  void add(StringRef Code, double Ratio, Origin From,
           Fault Status = Fault::None) {
    Trial &T = Trials.emplace_back(Trial{Untried});
    T.Candidate.From = From;
    T.Result.Status = Status;
    T.Result.Ratio = Ratio;
    T.Result.Built.CodeHash = Code.str();
    T.Result.Built.IsEstimate = From == Origin::Functions;
  }
  /// Their codes. The untried plan has none.
  std::vector<std::string> choose(unsigned Count, std::optional<Plan> Last) {
    Leaders Best(Problem, Count);
    for (const Trial &T : Trials)
      Best.add(T);
    std::vector<std::string> Codes;
    for (const Trial &T : Best.finalists(std::move(Last)))
      Codes.push_back(T.Result.Built.CodeHash);
    return Codes;
  }

  SearchProblem Problem;
  Plan Untried;
  std::vector<Trial> Trials;
};
} // namespace

TEST_F(Finalists, LuckyEstimatesDoNotCrowdOutTheCheckedCombination) {
  add("opening", 0.82, Origin::Opening);
  add("lucky", 0.77, Origin::Functions);
  add("luckier", 0.76, Origin::Functions);
  add("checked", 0.80, Origin::Combination);
  add("harmful", 0.70, Origin::Combination, Fault::OverLimit);
  EXPECT_THAT(choose(2, std::nullopt), ElementsAre("checked", "luckier"));
  EXPECT_THAT(choose(2, Untried), ElementsAre("", "checked"));
  EXPECT_THAT(choose(1, Untried), ElementsAre("", "checked"));
  EXPECT_THAT(choose(5, Untried),
              ElementsAre("", "checked", "luckier", "lucky", "opening"));
}

TEST_F(Finalists, ExactFiguresDecideByThemselves) {
  Problem.Noisy = false;
  add("best", 0.8, Origin::Module);
  add("checked", 0.9, Origin::Combination);
  EXPECT_THAT(choose(1, std::nullopt), ElementsAre("best"));
}

TEST_F(Finalists, AnOpeningIsNoCombinationIfFunctionsShareOnePoint) {
  Problem.ModuleOnly = true;
  add("opening", 0.9, Origin::Opening);
  add("best", 0.8, Origin::Module);
  EXPECT_THAT(choose(1, std::nullopt), ElementsAre("best"));
}

TEST_F(Finalists, AreNoneIfNothingGained) {
  add("slower", 1.1, Origin::Combination);
  EXPECT_THAT(choose(2, Untried), ElementsAre());
}

TEST_F(Finalists, EstimatesThatGrewTooMuchTakeNoPlace) {
  Problem.Starts.front().Bytes = 1000;
  Problem.MaxGrowth = 100;
  add("large", 0.5, Origin::Functions);
  Trials.back().Result.Built.OwnBytes = 1101;
  add("fits", 0.9, Origin::Functions);
  Trials.back().Result.Built.OwnBytes = 1100;
  EXPECT_THAT(choose(2, std::nullopt), ElementsAre("fits"));
}
