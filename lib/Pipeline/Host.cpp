//===- Host.cpp - The pipeline that a plan goes into ----------------------===//

#include "Poset/Pipeline/Host.h"

using namespace llvm;
using namespace poset;

std::pair<SlotIndex, SlotIndex>
HostOptions::span(const Vocabulary &Words) const {
  auto IndexOf = [&](StringRef Pass) -> SlotIndex {
    return find_if(Words.Slots, [&](const Slot &S) { return S.Pass == Pass; }) -
           Words.Slots.begin();
  };
  SlotIndex End = Words.Slots.size(), Inliner = IndexOf("always-inline");
  return {Profile != NoProfile && Inliner != End ? Inliner : 0,
          isThin() ? IndexOf("elim-avail-extern") : End};
}
