//===- Host.cpp - The pipeline that a plan goes into ----------------------===//

#include "Poset/Pipeline/Host.h"

using namespace llvm;
using namespace poset;

std::pair<SlotIndex, SlotIndex>
HostOptions::span(const Vocabulary &Vocab) const {
  auto IndexOf = [&](StringRef Pass) -> SlotIndex {
    return find_if(Vocab.Slots, [&](const Slot &S) { return S.Pass == Pass; }) -
           Vocab.Slots.begin();
  };
  SlotIndex End = Vocab.Slots.size(), Inliner = IndexOf("always-inline");
  if (isThinLink())
    return {IndexOf("elim-avail-extern"), End};
  return {Profile != NoProfile && !isLink() && Inliner != End ? Inliner : 0,
          isThin() ? IndexOf("elim-avail-extern") : End};
}
