//===- Kernels.cpp - The learner's inner loops ----------------------------===//
//
// The loader picks the widest version that the processor has. All add in the
// same order, so a fit is the same on every machine.
//
//===----------------------------------------------------------------------===//

#include "Poset/Learn/Kernels.h"
#include <array>

using namespace llvm;
using namespace poset;

#ifdef __x86_64__
#define FOR_EACH_PROCESSOR                                                     \
  __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

namespace {
constexpr unsigned NumLanes = 8;
using Reals = double __attribute__((vector_size(8 * NumLanes), may_alias));
using Bits = uint64_t __attribute__((vector_size(8 * NumLanes), may_alias));

struct alignas(64) Mask {
  uint64_t Lanes[NumLanes];
};
} // namespace

/// For each byte, its bits spread over the lanes.
static constexpr std::array<Mask, 256> Masks = [] {
  std::array<Mask, 256> Table{};
  for (unsigned Byte = 0; Byte != 256; ++Byte)
    for (unsigned Lane = 0; Lane != NumLanes; ++Lane)
      Table[Byte].Lanes[Lane] = Byte >> Lane & 1 ? ~uint64_t(0) : 0;
  return Table;
}();

FOR_EACH_PROCESSOR static Tally tallyWords(const uint64_t *A, const uint64_t *B,
                                           const RealColumn::Block *Values,
                                           size_t NumWords) {
  // Two of each, so that an addition need not wait for the last.
  Reals Sums[2] = {}, Magnitudes[2] = {};
  Tally Total{};
  for (size_t I = 0; I != NumWords; ++I, Values += 8) {
    uint64_t Word = A[I] & B[I];
    if (!Word)
      continue;
    Total.Count += __builtin_popcountll(Word);
#pragma GCC unroll 8
    for (unsigned J = 0; J != 8; ++J) {
      Bits Chosen =
          *reinterpret_cast<const Bits *>(&Values[J]) &
          *reinterpret_cast<const Bits *>(&Masks[Word >> 8 * J & 0xff]);
      Sums[J % 2] += reinterpret_cast<Reals>(Chosen);
      Magnitudes[J % 2] += reinterpret_cast<Reals>(Chosen & ~uint64_t(0) >> 1);
    }
  }
  Sums[0] += Sums[1];
  Magnitudes[0] += Magnitudes[1];
  for (unsigned Lane = 0; Lane != NumLanes; ++Lane) {
    Total.Sum += Sums[0][Lane];
    Total.Magnitude += Magnitudes[0][Lane];
  }
  return Total;
}

FOR_EACH_PROCESSOR static unsigned
countWords(const uint64_t *A, const uint64_t *B, size_t NumWords) {
  unsigned Count = 0;
  for (size_t I = 0; I != NumWords; ++I)
    Count += __builtin_popcountll(A[I] & B[I]);
  return Count;
}

FOR_EACH_PROCESSOR static void addScaled(double *Target, const double *Source,
                                         double Factor, size_t Size) {
  for (size_t I = 0; I != Size; ++I)
    Target[I] += Factor * Source[I];
}

RealColumn::RealColumn(ArrayRef<double> Values)
    : Blocks((Values.size() + 63) / 64 * 8) {
  for (size_t Row = 0; Row != Values.size(); ++Row)
    Blocks[Row / NumLanes].Lanes[Row % NumLanes] = Values[Row];
}

Tally RealColumn::tally(const BitColumn &A, const BitColumn &B) const {
  return tallyWords(A.words().data(), B.words().data(), Blocks.data(),
                    A.words().size());
}

unsigned BitColumn::countCommon(const BitColumn &Other) const {
  return countWords(Vocab.data(), Other.Vocab.data(), Vocab.size());
}

void poset::addMultiple(MutableArrayRef<double> Target, ArrayRef<double> Source,
                        double Factor) {
  addScaled(Target.data(), Source.data(), Factor, Target.size());
}
