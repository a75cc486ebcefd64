//===- Prune.cpp - Drop the edits that change nothing ---------------------===//
//
// A timed experiment has several edits, and is kept as a whole. Most of them do
// nothing to that function. They would mislead whoever reads the model, and
// could start to act when the source changes. Finding them takes builds but no
// runs, and each build tries one edit of every function.
//
//===----------------------------------------------------------------------===//

#include "Poset/Search/Prune.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Search/Reduce.h"
#include "llvm/ADT/SetVector.h"
#include <set>

using namespace llvm;
using namespace poset;

namespace {
class Pruner {
public:
  Pruner(const Vocabulary &Vocab, const FunctionTable &Functions, Phase P,
         PartsOf Build)
      : Vocab(Vocab), Functions(Functions), Best(std::move(P)), Build(Build),
        Wanted(codeOf(Best)) {}

  Phase run();

private:
  /// Each function with a hash of its code.
  using Code = std::set<std::pair<unsigned, uint32_t>>;
  using Suspects = SetVector<unsigned>;

  std::optional<Code> codeOf(const Phase &P) const;
  /// The functions whose code in \p P is not as wanted.
  std::optional<Suspects> findChanged(const Phase &P) const;
  bool mayDrop(const PointEdit &Edit) const;
  void pruneModule();
  /// Returns whether there was any such edit left to try.
  bool pruneOneOfEach(bool Early);

  const Vocabulary &Vocab;
  const FunctionTable &Functions;
  Phase Best;
  PartsOf Build;
  std::optional<Code> Wanted;
  /// By function, whether it sets a parameter, and index.
  std::set<std::tuple<unsigned, bool, unsigned>> Tried;
};
} // namespace

std::optional<Pruner::Code> Pruner::codeOf(const Phase &P) const {
  std::optional<std::vector<Part>> Parts = Build(P);
  if (!Parts || Parts->empty())
    return std::nullopt;
  Code Hashes;
  for (const Part &Own : *Parts)
    Hashes.emplace(Own.Function, Own.Code);
  return Hashes;
}

std::optional<Pruner::Suspects> Pruner::findChanged(const Phase &P) const {
  std::optional<Code> Now = codeOf(P);
  if (!Now)
    return std::nullopt;
  std::vector<Code::value_type> Different;
  std::set_symmetric_difference(Wanted->begin(), Wanted->end(), Now->begin(),
                                Now->end(), std::back_inserter(Different));
  auto Changed = make_first_range(Different);
  return Suspects(Changed.begin(), Changed.end());
}

/// A hash of a function's bytes does not show where they are.
bool Pruner::mayDrop(const PointEdit &Edit) const {
  return Edit.Does != PointEdit::Set ||
         !is_contained({Mechanism::Alignment, Mechanism::LinkPasses},
                       infoOf(Vocab.Parameters[Edit.Index]).Means);
}

void Pruner::pruneModule() {
  Point Reference = Vocab.reference();
  for (const PointEdit &Edit : listEdits(Reference, Best.Module))
    if (Phase Without = withoutModuleEdit(Best, Edit, Reference);
        mayDrop(Edit) && codeOf(Without) == Wanted)
      Best = std::move(Without);
}

bool Pruner::pruneOneOfEach(bool Early) {
  Phase Without = Best;
  for (auto [Index, F] : enumerate(Functions)) {
    auto Own = Without.Functions.find(F.Key);
    if (Own == Without.Functions.end())
      continue;
    for (const PointEdit &Edit : listEdits(Best.Module, Own->second)) {
      Point X = Own->second;
      takeBack(Edit, Best.Module, X);
      if (mayDrop(Edit) &&
          Early == (earlyPart(Vocab, X) != earlyPart(Vocab, Own->second)) &&
          Tried.emplace(Index, Edit.Does == PointEdit::Set, Edit.Index)
              .second) {
        Own->second = std::move(X);
        break;
      }
    }
  }
  if (Without == Best)
    return false;
  std::optional<Suspects> Needed = findChanged(Without);
  if (!Needed)
    return true;

  // An early edit shows wherever its function is inlined.
  for (size_t I = 0; Early && I != Needed->size(); ++I)
    for (unsigned Callee : Functions[(*Needed)[I]].Callees)
      Needed->insert(Callee);
  for (unsigned Function : *Needed)
    if (auto Own = Without.Functions.find(Functions[Function].Key);
        Own != Without.Functions.end())
      Own->second = Best.pointFor(Own->first);
  if (!Early || Needed->empty() ||
      (Without != Best && codeOf(Without) == Wanted))
    Best = std::move(Without);
  return true;
}

Phase Pruner::run() {
  if (!Wanted)
    return Best;
  // The late edits are the quickest to try, so they come first.
  for (bool Early : {false, true})
    while (pruneOneOfEach(Early))
      ;
  pruneModule();
  return Best;
}

Phase poset::dropIdleEdits(const Vocabulary &Vocab,
                           const FunctionTable &Functions, Phase P,
                           PartsOf Build) {
  return Pruner(Vocab, Functions, std::move(P), Build).run();
}
