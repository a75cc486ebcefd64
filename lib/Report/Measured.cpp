//===- Measured.cpp - Sections on what was measured -----------------------===//

#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Poset/Report/Outcome.h"
#include "Poset/Report/Thesis.h"
#include "Sections.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// The objective's own figures for one workload, repetition by repetition.
static std::vector<double> figuresOf(ArrayRef<Costs> Repetitions,
                                     size_t Workload, const Verdict &V) {
  std::vector<double> Figures = costsOf(Repetitions, Workload);
  for (double &Figure : Figures)
    Figure = V.Maximize ? 1 / Figure : Figure;
  return Figures;
}

static void addWorkload(const Pairs &Samples, size_t Index,
                        const std::string &Name, const Verdict &V,
                        Table &Summary, std::vector<Block> &Details) {
  std::vector<double> Before = figuresOf(Samples.Baseline, Index, V),
                      After = figuresOf(Samples.Challenger, Index, V);
  Estimate Cost = Samples.ratio(VerdictConfidence, Index),
           Ratio = flipIfMaximized(Cost, V);
  Summary.Rows.push_back(
      {{Name, quantity(median(Before), V.Objective),
        quantity(median(Before) * Ratio.Value, V.Objective),
        percent(Ratio.Value - 1), percentRange(asChange(Ratio))},
       asChange(Cost)});
  if (all_equal(Before) && all_equal(After))
    return;

  auto [Axis, Scale] = V.Objective == "metric" ? std::pair("Metric", 1.0)
                       : V.Objective == "benchmark"
                           ? std::pair("Microseconds", 1e6)
                           : std::pair("Milliseconds", 1e3);
  Series Baseline{"baseline", Series::Dots, /*Plain=*/true},
      Tuned{V.Improved ? "tuned" : "candidate", Series::Dots};
  Table Raw{
      {"Pair", "Baseline", Summary.Header[2]}, {}, "Raw samples of " + Name};
  for (auto [Repetition, Old] : enumerate(Before)) {
    double New = After[Repetition];
    Baseline.Points.emplace_back(Repetition + 1, Scale * Old);
    Tuned.Points.emplace_back(Repetition + 1, Scale * New);
    Raw.Rows.push_back({{utostr(Repetition + 1), quantity(Old, V.Objective),
                         quantity(New, V.Objective)}});
  }
  auto Span = [&](ArrayRef<double> Figures) {
    return quantity(*min_element(Figures), V.Objective) + " to " +
           quantity(*max_element(Figures), V.Objective);
  };
  Details.emplace_back(
      Chart{formatv("{0}: {1} pairs of runs. The baseline ranged from {2}, and "
                    "the {3} build from {4}.",
                    Name, Before.size(), Span(Before), Tuned.Name, Span(After)),
            "Pair, in the order run",
            Axis,
            {Baseline, Tuned}});
  Details.emplace_back(std::move(Raw));
}

static Row compare(std::string Name, const BeforeAndAfter &Figures,
                   StringRef Unit, std::string Interval) {
  return {{std::move(Name), quantity(Figures.Baseline, Unit),
           quantity(Figures.Tuned, Unit),
           percent(Figures.Tuned / Figures.Baseline - 1), std::move(Interval)}};
}

Section poset::beforeAndAfter(const Record &R) {
  const Verdict &V = *R.Trained.Outcome;
  const Evidence &Seen = *R.Seen;
  Table Summary{{"", baselineName(R.Trained),
                 V.Improved ? "Tuned" : "Best candidate", "Change",
                 formatv("{0:P0} interval", VerdictConfidence)}};
  std::vector<Block> Details;
  for (const Comparison *C : {&Seen.Runs, &Seen.Validation})
    for (auto [Index, Run] : enumerate(C->Workloads))
      if (C->Samples.Baseline.size() > 1)
        addWorkload(C->Samples, Index,
                    C == &Seen.Runs ? Run : Run + " (validation)", V, Summary,
                    Details);
  if (V.Improved && V.Objective == "ir-size")
    Summary.Rows.push_back(
        compare("IR size", {V.Baseline, V.Tuned}, "ir-size", "exact"));
  if (Seen.Bytes)
    Summary.Rows.push_back(compare("Size", *Seen.Bytes, "size", "exact"));
  if (Seen.CompileSeconds)
    Summary.Rows.push_back(
        compare("Compile time", *Seen.CompileSeconds, "time", "one build"));

  Section S{"Before and after"};
  if (Summary.Rows.empty())
    return S;
  S.say(
      "Both were built by your compiler and linker, and measured afresh after "
      "the search.");
  S.Blocks.emplace_back(std::move(Summary));
  // Charts sit side by side, so they come before all the tables.
  for (bool Charts : {true, false})
    copy_if(Details, std::back_inserter(S.Blocks), [&](const Block &B) {
      return std::holds_alternative<Chart>(B) == Charts;
    });
  return S;
}

Section poset::warnings(const Record &R) {
  Section S{"Warnings"};
  for (const std::string &Warning : diagnoseNoise(*R.Seen, *R.Trained.Outcome))
    S.say(Warning);
  for (StringRef Warning : R.Seen->Warnings)
    S.say(("Training warned: " + Warning.split('\n').first).str());
  return S;
}

Section poset::measuredEffects(const Record &R) {
  const Evidence &Seen = *R.Seen;
  Section S{"Measured effects of the edits"};
  if (!R.Trained.Outcome->Improved || !R.Trained.Verified)
    return S;
  Table T{{"Edit", "Change in " + costName(R.Trained),
           formatv("{0:P0} interval", EffectConfidence)}};
  std::multimap<double, const MeasuredEffect *> ByRatio;
  std::vector<StringRef> Idle;
  for (const MeasuredEffect &E : Seen.Effects)
    if (E.ChangesCode)
      ByRatio.emplace(E.Ratio.Value, &E);
    else
      Idle.push_back(E.Edit);
  for (const MeasuredEffect *E : make_second_range(ByRatio)) {
    Estimate Change = asChange(E->Ratio);
    if (E->Without == Fault::None)
      T.Rows.push_back(
          {{E->Edit, percent(Change.Value), percentRange(Change)}, Change});
    else
      T.Rows.push_back(
          {{E->Edit, (nameOf(E->Without) + " without it").str(), ""}});
  }

  if (all_of(Seen.Effects, [](const MeasuredEffect &E) {
        return E.Ratio.Low == E.Ratio.High;
      })) {
    T.Header.pop_back();
    for (Row &Exact : T.Rows)
      Exact.Cells.pop_back();
  }

  if (!T.Rows.empty()) {
    S.say("The winner was built again without each edit in turn, and compared "
          "with itself. Edits interact, so the effects need not add up.");
    S.Blocks.emplace_back(std::move(T));
  }
  if (!Idle.empty())
    S.say("The machine code is the same without any one of these: " +
          join(Idle, "; ") + ".");
  const Plan &P = *R.Trained.Verified;
  bool HasEdits =
      P.Compile != Phase{R.Trained.Vocab.reference(), {}} || !P.Choices.empty();
  if (Seen.UnmeasuredEdits || (Seen.Effects.empty() && HasEdits))
    S.say("There was no time to measure " +
          (Seen.Effects.empty() ? "any edit"
                                : counted(Seen.UnmeasuredEdits, "more edit")) +
          ". Train again with a longer --explain; the search resumes from its "
          "store.");
  return S;
}

Section poset::changedFunctions(const Record &R) {
  const auto &Changes = R.Seen ? R.Seen->Functions : R.Trained.MainFunctions;
  bool CountsIR =
      R.Trained.Outcome && R.Trained.Outcome->Objective == "ir-size";
  Table T{{CountsIR ? "Instructions in" : "Bytes in", "Baseline", "Tuned",
           "Change"}};
  auto Size = [](double Figure) -> std::string {
    return Figure > 0 ? formatv("{0:f0}", Figure).str() : "none";
  };
  constexpr size_t MaxUnfolded = 12;
  Table Rest{T.Header, {}, "All the others that changed"};
  for (const FunctionChange &F : Changes) {
    double Growth = F.Size.Tuned - F.Size.Baseline;
    (T.Rows.size() < MaxUnfolded ? T : Rest)
        .Rows.push_back(
            {{functionName(F.Symbol), Size(F.Size.Baseline), Size(F.Size.Tuned),
              formatv("{0}", format("%+.0f", Growth))},
             Estimate{Growth, Growth, Growth}});
  }
  Section S{"Functions that changed most"};
  if (T.Rows.empty())
    return S;
  S.Blocks.emplace_back(std::move(T));
  if (!Rest.Rows.empty())
    S.Blocks.emplace_back(std::move(Rest));
  if (!R.Trained.Switches.empty())
    S.say("Here the baseline has the model's switches too.");
  if (any_of(Changes, [](const FunctionChange &F) {
        return F.Size.Baseline * F.Size.Tuned == 0;
      }))
    S.say("A function with none was inlined into its callers, or merged "
          "with another.");
  return S;
}

static Chart bestSoFar(const Evidence &Seen) {
  Series Best{"", Series::Line, false, {{0, 1}}};
  for (auto [Seconds, Ratio] : Seen.Curve) {
    Best.Points.emplace_back(Seconds, Best.Points.back().second);
    Best.Points.emplace_back(Seconds, Ratio);
  }
  Best.Points.emplace_back(Seen.SearchSeconds, Best.Points.back().second);
  return {formatv("Best so far: {0:f3} of the baseline after {1:f0} of {2:f0} "
                  "seconds{3}. This is the search's own figure; only the "
                  "verdict's counts.",
                  Seen.Curve.back().second, Seen.Curve.back().first,
                  Seen.SearchSeconds,
                  Seen.ResumedTrials ? ", with the resumed trials at the start"
                                     : ""),
          "Seconds of training",
          "Best so far, over the baseline",
          {Best}};
}

static Chart heldOut(ArrayRef<Prediction> Points, double RSquared,
                     StringRef Cost) {
  Series Trials{"", Series::Dots}, Ideal{"ideal", Series::Line, /*Plain=*/true};
  for (auto [Predicted, Measured] : Points)
    Trials.Points.emplace_back(100 * std::expm1(Predicted),
                               100 * std::expm1(Measured));
  auto Measured = make_second_range(Trials.Points);
  for (double End : {*min_element(Measured), *max_element(Measured)})
    Ideal.Points.emplace_back(End, End);
  return {formatv("Predicted against measured, for {0} trials, each held out "
                  "of the fit that predicts it: R\u00b2 = {1:f2}.{2} The worst "
                  "tenth are capped, as in the fit.",
                  Points.size(), RSquared,
                  RSquared < 0.3
                      ? " That is poor, so take predicted effects as hints."
                      : ""),
          "Predicted change (%)",
          formatv("Measured change in {0} (%)", Cost),
          {Ideal, Trials}};
}

Section poset::searchProgress(const Record &R) {
  const Evidence &Seen = *R.Seen;
  Section S{"The search"};
  S.say(trialsLine(Seen) + ".");
  if (Seen.Thesis)
    S.Blocks.emplace_back(Listing{thesisLines(*Seen.Thesis, R.Trained)});
  if (!Seen.Curve.empty())
    S.Blocks.emplace_back(bestSoFar(Seen));
  if (std::optional<double> Fit = rSquared(Seen.HeldOut))
    S.Blocks.emplace_back(heldOut(Seen.HeldOut, *Fit, costName(R.Trained)));
  return S;
}

Section poset::failures(const Record &R) {
  Section S{"Failures"};
  if (!R.Seen->Reproducers.empty())
    S.say("Some candidates went wrong, and so could not win. Each cause is a "
          "bug in LLVM, undefined behaviour in the program, or a limit that "
          "was reached.");
  for (const Reproducer &Kept : R.Seen->Reproducers) {
    auto [First, Rest] = StringRef(Kept.Detail).split('\n');
    std::string Passes = Kept.Passes.empty() ? "none but the mandatory ones"
                                             : join(Kept.Passes, ", ");
    if (!Kept.Reduced)
      Passes =
          formatv("{0}; time ran out before they were reduced to the fewest",
                  Kept.Passes.size());
    S.Blocks.emplace_back(
        Table{{},
              {{{"Failure", Kept.Kind}},
               {{"Message", (First + " " + Rest.split('\n').first).str()}},
               {{"Passes", Passes}},
               {{"Shown by", "sh " + shellQuote(Kept.Script)}}}});
  }
  return S;
}
