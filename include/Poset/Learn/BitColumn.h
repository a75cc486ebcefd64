//===- BitColumn.h - One feature over all samples ---------------*- C++ -*-===//

#ifndef POSET_LEARN_BITCOLUMN_H
#define POSET_LEARN_BITCOLUMN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include <cstdint>
#include <vector>

namespace poset {

/// A column of zeros and ones, with a bit for each sample.
class BitColumn {
public:
  explicit BitColumn(size_t NumRows, bool Value = false)
      : Vocab((NumRows + 63) / 64, Value ? ~uint64_t(0) : 0) {
    if (Value && NumRows % 64)
      Vocab.back() >>= 64 - NumRows % 64;
  }

  void set(size_t Row) { Vocab[Row / 64] |= uint64_t(1) << Row % 64; }
  bool test(size_t Row) const { return Vocab[Row / 64] >> Row % 64 & 1; }
  llvm::ArrayRef<uint64_t> words() const { return Vocab; }

  /// Becomes the conjunction of \p A and \p B, without allocating.
  void assignAnd(const BitColumn &A, const BitColumn &B) {
    for (size_t I = 0; I != Vocab.size(); ++I)
      Vocab[I] = A.Vocab[I] & B.Vocab[I];
  }

  /// The words, for those that make whole ones. Spare bits must stay zero.
  llvm::MutableArrayRef<uint64_t> words() { return Vocab; }
  bool none() const {
    return llvm::all_of(Vocab, [](uint64_t Word) { return Word == 0; });
  }

  /// The inner product with \p Other.
  unsigned countCommon(const BitColumn &Other) const;
  unsigned count() const { return countCommon(*this); }

  template <typename Visitor> void forEachRow(Visitor Visit) const {
    for (size_t I = 0; I != Vocab.size(); ++I)
      for (uint64_t Word = Vocab[I]; Word; Word &= Word - 1)
        Visit(I * 64 + llvm::countr_zero(Word));
  }

  bool operator<(const BitColumn &Other) const { return Vocab < Other.Vocab; }

private:
  std::vector<uint64_t> Vocab;
};

} // namespace poset

#endif // POSET_LEARN_BITCOLUMN_H
