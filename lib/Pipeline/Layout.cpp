//===- Layout.cpp - From any ordering to a valid pipeline -----------------===//

#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace poset;

namespace {
struct Requirement {
  Slot Needed;
  /// A use counts only once this pass has run.
  StringRef After;

  /// A second use would instrument twice, so it is skipped.
  bool runsOnce() const {
    return StringRef(Needed.Pass).starts_with("ep-") &&
           Needed.Pass != "ep-peephole";
  }
};
} // namespace

static ArrayRef<Requirement> requirements() {
  static const std::vector<Requirement> Table = [] {
    std::vector<Requirement> Rules;
    auto Need = [&](const char *Pass, StringRef After = "",
                    const char *Parameters = "") {
      if (std::optional<Nesting> Nest = nestingOf(Pass))
        Rules.push_back({{Pass, Pass, Parameters, *Nest}, After});
    };
    Need("ep-early-simplification");
    // Without it, gnu_inline functions fail to link.
    Need("always-inline");
    // Without it, the "i" operands of inlined asm are not constants.
    Need("sroa", "always-inline", "modify-cfg");
    Need("ep-peephole");
    Need("ep-loop-late");
    Need("ep-loop-end");
    Need("ep-scalar-late");
    Need("ep-cgscc-late");
    Need("coro-split");
    Need("coro-cleanup", "coro-split");
    Need("ep-optimizer-early");
    Need("lower-matrix-intrinsics", "always-inline");
    Need("ep-vectorizer-start");
    Need("ep-vectorizer-end");
    return Rules;
  }();
  return Table;
}

static std::vector<const Slot *> complete(const Vocabulary &Vocab,
                                          const Point &X) {
  // -finstrument-functions must see each function before anything is inlined.
  static const Slot Instrument{"", "ee-instrument", "", Nesting::Function};
  std::vector<const Slot *> Slots{&Instrument};
  StringSet<> Met;
  for (SlotIndex Index : X.Slots) {
    const Slot &S = Vocab.Slots[Index];
    if (risksOf(S.Pass) & risk::Retired)
      continue;
    // These two discard what the others have yet to use.
    if ((S.Pass == "coro-cleanup" && !Met.contains("coro-split")) ||
        (S.Pass == "elim-avail-extern" && !Met.contains("always-inline")))
      continue;
    const auto *Rule = find_if(requirements(), [&](const Requirement &R) {
      return R.Needed.Pass == S.Pass;
    });
    if (Rule != requirements().end()) {
      bool Counts = Rule->After.empty() || Met.contains(Rule->After);
      bool IsRepeat = Counts && !Met.insert(S.Pass).second;
      if (IsRepeat && Rule->runsOnce())
        continue;
    }
    Slots.push_back(&S);
  }
  if (valueOf(Mechanism::AddSROA, Vocab, X) == false)
    Met.insert("sroa");
  for (const Requirement &Rule : requirements())
    if (!Met.contains(Rule.Needed.Pass))
      Slots.push_back(&Rule.Needed);
  return Slots;
}

std::vector<Stretch> poset::layOut(const Vocabulary &Vocab, const Point &X) {
  std::vector<Stretch> Stretches(1);
  bool AfterCGSCC = false;
  for (const Slot *S : complete(Vocab, X)) {
    if (!S->isSkeleton()) {
      Stretches.back().FunctionSlots.push_back(S);
      continue;
    }
    Stretches.back().Skeleton = S;
    Stretches.back().InWalk = AfterCGSCC && S->Nest == Nesting::CGSCC;
    AfterCGSCC = S->Nest == Nesting::CGSCC;
    Stretches.emplace_back();
  }
  return Stretches;
}

std::string poset::pipelineText(const Vocabulary &Vocab, const Point &X,
                                bool ForOpt) {
  std::string Text;
  SmallVector<Nesting> Open;
  auto Print = [&](const Slot &S, bool InWalk) {
    if (ForOpt && StringRef(S.Pass).starts_with("ep-"))
      return;
    SmallVector<Nesting> Path;
    if (InWalk || S.Nest == Nesting::CGSCC)
      Path.push_back(Nesting::CGSCC);
    if (!S.isSkeleton())
      Path.push_back(Nesting::Function);
    if (S.Nest > Nesting::Function)
      Path.push_back(S.Nest);

    while (ArrayRef(Path).take_front(Open.size()) != ArrayRef(Open)) {
      Text += ')';
      Open.pop_back();
    }
    if (!Text.empty())
      Text += ',';
    for (Nesting Nest : drop_begin(Path, Open.size()))
      Text += nameOf(Nest).str() + '(';
    Open = Path;
    Text += S.text();
  };
  for (const Stretch &Part : layOut(Vocab, X)) {
    for (const Slot *S : Part.FunctionSlots)
      Print(*S, Part.InWalk);
    if (Part.Skeleton)
      Print(*Part.Skeleton, false);
  }
  return Text + std::string(Open.size(), ')');
}
