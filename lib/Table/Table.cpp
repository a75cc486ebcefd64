//===- Table.cpp - Data sets as CSV ---------------------------------------===//

#include "Poset/Table/Table.h"
#include "CSV.h"
#include "Poset/Learn/Thesis.h"
#include "Poset/Model/Plan.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static constexpr size_t MaxMebibytes = 256, MaxRows = 100'000,
                        MaxLinesAboveHeader = 100, MaxNameBytes = 1024;
/// The learner keeps a few bits for each pair of names in each row.
static constexpr size_t MaxPairsInRows = 2'000'000'000;

/// Hands the text at \p Path to \p Parse, and names the file in its errors.
template <typename Parser>
static auto parseFile(StringRef Path, Parser Parse) -> decltype(Parse("")) {
  Expected<std::string> Text = readFile(Path, MaxMebibytes);
  if (!Text)
    return Text.takeError();
  StringRef Rest = *Text;
  Rest.consume_front("\xEF\xBB\xBF");
  if (size_t Offset = 0; !json::isUTF8(Rest, &Offset))
    return createFileError(Path,
                           errorAt(Rest.take_front(Offset).count('\n') + 1,
                                   "this is not UTF-8; save it as CSV UTF-8"));
  auto Result = Parse(Rest);
  if (!Result)
    return createFileError(Path, Result.takeError());
  return Result;
}

static Expected<std::vector<std::string>> parseNames(StringRef Text) {
  std::vector<std::string> Names;
  StringMap<size_t> Lines;
  for (size_t Line = 1; !Text.empty(); ++Line) {
    StringRef Name = takeLine(Text).trim();
    if (Name.empty())
      continue;
    if (Name.size() > MaxNameBytes)
      return errorAt(Line,
                     formatv("a name has at most {0} bytes", MaxNameBytes));
    if (any_of(Name, isSpace))
      return errorAt(Line, "'" + Name + "' has a space; give one name a line");
    if (auto [It, IsNew] = Lines.try_emplace(Name, Line); !IsNew)
      return errorAt(Line,
                     formatv("'{0}' is on line {1} too", Name, It->second));
    if (Names.size() == MaxSlots)
      return errorAt(Line, formatv("the limit is {0} names", MaxSlots));
    Names.push_back(Name.str());
  }
  if (Names.empty())
    return createStringError("there are no names");
  return Names;
}

Expected<std::vector<std::string>> poset::readNames(StringRef Path) {
  return parseFile(Path, parseNames);
}

namespace {
class TableReader {
public:
  TableReader(ArrayRef<std::string> Names, const Domain &Elements);
  Expected<std::vector<Sample>> read(StringRef Text);

private:
  /// Takes the header, and the titles above it, off \p Text.
  Error readHeader(StringRef &Text);
  Error readRow(ArrayRef<std::string> Cells);
  Expected<Ordering> readOrdering(StringRef Cell) const;

  const Domain &Elements;
  StringMap<SlotIndex> Slots;
  char Separator = 0;
  std::vector<std::string> Header;
  size_t OrderingColumn = 0, ValueColumn = 0, Line = 0;
  std::vector<Sample> Samples;
  std::vector<NumberCell> Values;
};
} // namespace

TableReader::TableReader(ArrayRef<std::string> Names, const Domain &Elements)
    : Elements(Elements) {
  for (auto [Index, Name] : enumerate(Names))
    Slots[Name] = Index;
}

Error TableReader::readHeader(StringRef &Text) {
  auto Keep = [&](ArrayRef<std::string> Cells, size_t) {
    for (StringRef Cell : Cells)
      Header.push_back(Cell.lower());
    return Error::success();
  };
  while (!Text.empty() && ++Line <= MaxLinesAboveHeader) {
    StringRef Candidate = takeLine(Text);
    for (char Tried : {',', ';', '\t', '|'}) {
      Header.clear();
      consumeError(forEachRow(Candidate, Tried, Line, Keep));
      OrderingColumn = find(Header, "ordering") - Header.begin();
      ValueColumn = find(Header, "value") - Header.begin();
      if (std::max(OrderingColumn, ValueColumn) == Header.size())
        continue;
      if (count(Header, "ordering") + count(Header, "value") > 2)
        return errorAt(Line, "'ordering' or 'value' names two columns");
      Separator = Tried;
      return Error::success();
    }
  }
  return createStringError(
      formatv("none of its first {0} lines is a header with the columns "
              "'ordering' and 'value'",
              MaxLinesAboveHeader));
}

Expected<Ordering> TableReader::readOrdering(StringRef Cell) const {
  if (!Slots.count(getToken(Cell).first))
    Cell = unguarded(Cell);
  Ordering X;
  std::vector<bool> Seen(Slots.size());
  for (StringRef Name; !(Cell = Cell.ltrim()).empty();) {
    std::tie(Name, Cell) = getToken(Cell);
    auto It = Slots.find(Name);
    if (It == Slots.end())
      return errorAt(Line, "'" + Name.take_front(MaxNameBytes) +
                               "' is not in the list of passes");
    if (Seen[It->second])
      return errorAt(
          Line, "'" + Name + "' is repeated; give each use a name of its own");
    Seen[It->second] = true;
    X.push_back(It->second);
  }
  if (!Elements.orders())
    sort(X);
  if (!Elements.contains(X))
    return errorAt(Line, formatv("a permutation needs all {0} names, not {1}",
                                 Slots.size(), X.size()));
  return X;
}

Error TableReader::readRow(ArrayRef<std::string> Cells) {
  size_t Pairs = Elements.orders() ? Slots.size() * (Slots.size() - 1) / 2 : 0;
  if (Samples.size() == MaxRows || Samples.size() * Pairs > MaxPairsInRows)
    return errorAt(Line, formatv("with {0} names, the limit is {1} rows",
                                 Slots.size(), Samples.size()));
  for (size_t I = 0; I != Cells.size(); ++I)
    if (!Cells[I].empty() &&
        (I >= Header.size() || (I == ValueColumn + 1 && Header[I].empty())))
      return errorAt(Line, formatv("cell {0} has no header; put quotes around "
                                   "a cell that has '{1}' in it",
                                   I + 1, Separator));
  auto CellAt = [&](size_t I) { return I < Cells.size() ? Cells[I] : ""; };
  Values.push_back({CellAt(ValueColumn), Line});
  return readOrdering(CellAt(OrderingColumn))
      .moveInto(Samples.emplace_back().X.Slots);
}

Expected<std::vector<Sample>> TableReader::read(StringRef Text) {
  if (Error E = readHeader(Text))
    return E;
  if (Error E = forEachRow(Text, Separator, Line + 1,
                           [&](ArrayRef<std::string> Cells, size_t First) {
                             Line = First;
                             return readRow(Cells);
                           }))
    return E;
  Expected<std::vector<double>> Numbers =
      readNumbers(Values, Separator == ';' ? ',' : '.');
  if (!Numbers)
    return Numbers.takeError();
  if (Samples.size() < MinSamplesToSplit)
    return errorAt(
        Line,
        formatv("too few rows: the table ends after {0}, and a fit needs {1}",
                Samples.size(), MinSamplesToSplit));
  for (auto [S, Number] : zip(Samples, *Numbers))
    S.Y = Number;
  return std::move(Samples);
}

Expected<std::vector<Sample>> poset::readTable(StringRef Path,
                                               ArrayRef<std::string> Names,
                                               const Domain &Elements) {
  return parseFile(Path, [&](StringRef Text) {
    return TableReader(Names, Elements).read(Text);
  });
}
