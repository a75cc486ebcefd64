//===- HTML.cpp - A document for a browser --------------------------------===//

#include "SVG.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace poset;

static constexpr StringLiteral Style =
#include "report.css.inc"
    ;

static constexpr StringLiteral Head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

static void element(StringRef Tag, StringRef Text, raw_ostream &OS,
                    StringRef Class = "") {
  OS << '<' << Tag;
  if (!Class.empty())
    OS << " class=\"" << Class << '"';
  OS << '>' << escapeMarkup(Text) << "</" << Tag << '>';
}

static void print(const Paragraph &P, raw_ostream &OS) {
  element("p", P.Text, OS);
}

static void print(const Table &T, raw_ostream &OS) {
  double Scale = 0;
  for (const Row &R : T.Rows)
    if (R.Bar)
      Scale =
          std::max({Scale, -R.Bar->Low, R.Bar->High, std::abs(R.Bar->Value)});

  if (!T.Folded.empty())
    element("summary", T.Folded, OS << "<details>");
  if (T.Header.empty()) {
    OS << R"(<table class="words">)";
  } else {
    OS << (T.Folded.empty() ? R"(<table class="figures"><tr>)" : "<table><tr>");
    for (const std::string &Cell : T.Header)
      element("th", Cell, OS);
    OS << (Scale > 0 ? R"(<th class="bar"></th></tr>)" : "</tr>");
  }
  for (const Row &R : T.Rows) {
    OS << "\n<tr>";
    for (const std::string &Cell : R.Cells)
      element("td", Cell, OS);
    if (Scale > 0) {
      OS << R"(<td class="bar">)";
      if (R.Bar)
        drawBar(*R.Bar, Scale, OS);
      OS << "</td>";
    }
    OS << "</tr>";
  }
  OS << (T.Folded.empty() ? "</table>" : "</table></details>");
}

static void print(const Listing &L, raw_ostream &OS) {
  constexpr size_t LongListing = 16;
  OS << (L.Lines.size() > LongListing ? R"(<pre class="long">)" : "<pre>");
  for (StringRef Line : L.Lines) {
    bool Added = L.IsDiff && Line.starts_with("+"),
         Removed = L.IsDiff && Line.starts_with("-");
    element("span", Line, OS, Added ? "good" : Removed ? "bad" : "");
    OS << '\n';
  }
  OS << "</pre>";
}

static void print(const Chart &C, raw_ostream &OS) {
  drawChart(C, OS << "<figure>");
  element("figcaption", C.Caption, OS);
  OS << "</figure>";
}

static void print(const HeatMap &Map, raw_ostream &OS) {
  drawHeatMap(Map, OS << R"(<figure class="map">)");
  OS << "<ol>";
  for (const std::string &Label : Map.Labels)
    element("li", Label, OS);
  element("figcaption", Map.Caption, OS << "</ol>");
  OS << "</figure>";
}

void poset::renderHTML(const Document &Page, raw_ostream &OS) {
  element("title", Page.Title, OS << Head);
  OS << "\n<style>\n"
     << Style << "</style>\n</head>\n<body>\n"
     << (Page.IsGoodNews ? R"(<header class="good">)" : "<header>");
  element("p", Page.Title, OS, "title");
  element("h1", Page.Headline, OS);
  for (const std::string &Line : Page.Lead)
    element("p", Line, OS);
  OS << "</header>\n";

  for (const Section &S : Page.Sections) {
    if (S.Blocks.empty())
      continue;
    element("h2", S.Title, OS << "<section>");
    for (const Block &B : S.Blocks)
      std::visit([&](const auto &Own) { print(Own, OS << '\n'); }, B);
    OS << "</section>\n";
  }
  OS << "</body>\n</html>\n";
}
