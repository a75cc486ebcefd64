//===- CSV.cpp - Rows of cells --------------------------------------------===//

#include "CSV.h"
#include "Poset/Table/Table.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include <csv.h>

using namespace llvm;
using namespace poset;

Error poset::errorAt(size_t Line, const Twine &Message) {
  return createStringError("line " + Twine(Line) + ": " + Message);
}

StringRef poset::takeLine(StringRef &Text) {
  size_t Length = std::min(Text.size(), Text.find_first_of("\r\n"));
  Length += Text.substr(Length).starts_with("\r\n") ? 2 : 1;
  return std::exchange(Text, Text.substr(Length)).take_front(Length);
}

namespace {
struct Row {
  std::vector<std::string> Cells;
  bool IsComplete = false;
};
} // namespace

static void addCell(void *Text, size_t Length, void *To) {
  static_cast<Row *>(To)->Cells.push_back(
      StringRef(static_cast<char *>(Text), Length).trim().str());
}

static void endRow(int, void *Own) {
  static_cast<Row *>(Own)->IsComplete = true;
}

Error poset::forEachRow(StringRef Text, char Separator, size_t FirstLine,
                        RowVisitor Visit) {
  // That of a spreadsheet.
  constexpr size_t MaxColumns = 16384, Piece = 4096;
  csv_parser Parser;
  csv_init(&Parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  auto Free = make_scope_exit([&] { csv_free(&Parser); });
  csv_set_delim(&Parser, Separator);
  csv_set_blk_size(&Parser, Text.size() + 1);
  Row Current;
  for (size_t Line = FirstLine; !Text.empty(); ++Line) {
    bool IsValid = true;
    for (StringRef Rest = takeLine(Text); IsValid && !Rest.empty();
         Rest = Rest.substr(Piece)) {
      size_t Size = std::min(Rest.size(), Piece);
      IsValid = csv_parse(&Parser, Rest.data(), Size, addCell, endRow,
                          &Current) == Size;
      if (Current.Cells.size() > MaxColumns)
        return errorAt(FirstLine, "more than " + Twine(MaxColumns) + " cells");
    }
    if (!IsValid ||
        (Text.empty() && csv_fini(&Parser, addCell, endRow, &Current)))
      return errorAt(FirstLine, "a quote is out of place, or never closed");
    if (!Current.IsComplete)
      continue;
    if (!all_of(Current.Cells, std::mem_fn(&std::string::empty)))
      if (Error E = Visit(Current.Cells, FirstLine))
        return E;
    Current = {};
    FirstLine = Line + 1;
  }
  return Error::success();
}

static bool isFormula(StringRef Cell) {
  return Cell.ltrim().find_first_of("=+-@") == 0;
}

StringRef poset::unguarded(StringRef Cell) {
  return Cell.starts_with("'") && isFormula(Cell.drop_front())
             ? Cell.drop_front()
             : Cell;
}

std::string poset::tableLine(ArrayRef<std::string> Cells) {
  auto Write = [](std::string Cell) {
    if (isFormula(Cell))
      Cell.insert(0, "'");
    if (Cell.find_first_of(",;\t\"\r\n") == std::string::npos)
      return Cell;
    std::string Quoted(2 * Cell.size() + 2, 0);
    Quoted.resize(
        csv_write(Quoted.data(), Quoted.size(), Cell.data(), Cell.size()));
    return Quoted;
  };
  return join(map_range(Cells, Write), ",") + "\n";
}
