//===- LoopHints.cpp - Steer the passes that transform loops --------------===//

#include "LoopHints.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/PlainForms.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poset;

static constexpr const char *HintMarker = "poset.hinted";
/// These two are indexed by LoopHint::Kind.
static constexpr const char *HintProperties[] = {
    "llvm.loop.vectorize.width", "llvm.loop.interleave.count",
    "llvm.loop.unroll.count", "llvm.loop.align"};
static constexpr StringLiteral HintWords[] = {"width", "interleave", "unroll",
                                              "align"};

void poset::addHints(LoopHint::Kind Kind, const Vocabulary &Vocab,
                     const Point &X, std::vector<LoopHint> &Hints) {
  constexpr Mechanism ForAll[] = {Mechanism::VectorWidth,
                                  Mechanism::InterleaveCount,
                                  Mechanism::UnrollCount};
  if (Kind != LoopHint::Align)
    if (auto Value = valueOf(ForAll[Kind], Vocab, X).getAsInteger())
      Hints.push_back({Kind, unsigned(*Value)});
  for (auto [P, Number] : zip(Vocab.Parameters, X.Values)) {
    if (!Number || infoOf(P).Means != Mechanism::LoopHint)
      continue;
    auto [Word, Figure] = P.Values[Number - 1].getAsString()->split('-');
    unsigned Value = 0, Loop = 0;
    if (Word == HintWords[Kind] && to_integer(Figure, Value) &&
        to_integer(StringRef(P.Name).split('-').second, Loop))
      Hints.push_back({Kind, Value, Loop - 1});
  }
}

static bool hasProperty(const Loop &L, StringRef Prefix) {
  MDNode *ID = L.getLoopID();
  return ID && any_of(drop_begin(ID->operands()), [&](const MDOperand &Op) {
           auto *Property = dyn_cast<MDNode>(Op);
           auto *Name = Property && Property->getNumOperands()
                            ? dyn_cast<MDString>(Property->getOperand(0))
                            : nullptr;
           return Name && Name->getString().starts_with(Prefix);
         });
}

static bool mayHint(const Loop &L, const LoopHint &Hint, bool HasPragma) {
  if (Hint.Sets == LoopHint::Align)
    return !hasProperty(L, HintProperties[LoopHint::Align]);
  // A requested width licenses the vectoriser to reorder a floating-point
  // reduction, which would change the program's results.
  return !HasPragma && !(Hint.Sets == LoopHint::Width && Hint.Value > 1 &&
                         any_of(L.getHeader()->phis(), [](const PHINode &Phi) {
                           return Phi.getType()->isFPOrFPVectorTy();
                         }));
}

/// What a programmer would write before the loop.
static std::string plainForm(const LoopHint &Hint) {
  std::string Value = "(" + utostr(Hint.Value) + ")";
  if (Hint.Sets == LoopHint::Align)
    return "[[clang::code_align" + Value + "]]";
  constexpr const char *Pragmas[] = {"vectorize_width", "interleave_count",
                                     "unroll_count"};
  return "#pragma clang loop " +
         (Hint.Sets == LoopHint::Unroll && Hint.Value == 1
              ? "unroll(disable)"
              : Pragmas[Hint.Sets] + Value);
}

PreservedAnalyses HintLoopsPass::run(Function &F, FunctionAnalysisManager &AM) {
  unsigned Count = 0;
  for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (hasProperty(*L, HintMarker))
      L->setLoopID(makePostTransformationMetadata(
          F.getContext(), L->getLoopID(),
          {HintMarker, HintProperties[0], HintProperties[1], HintProperties[2]},
          {}));
    if (!L->isInnermost())
      continue;
    unsigned Number = Count++ % NumLoopParameters;
    bool HasPragma = hasProperty(*L, "llvm.loop.vectorize.") ||
                     hasProperty(*L, "llvm.loop.interleave.") ||
                     hasProperty(*L, "llvm.loop.unroll.");
    for (const LoopHint &Hint : Hints) {
      if (Hint.Loop.value_or(Number) != Number || !mayHint(*L, Hint, HasPragma))
        continue;
      // An alignment stays, for the code generator.
      if (Hint.Sets != LoopHint::Align)
        addStringMetadataToLoop(L, HintMarker, 1);
      addStringMetadataToLoop(L, HintProperties[Hint.Sets], Hint.Value);
      remarkPlainForm(F, plainForm(Hint), L->getStartLoc());
    }
  }
  return PreservedAnalyses::all();
}
