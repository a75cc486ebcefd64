//===- Thesis.cpp - The results of the thesis's experiments ---------------===//

#include "Poset/Report/Thesis.h"
#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Sections.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static std::string scoreText(std::optional<double> RSquared) {
  return RSquared ? formatv("{0:f3}", *RSquared).str() : "unknown";
}

static std::string ratioText(const Contender &C) {
  if (C.Status != Fault::None)
    return nameOf(C.Status).str();
  std::string Text = formatv("{0:f3}", C.Ratio.Value);
  if (C.Ratio.Low != C.Ratio.High)
    Text += formatv(" ({0:f3} to {1:f3})", C.Ratio.Low, C.Ratio.High);
  return Text;
}

std::vector<std::string> poset::fitLines(size_t Samples, size_t Terms,
                                         std::optional<double> RSquared,
                                         ArrayRef<std::string> Minimizer) {
  return {formatv("fit: {0} from {1}, test R2 {2}", counted(Terms, "term"),
                  counted(Samples, "sample"), scoreText(RSquared)),
          "minimiser: " +
              (Minimizer.empty() ? "(empty)" : join(Minimizer, " "))};
}

std::vector<std::string> poset::thesisLines(const ThesisFigures &Figures,
                                            const Model &M) {
  std::vector<std::string> Lines = fitLines(
      Figures.Samples, Figures.Terms, Figures.RSquared, Figures.Minimizer);
  Lines.push_back(formatv("over {0}:", baselineName(M)));
  Lines.push_back("  the minimiser    " + ratioText(Figures.AtMinimizer));
  Lines.push_back("  reference order  " + ratioText(Figures.AtReference));
  Lines.push_back("  the best sample  " + ratioText(Figures.AtBestSample));
  return Lines;
}

Section poset::thesisFigures(ArrayRef<const Record *> Group) {
  Table T{{"Model", "Test R2", "Terms", "Minimiser", "Reference order",
           "Best sample"}};
  for (const Record *R : Group)
    if (R->Seen && R->Seen->Thesis) {
      const ThesisFigures &Own = *R->Seen->Thesis;
      T.Rows.push_back({{R->Path, scoreText(Own.RSquared), utostr(Own.Terms),
                         ratioText(Own.AtMinimizer), ratioText(Own.AtReference),
                         ratioText(Own.AtBestSample)}});
    }
  Section S{"Their fits, and ratios to the baseline"};
  if (!T.Rows.empty())
    S.Blocks.emplace_back(std::move(T));
  return S;
}

Document poset::describeSwaps(ArrayRef<PairSwap> Swaps) {
  HeatMap Map{"The change in cost, in per cent, from running the pass of the "
              "row before that of the column, against their usual order. A "
              "star marks a change whose 95% interval excludes zero.",
              {Swaps.front().First},
              {{}}};
  for (const PairSwap &Swap : Swaps) {
    if (Swap.Second != Map.Labels.back()) {
      Map.Labels.push_back(Swap.Second);
      Map.Cells.emplace_back();
    }
    Map.Cells.back().push_back({Swap.Status == Fault::None
                                    ? std::optional(Swap.Ratio.Value - 1)
                                    : std::nullopt,
                                Swap.Ratio.Low > 1 || Swap.Ratio.High < 1});
  }
  return {"",
          formatv("The order changes the machine code of {0} of {1}",
                  count_if(Swaps, std::mem_fn(&PairSwap::ChangesCode)),
                  counted(Swaps.size(), "pair")),
          false,
          {},
          {{"Swapped pairs", {std::move(Map)}}}};
}

json::Value poset::exportSwaps(ArrayRef<PairSwap> Swaps) {
  json::Array Pairs;
  for (const PairSwap &Swap : Swaps) {
    json::Value JSON = Contender{Swap.Ratio, Swap.Status};
    json::Object &Fields = *JSON.getAsObject();
    Fields["first"] = Swap.First;
    Fields["second"] = Swap.Second;
    Fields["changes_code"] = Swap.ChangesCode;
    Pairs.push_back(std::move(JSON));
  }
  return json::Object{{"pairs", std::move(Pairs)}};
}
