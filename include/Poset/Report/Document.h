//===- Document.h - What a report says, in no format ------------*- C++ -*-===//
//
// Every string is plain text. Only the renderers know of markup and escapes.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_REPORT_DOCUMENT_H
#define POSET_REPORT_DOCUMENT_H

#include "Poset/Statistics/Estimate.h"
#include "llvm/Support/raw_ostream.h"
#include <optional>
#include <variant>

namespace poset {

struct Paragraph {
  std::string Text;
};

struct Row {
  std::vector<std::string> Cells;
  /// A change in cost to draw beside the cells.
  std::optional<Estimate> Bar = std::nullopt;
};

struct Table {
  /// With a header, all columns but the first are figures.
  std::vector<std::string> Header;
  std::vector<Row> Rows = {};
  /// If not empty, the table is bulk data, folded away under this title.
  std::string Folded = {};
};

struct Listing {
  std::vector<std::string> Lines;
  bool IsDiff = false;
};

struct Series {
  std::string Name;
  enum : uint8_t { Dots, Line } Drawn;
  /// Whether it is only there to compare with.
  bool Plain = false;
  std::vector<std::pair<double, double>> Points = {};
};

struct Chart {
  /// Has the main figures, since a terminal shows nothing else.
  std::string Caption;
  std::string XLabel, YLabel;
  std::vector<Series> Data;
};

/// The lower triangle of a symmetric matrix of changes in cost.
struct HeatMap {
  struct Cell {
    /// None if the pair cannot occur.
    std::optional<double> Change;
    bool Marked;

    /// In per cent, and starred if marked.
    std::string text() const;
  };
  std::string Caption;
  std::vector<std::string> Labels = {};
  std::vector<std::vector<Cell>> Cells = {};
};

using Block = std::variant<Paragraph, Table, Listing, Chart, HeatMap>;

struct Section {
  std::string Title;
  /// A section without any is not shown.
  std::vector<Block> Blocks = {};

  void say(std::string Text) {
    Blocks.emplace_back(Paragraph{std::move(Text)});
  }
};

struct Document {
  std::string Title, Headline;
  bool IsGoodNews = false;
  std::vector<std::string> Lead = {};
  std::vector<Section> Sections = {};
};

void renderText(const Document &Page, llvm::raw_ostream &OS);

/// One page that loads nothing and runs nothing.
void renderHTML(const Document &Page, llvm::raw_ostream &OS);

} // namespace poset

#endif // POSET_REPORT_DOCUMENT_H
