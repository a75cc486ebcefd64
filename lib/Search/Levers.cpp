//===- Levers.cpp - The edits that a search may make ----------------------===//

#include "Levers.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace poset;

SiteKind poset::siteOf(const Atom &Edit, const Vocabulary &Vocab) {
  if (Edit.Is != Atom::Value)
    return Vocab.Slots[Edit.A].isSkeleton() ? SiteKind::Module
                                            : SiteKind::Function;
  switch (infoOf(Vocab.Parameters[Edit.A]).Site) {
  case ParameterInfo::SiteKind::Module:
    return SiteKind::Module;
  case ParameterInfo::SiteKind::Either:
    return SiteKind::Function;
  case ParameterInfo::SiteKind::Function:
    return SiteKind::Inlining;
  }
  llvm_unreachable("covered switch");
}

std::vector<uint16_t> poset::findStages(const Vocabulary &Vocab) {
  auto Level = [](const Slot &S) {
    return std::min(S.Nest, Nesting::Function);
  };
  std::vector<uint16_t> Stages{0};
  for (auto [Last, Next] : zip(Vocab.Slots, drop_begin(Vocab.Slots)))
    Stages.push_back(Stages.back() + (Level(Last) != Level(Next)));
  return Stages;
}

bool poset::mayEditSlot(const SearchProblem &Problem, size_t Index) {
  const Slot &S = Problem.Vocab.Slots[Index];
  return Index >= Problem.Span.first && Index < Problem.Span.second &&
         !isPinned(S) && !is_contained(Problem.Excluded, S.Pass) &&
         !is_contained(Problem.Excluded, S.Id);
}

bool poset::mayEdit(const SearchProblem &Problem, const Atom &Edit) {
  if (Edit.Is != Atom::Value)
    return mayEditSlot(Problem, Edit.A) &&
           mayEditSlot(Problem, leverIndex(Edit));
  const Parameter &P = Problem.Vocab.Parameters[Edit.A];
  return !is_contained(Problem.Excluded, P.Name) &&
         !is_contained(Problem.Excluded,
                       P.Name + "=" + plainText(P.Values[Edit.B - 1]));
}

std::vector<Atom> poset::listSingleEdits(const SearchProblem &Problem) {
  std::vector<Atom> Edits;
  for (auto [Index, S] : enumerate(Problem.Vocab.Slots))
    Edits.push_back(
        {S.Optional ? Atom::Present : Atom::Dropped, uint16_t(Index)});
  for (auto [Index, P] : enumerate(Problem.Vocab.Parameters))
    // Hot code keeps the alignment that it starts with. Outlining is turned off
    // only to mend a harm.
    if (!is_contained({Mechanism::Alignment, Mechanism::Outlining},
                      infoOf(P).Means))
      for (size_t Value = 1; Value <= P.Values.size(); ++Value)
        Edits.push_back({Atom::Value, uint16_t(Index), uint16_t(Value)});
  erase_if(Edits, [&](const Atom &Edit) { return !mayEdit(Problem, Edit); });
  return Edits;
}

bool poset::preventsInlining(const Atom &Edit, const Vocabulary &Vocab) {
  return Vocab.Parameters[Edit.A].Values[Edit.B - 1] == NeverInline;
}

Phase poset::sharedBy(const SearchProblem &Problem, ArrayRef<unsigned> Members,
                      const Point &X, const Point &Rest) {
  Phase P{Members.empty() ? X : Rest, {}};
  for (unsigned Function : Members)
    P.Functions[Problem.Functions[Function].Key] = X;
  return P;
}

std::vector<unsigned> poset::findMembers(const SearchProblem &Problem) {
  bool FollowsTime = Problem.searchesFunctions() && Problem.hasHotCode(),
       HasFrozen = Problem.hasFrozen();
  SetVector<unsigned, std::vector<unsigned>> Members;
  for (auto [Index, F] : enumerate(Problem.Starts))
    if (FollowsTime ? F.Time > 0 : HasFrozen && !F.IsFrozen)
      Members.insert(Index);
  // A function that is this small is inlined even if it survives for other
  // callers.
  constexpr unsigned SmallBytes = 120;
  for (size_t I = 0; I != Members.size(); ++I)
    for (unsigned Callee : Problem.Functions[Members[I]].Callees)
      if (Problem.Starts[Callee].Bytes < SmallBytes &&
          !Problem.Starts[Callee].IsFrozen)
        Members.insert(Callee);
  return Members.takeVector();
}
