//===- Suite.cpp - The summary of several models --------------------------===//

#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Sections.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// The verdicts come from separate runs, so their errors add in squares.
static Estimate geometricMean(ArrayRef<const Record *> Group) {
  double Sum = 0, Squares = 0, Count = static_cast<double>(Group.size());
  for (const Record *R : Group) {
    const Verdict &V = *R->Trained.Outcome;
    Sum += std::log(V.Ratio);
    Squares += std::pow(std::log(V.High / V.Low) / 2, 2);
  }
  double Error = std::sqrt(Squares);
  return {std::exp(Sum / Count), std::exp((Sum - Error) / Count),
          std::exp((Sum + Error) / Count)};
}

static Table tabulate(ArrayRef<const Record *> Group) {
  const Verdict &Kind = *Group.front()->Trained.Outcome;
  Table T{{"Model", "Baseline", "Tuned", "Change",
           formatv("{0:P0} interval", VerdictConfidence)}};
  auto Add = [&](std::string Name, std::string Before, std::string After,
                 const Estimate &Ratio) {
    T.Rows.push_back({{std::move(Name), std::move(Before), std::move(After),
                       percent(Ratio.Value - 1), percentRange(asChange(Ratio))},
                      asChange(flipIfMaximized(Ratio, Kind))});
  };
  for (const Record *R : Group) {
    const Verdict &V = *R->Trained.Outcome;
    Add(R->Path + (V.Checked ? "" : " (not run)"),
        quantity(V.Baseline, V.Objective),
        V.Improved ? quantity(V.Tuned, V.Objective) : "no gain",
        {V.Ratio, V.Low, V.High});
  }
  Add("Geometric mean", "", "", geometricMean(Group));
  return T;
}

Document poset::summarizeSuite(ArrayRef<Record> Records) {
  std::map<std::string, std::vector<const Record *>> Groups;
  Section Unverified{"Not verified, so in no mean"};
  for (const Record &R : Records)
    if (const std::optional<Verdict> &V = R.Trained.Outcome)
      Groups[formatv("{0}{1} against {2}", V->Objective,
                     V->Maximize ? ", maximised," : "",
                     baselineName(R.Trained))]
          .push_back(&R);
    else
      Unverified.say(R.Path);

  Document Page{"A suite of " + counted(Records.size(), "model"),
                "",
                /*IsGoodNews=*/!Groups.empty(),
                {"Geometric mean of the verdicts. A model without a gain keeps "
                 "the baseline, and counts as no change."}};
  std::vector<std::string> Means;
  for (const auto &[Title, Group] : Groups) {
    const Model &First = Group.front()->Trained;
    Estimate Mean = geometricMean(Group);
    Means.push_back(comparison(Mean.Value, First));
    Page.IsGoodNews &= Mean.Value != 1;
    Page.Sections.push_back({"The " + Title, {tabulate(Group)}});
    Page.Sections.push_back(thesisFigures(Group));
  }
  Page.Headline = Means.empty() ? "Not verified" : join(Means, "; ");
  Page.Sections.push_back(std::move(Unverified));
  return Page;
}
