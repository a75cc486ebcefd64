//===- Memory.cpp - Where an image lies in memory -------------------------===//

#include "Poset/Trial/Memory.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

uint64_t MemoryRegion::bytesUsedBy(ArrayRef<SectionExtent> Sections,
                                   const Overflows &Known) const {
  if (auto It = Known.find(Name); It != Known.end())
    return Length + It->second;
  std::multimap<uint64_t, uint64_t> Spans;
  for (const SectionExtent &S : Sections) {
    Spans.emplace(S.Address, S.Size);
    if (S.LoadAddress)
      Spans.emplace(*S.LoadAddress, S.Size);
  }
  // Past the end of the region, a section is in it only by following another.
  constexpr uint64_t MaxPadding = 64;
  uint64_t Used = 0;
  for (auto [Address, Size] :
       make_range(Spans.lower_bound(Origin), Spans.end()))
    if (uint64_t Offset = Address - Origin;
        Offset < Length || (Used > Length && Offset <= Used + MaxPadding))
      Used = std::max(Used, Offset + Size);
  return Used;
}

std::string MemoryUse::findExcess() const {
  for (const MemoryRegion &R : Regions)
    if (uint64_t Used = Tuned.bytesIn(R); Used > R.Budget)
      return formatv("it takes {0} bytes of {1}, which is {2} too many", Used,
                     R.Name, Used - R.Budget);
  if (StackBudget && Tuned.Stack && Tuned.Stack->Bytes > StackBudget)
    return formatv("it takes {0} bytes of stack, which is {1} too many",
                   Tuned.Stack->Bytes, Tuned.Stack->Bytes - StackBudget);
  return "";
}
