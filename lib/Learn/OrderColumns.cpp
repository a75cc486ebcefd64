//===- OrderColumns.cpp - The order test on all samples at once -----------===//

#include "Poset/Learn/OrderColumns.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;
using namespace poset;

/// The rows in which \p A is less than \p B. Each is a number in binary, with a
/// column for each digit, lowest first.
static BitColumn isLess(ArrayRef<BitColumn> A, ArrayRef<BitColumn> B,
                        size_t NumRows) {
  BitColumn Less(NumRows);
  for (auto [DigitOfA, DigitOfB] : zip(A, B))
    for (auto [Word, X, Y] :
         zip(Less.words(), DigitOfA.words(), DigitOfB.words()))
      Word = (~X & Y) | (~(X ^ Y) & Word);
  return Less;
}

OrderColumns::OrderColumns(ArrayRef<Sample> Samples, const Domain &Elements)
    : All(Samples.size(), true),
      Present(Elements.size(), BitColumn(Samples.size())),
      Inverted(Elements.size()) {
  size_t NumDigits = Elements.orders() ? Log2_64_Ceil(Elements.size() + 1) : 0;
  std::vector Places(Elements.size(),
                     std::vector(NumDigits, BitColumn(Samples.size())));
  for (size_t Row = 0; Row != Samples.size(); ++Row)
    for (auto [Place, Slot] : enumerate(Samples[Row].X.Slots)) {
      Present[Slot].set(Row);
      for (size_t Digit = 0; Digit != NumDigits; ++Digit)
        Places[Slot][Digit].words()[Row / 64] |= (Place >> Digit & 1)
                                                 << Row % 64;
    }
  parallelFor(0, Elements.orders() ? Elements.size() : 0, [&](size_t A) {
    for (size_t B = 0; B != A; ++B) {
      BitColumn &Column = Inverted[A].emplace_back(
          isLess(Places[A], Places[B], Samples.size()));
      Column.assignAnd(Column, Present[A]);
      Column.assignAnd(Column, Present[B]);
    }
  });
}

void OrderColumns::findAbove(ArrayRef<SlotIndex> G, BitColumn &Column) const {
  Column = All;
  for (size_t I = 0; I != G.size() && !Column.none(); ++I) {
    Column.assignAnd(Column, Present[G[I]]);
    for (SlotIndex Earlier : G.take_front(I))
      if (Earlier > G[I])
        Column.assignAnd(Column, inverted(Earlier, G[I]));
  }
}
