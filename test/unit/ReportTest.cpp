//===- ReportTest.cpp - Tests of what a report says -----------------------===//

#include "Poset/Report/Outcome.h"
#include "Poset/Report/Printable.h"
#include "Poset/Report/ProgressLine.h"
#include "Poset/Report/Record.h"
#include "Poset/Support/JSON.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Printable, EscapesOnlyWhatWouldAct) {
  EXPECT_EQ(printable("caf\u00e9 \u65e5\n\t"), "caf\u00e9 \u65e5\n\t");
  EXPECT_EQ(printableLine("a\nb"), R"(a\x0ab)");
  EXPECT_EQ(printable("\x1b\r\xc2\x9b\xff\xe2\x80"),
            R"(\x1b\x0d\xc2\x9b\xff\xe2\x80)");
}

/// The tuned build takes nine tenths of what \p Baseline gives for each
/// repetition.
static Evidence timings(unsigned Repetitions,
                        function_ref<double(unsigned)> Baseline) {
  Evidence Seen;
  Seen.Runs.Workloads = {"w"};
  for (unsigned Repetition = 0; Repetition != Repetitions; ++Repetition) {
    Seen.Runs.Samples.Baseline.push_back({Baseline(Repetition)});
    Seen.Runs.Samples.Challenger.push_back({0.9 * Baseline(Repetition)});
  }
  return Seen;
}

TEST(Noise, NamesEachKindOfTrouble) {
  auto Quiet = [](unsigned Repetition) { return 1 + Repetition % 3 * 0.001; };
  auto Diagnose = [](const Evidence &Seen) { return diagnoseNoise(Seen, {}); };
  EXPECT_THAT(Diagnose(timings(40, Quiet)), IsEmpty());
  EXPECT_THAT(Diagnose(timings(10, Quiet)),
              ElementsAre(HasSubstr("only 10 pairs")));
  EXPECT_THAT(
      Diagnose(timings(
          40, [](unsigned Repetition) { return Repetition < 20 ? 1 : 1.1; })),
      ElementsAre(HasSubstr("drifted by +10.00%")));
  EXPECT_THAT(
      Diagnose(timings(
          40, [](unsigned Repetition) { return 1 + Repetition % 4 * 0.05; })),
      ElementsAre(HasSubstr("--pin")));
  EXPECT_THAT(
      Diagnose(timings(
          40, [](unsigned Repetition) { return Repetition % 8 ? 1 : 2; })),
      ElementsAre(HasSubstr("5 of the baseline's 40 runs")));
  Evidence Misled = timings(40, Quiet);
  Misled.Curve = {{1, 0.8}};
  EXPECT_THAT(Diagnose(Misled), ElementsAre(HasSubstr("saw 0.800")));
}

TEST(Evidence, RefusesSamplesThatAreNotPairs) {
  Evidence Seen = timings(3, [](unsigned) { return 1; });
  EXPECT_EQ(toJSON(cantFail(decodeAs<Evidence>(toJSON(Seen), "e"))),
            toJSON(Seen));
  Seen.Runs.Samples.Baseline.pop_back();
  EXPECT_THAT(toString(decodeAs<Evidence>(toJSON(Seen), "e").takeError()),
              HasSubstr("expected pairs"));
}

TEST(Report, GivesTheTimeAndTheEditsOfHotFunctions) {
  Record R;
  Model &M = R.Trained;
  M.Vocab.Parameters = {{"unroll-count", {4}}};
  M.Verified = Plan{{M.Vocab.reference(), {{{"decode", ""}, {{}, {1}}}}}};
  M.Outcome = {true, "time", 1, 0.9, 0.9, 0.89, 0.91};
  R.Seen = timings(40, [](unsigned) { return 1; });
  R.Seen->HotFunctions.push_back({"decode", {0.020, 0.015}});
  auto Text = [&] {
    std::string Page;
    raw_string_ostream OS(Page);
    renderText(explainModel(R), OS);
    return Page;
  };
  EXPECT_THAT(Text(),
              testing::ContainsRegex("decode +20.00 ms +15.00 ms +-25.00%"));
  EXPECT_THAT(Text(), testing::ContainsRegex("decode +set unroll-count=4"));
  EXPECT_THAT(Text(), HasSubstr("one input only"));
  R.Seen->Validation = R.Seen->Runs;
  EXPECT_THAT(Text(), testing::Not(HasSubstr("one input only")));
}

TEST(Report, NotesGiveShortSourceNames) {
  std::string Text;
  raw_string_ostream OS(Text);
  ProgressLine(OS, /*Live=*/false)
      .note("it's '_ZN1n1aEi' that calls '_ZN1n1bE" + std::string(20, 'i') +
            "' and '_Zero'");
  EXPECT_EQ(Text, "note: it's 'n::a(int)' that calls 'b(...)' and '_Zero'\n");
}

TEST(Report, NoOtherProcessCanSplitALine) {
  struct WriteLog : raw_ostream {
    WriteLog() : raw_ostream(/*unbuffered=*/true) {}
    void write_impl(const char *Text, size_t Size) override {
      Writes.emplace_back(Text, Size);
    }
    uint64_t current_pos() const override { return 0; }
    std::vector<std::string> Writes;
  } Log;
  ProgressLine Line(Log, /*Live=*/false);
  Progress Now;
  Now.Activity = "searching";
  Line.warning("lost a worker");
  Line.note("resuming");
  Line.progress(Now);
  EXPECT_THAT(Log.Writes, ElementsAre("warning: lost a worker\n",
                                      "note: resuming\n", "searching\n"));
}

TEST(Report, NamesFunctionsOfAnyLength) {
  Record R;
  R.Trained.Verified.emplace();
  for (const std::string &Symbol :
       {std::string("_Z1ai"), "_Z1b" + std::string(999, 'i'),
        "_Z1c" + std::string(1 << 20, 'P') + "i"})
    R.Trained.Verified->Compile.Functions[{Symbol, ""}];
  std::string Text;
  raw_string_ostream OS(Text);
  renderText(explainModel(R), OS);
  EXPECT_THAT(Text, HasSubstr("in a(int), b(...),"));
  EXPECT_LT(Text.size(), 1000U);
}

TEST(Report, ShowsTheDiffAndThePairs) {
  Record R;
  Model &M = R.Trained;
  for (char Name = 'a'; Name <= 'h'; ++Name)
    M.Vocab.Slots.push_back({{Name}, {Name}});
  M.Verified = {{{{0, 1, 2, 3, 7, 5, 6}}, {}}};
  Atom NoE{Atom::Dropped, 4}, HFirst{Atom::Inverted, 7, 5};
  M.Predictor.Terms = {{{NoE}, std::log(0.9)}, {{NoE, HFirst}, std::log(0.5)}};
  std::string Text;
  raw_string_ostream OS(Text);
  renderText(explainModel(R), OS);
  EXPECT_THAT(Text, HasSubstr(R"(
      ...
      d
    - e
    + h
      f
      g
    - h
)"));
  EXPECT_THAT(Text, HasSubstr("dropping e and h before f         -50.00%"));
  EXPECT_THAT(Text, HasSubstr("1. dropping e  -10.0\n"));
  EXPECT_THAT(Text, HasSubstr("2. h before f  -55.0*  +0.0\n"));
}

TEST(Outcome, SaysWhenAFasterProgramIsMuchLarger) {
  Model M;
  M.Outcome.emplace().Improved = true;
  auto LinesFor = [&](BeforeAndAfter Bytes) {
    Evidence Seen;
    Seen.Bytes = Bytes;
    return comparisonLines(M, Seen);
  };
  EXPECT_THAT(LinesFor({20000, 30000}),
              ElementsAre("the program is 50% larger, at 30000 bytes; "
                          "--max-size sets a limit"));
  EXPECT_THAT(LinesFor({20000, 22000}), IsEmpty());
  EXPECT_THAT(LinesFor({2000, 3000}), IsEmpty());
}
