//===- Text.cpp - A document for a terminal -------------------------------===//

#include "Poset/Report/Document.h"
#include "Poset/Report/Printable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;
using namespace poset;

std::string HeatMap::Cell::text() const {
  if (!Change)
    return "n/a";
  return formatv("{0}{1}", format("%+.1f", 100 * *Change), Marked ? "*" : "");
}

static size_t widthOf(StringRef Printable) {
  return std::max(0, sys::unicode::columnWidthUTF8(Printable));
}

static void printText(const Paragraph &P, raw_ostream &OS) {
  constexpr size_t LineLength = 80;
  std::string Text = printableLine(P.Text), Line = " ";
  for (StringRef Word : split(Text, ' ')) {
    if (Line.size() > 1 && widthOf(Line) + 1 + widthOf(Word) > LineLength)
      OS << std::exchange(Line, " ") << '\n';
    (Line += ' ') += Word;
  }
  OS << Line << '\n';
}

static void printText(const Table &T, raw_ostream &OS) {
  if (!T.Folded.empty())
    return;
  std::vector<std::vector<std::string>> Rows;
  if (!T.Header.empty())
    Rows.push_back(T.Header);
  for (const Row &R : T.Rows)
    Rows.push_back(R.Cells);

  // One long name must not push every row's figures off the screen.
  constexpr size_t MaxWidth = 52;
  std::vector<size_t> Widths(Rows.empty() ? 0 : Rows.front().size());
  for (std::vector<std::string> &Cells : Rows)
    for (auto [Cell, Width] : zip(Cells, Widths)) {
      Cell = printableLine(Cell);
      Width = std::max(Width, std::min(widthOf(Cell), MaxWidth));
    }
  for (std::vector<std::string> &Cells : Rows) {
    if (widthOf(Cells.front()) > MaxWidth)
      OS << "  " << std::exchange(Cells.front(), "") << '\n';
    std::string Line;
    for (auto [Column, Cell] : enumerate(Cells)) {
      std::string Padding(
          Widths[Column] - std::min(Widths[Column], widthOf(Cell)), ' ');
      Line += "  " +
              (Column && !T.Header.empty() ? Padding + Cell : Cell + Padding);
    }
    OS << StringRef(Line).rtrim() << '\n';
  }
}

static void printText(const Listing &L, raw_ostream &OS) {
  for (const std::string &Line : L.Lines)
    OS << "    " << printableLine(Line) << '\n';
}

static void printText(const Chart &C, raw_ostream &OS) {
  printText(Paragraph{C.Caption}, OS);
}

static void printText(const HeatMap &Map, raw_ostream &OS) {
  printText(Paragraph{Map.Caption}, OS);
  Table T{{""}};
  for (auto [Index, Label] : enumerate(Map.Labels)) {
    T.Header.push_back(formatv("{0} ", Index + 1));
    Row &R =
        T.Rows.emplace_back(Row{{formatv("{0,2}. {1}", Index + 1, Label)}});
    for (const HeatMap::Cell &C : Map.Cells[Index])
      R.Cells.push_back(C.text() + (C.Marked ? "" : " "));
    R.Cells.resize(Map.Labels.size() + 1);
  }
  printText(T, OS);
}

void poset::renderText(const Document &Page, raw_ostream &OS) {
  OS << printableLine(Page.Headline) << '\n';
  for (const std::string &Line : Page.Lead)
    OS << printableLine(Line) << '\n';
  for (const Section &S : Page.Sections) {
    if (any_of(S.Blocks, [](const Block &B) {
          const auto *Rows = std::get_if<Table>(&B);
          return !Rows || Rows->Folded.empty();
        }))
      OS << '\n' << printableLine(S.Title) << ":\n";
    for (const Block &B : S.Blocks)
      std::visit([&](const auto &Own) { printText(Own, OS); }, B);
  }
}
