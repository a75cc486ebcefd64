//===- Numbers.cpp - A column of numbers, in either notation --------------===//

#include "CSV.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;
using namespace poset;

/// Whether \p Digits are such as 1,234,567.
static bool isGrouped(StringRef Digits, char Mark) {
  SmallVector<StringRef> Groups;
  Digits.split(Groups, Mark);
  return !Digits.starts_with("0") && !Groups[0].empty() &&
         Groups[0].size() <= 3 &&
         all_of(drop_begin(Groups), [](StringRef G) { return G.size() == 3; });
}

static std::optional<double> readNumber(std::string Plain, char Decimal) {
  // Sums of their squares, and so the model's weights, stay finite.
  constexpr double Largest = 1e90;
  char Thousands = Decimal == '.' ? ',' : '.';
  for (StringRef Other : {" ", "\u00a0", "\u202f", "'"})
    Plain = replaceAll(Plain, Other, StringRef(&Thousands, 1));
  StringRef Text = Plain;
  StringRef Whole = Text.ltrim("+-").take_while(
      [&](char C) { return isDigit(C) || C == Thousands; });
  if (Text.find_first_not_of("0123456789+-.,eE") != StringRef::npos ||
      Text.count(Thousands) != Whole.count(Thousands) ||
      (Whole.contains(Thousands) && !isGrouped(Whole, Thousands)))
    return std::nullopt;

  erase(Plain, Thousands);
  std::replace(Plain.begin(), Plain.end(), Decimal, '.');
  double Value = 0;
  if (Plain.empty() || !to_float(Plain, Value) || std::abs(Value) > Largest)
    return std::nullopt;
  return Value;
}

Expected<std::vector<double>> poset::readNumbers(ArrayRef<NumberCell> Cells,
                                                 char UsualMark) {
  std::vector<double> Usual, Unusual;
  const NumberCell *OnlyUsual = nullptr, *OnlyUnusual = nullptr,
                   *Ambiguous = nullptr;
  for (const NumberCell &Cell : Cells) {
    StringRef Text = Cell.Text;
    std::optional<double> A = readNumber(Cell.Text, UsualMark),
                          B = readNumber(Cell.Text,
                                         UsualMark == '.' ? ',' : '.');
    if (!A && !B)
      return errorAt(Cell.Line,
                     Text.empty() ? "the value is missing"
                                  : "the value '" + Text.take_front(80) +
                                        "' is not a number from -1e90 to 1e90");
    if (!A || !B)
      (A ? OnlyUsual : OnlyUnusual) = &Cell;
    else if (A != B && !Text.contains(UsualMark) && !Ambiguous)
      Ambiguous = &Cell;
    if (OnlyUsual && OnlyUnusual) {
      const NumberCell &Other = *(A ? OnlyUnusual : OnlyUsual);
      return errorAt(Cell.Line,
                     "'" + Text + "' has another decimal mark than '" +
                         Other.Text + "' on line " + Twine(Other.Line));
    }
    Usual.push_back(A.value_or(0));
    Unusual.push_back(B.value_or(0));
  }
  if (Ambiguous && !OnlyUsual && !OnlyUnusual)
    return errorAt(Ambiguous->Line,
                   "'" + Ambiguous->Text +
                       "' could have a decimal mark or a thousands separator; "
                       "write decimals with '" +
                       Twine(UsualMark) + "', and thousands with nothing");
  return OnlyUnusual ? Unusual : Usual;
}
