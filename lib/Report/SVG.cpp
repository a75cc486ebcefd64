//===- SVG.cpp - Charts as inline SVG -------------------------------------===//

#include "SVG.h"
#include "Poset/Report/Printable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace poset;

std::string poset::escapeMarkup(StringRef Text) {
  std::string Result;
  raw_string_ostream OS(Result);
  printHTMLEscaped(printableLine(Text), OS);
  return Result;
}

static void beginPicture(double Width, double Height, StringRef Description,
                         raw_ostream &OS) {
  OS << formatv(
      R"(<svg viewBox="0 0 {0:f0} {1:f0}" role="img" aria-label="{2}">)", Width,
      Height, escapeMarkup(Description));
}

static void drawText(double X, double Y, StringRef Anchor, StringRef Text,
                     raw_ostream &OS, StringRef Attributes = "") {
  OS << formatv(
      R"(<text x="{0:f1}" y="{1:f1}" text-anchor="{2}"{3}>{4}</text>)", X, Y,
      Anchor, Attributes, escapeMarkup(Text));
}

static void drawRule(double X1, double Y1, double X2, double Y2,
                     raw_ostream &OS) {
  OS << formatv(R"(<path class="grid" d="M{0:f1} {1:f1}L{2:f1} {3:f1}"/>)", X1,
                Y1, X2, Y2);
}

static StringRef toneOf(double Change) {
  return Change < 0 ? "good" : Change > 0 ? "bad" : "plain";
}

namespace {
/// Maps values to positions, over a range that ends at round numbers.
class Axis {
public:
  Axis(ArrayRef<double> Values, double From, double To) : From(From), To(To) {
    double Least = *min_element(Values), Most = *max_element(Values);
    constexpr double MostSteps = 5;
    double Rough =
        std::max({Most - Least, std::abs(Most) / 100, 1e-9}) / MostSteps;
    Step = std::pow(10, std::floor(std::log10(Rough)));
    Step *= Rough > 5 * Step ? 10 : Rough > 2 * Step ? 5 : Rough > Step ? 2 : 1;
    First = std::floor(Least / Step);
    Count =
        std::fmin(std::fmax(std::ceil(Most / Step) - First, 1), MostSteps + 2);
  }

  double operator()(double Value) const {
    return From + (To - From) * (Value / Step - First) / Count;
  }

  std::vector<double> ticks() const {
    std::vector<double> Ticks;
    for (int I = 0; I <= Count; ++I)
      Ticks.push_back((First + I) * Step);
    return Ticks;
  }

private:
  double From, To, Step, First, Count;
};
} // namespace

void poset::drawChart(const Chart &C, raw_ostream &OS) {
  constexpr double Width = 420, Height = 250, Left = 50, Right = Width - 16,
                   Top = 30, Bottom = Height - 42;
  std::vector<double> Xs, Ys;
  for (const Series &S : C.Data) {
    append_range(Xs, make_first_range(S.Points));
    append_range(Ys, make_second_range(S.Points));
  }
  Axis X(Xs, Left, Right), Y(Ys, Bottom, Top);
  auto Label = [](double Tick) {
    return formatv("{0}", format("%.6g", Tick)).str();
  };

  beginPicture(Width, Height, C.Caption, OS);
  for (double Tick : Y.ticks()) {
    drawRule(Left, Y(Tick), Right, Y(Tick), OS);
    drawText(Left - 6, Y(Tick) + 4, "end", Label(Tick), OS);
  }
  for (double Tick : X.ticks()) {
    drawRule(X(Tick), Bottom, X(Tick), Bottom + 5, OS);
    drawText(X(Tick), Bottom + 19, "middle", Label(Tick), OS);
  }
  drawText(0, 14, "start", C.YLabel, OS);
  drawText((Left + Right) / 2, Height - 4, "middle", C.XLabel, OS);

  constexpr double KeyWidth = 84;
  double KeyEnd = Right;
  for (const Series &S : C.Data) {
    OS << (S.Plain ? R"(<g class="plain">)" : R"(<g class="accent">)");
    if (!S.Name.empty())
      drawText(std::exchange(KeyEnd, KeyEnd - KeyWidth), 14, "end",
               "\u25cf " + S.Name, OS);
    if (S.Drawn == Series::Line)
      OS << R"(<polyline points=")";
    for (auto [Across, Up] : S.Points)
      OS << formatv(S.Drawn == Series::Line
                        ? "{0:f1},{1:f1} "
                        : R"(<circle cx="{0:f1}" cy="{1:f1}" r="2.6"/>)",
                    X(Across), Y(Up));
    OS << (S.Drawn == Series::Line ? R"("/></g>)" : "</g>");
  }
  OS << "</svg>";
}

void poset::drawHeatMap(const HeatMap &Map, raw_ostream &OS) {
  constexpr double Side = 44, Margin = 22, MaxOpacity = 0.6;
  double Strongest = 1e-9;
  for (const auto &Cells : Map.Cells)
    for (const HeatMap::Cell &C : Cells)
      Strongest = std::max(Strongest, std::abs(C.Change.value_or(0)));
  auto Place = [](size_t Index) { return Side * static_cast<double>(Index); };
  double Size = Place(Map.Labels.size());

  // A small map keeps the scale of a full one.
  beginPicture(Margin + std::max(Size, Place(8)), Size + Margin, Map.Caption,
               OS);
  for (auto [Down, Cells] : enumerate(Map.Cells)) {
    std::string Number = utostr(Down + 1);
    drawText(Margin - 6, Place(Down) + Side / 2 + 4, "end", Number, OS);
    drawText(Margin + Place(Down) + Side / 2, Size + 16, "middle", Number, OS);
    for (auto [Across, C] : enumerate(Cells)) {
      double X = Margin + Place(Across), Y = Place(Down),
             Change = C.Change.value_or(0);
      OS << formatv(
          R"(<rect class="{0}{1}" x="{2:f0}" y="{3:f0}" width="{4:f0}" )"
          R"(height="{4:f0}" fill-opacity="{5:f2}"/>)",
          toneOf(Change), C.Marked ? " joint" : "", X + 1, Y + 1, Side - 2,
          MaxOpacity * (0.08 + 0.92 * std::abs(Change) / Strongest));
      drawText(X + Side / 2, Y + Side / 2 + 4, "middle", C.text(), OS,
               R"( class="cell")");
    }
  }
  OS << "</svg>";
}

void poset::drawBar(const Estimate &Change, double Scale, raw_ostream &OS) {
  constexpr double Half = 64, Height = 16;
  auto X = [&](double Value) { return Half + (Half - 2) * Value / Scale; };
  beginPicture(2 * Half, Height, "The change and its interval", OS);
  drawRule(Half, 0, Half, Height, OS);
  bool IsClear = Change.Low > 0 || Change.High < 0;
  OS << formatv(
      R"(<g class="{0}"><rect x="{1:f1}" y="2" width="{2:f1}" height="12" )"
      R"(fill-opacity=".45"/><polyline points="{3:f1},8 {4:f1},8"/></g></svg>)",
      toneOf(IsClear ? Change.Value : 0), std::min(Half, X(Change.Value)),
      std::abs(X(Change.Value) - Half), X(Change.Low), X(Change.High));
}
