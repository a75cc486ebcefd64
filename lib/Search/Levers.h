//===- Levers.h - The edits that a search may make --------------*- C++ -*-===//

#ifndef POSET_SEARCH_LEVERS_H
#define POSET_SEARCH_LEVERS_H

#include "Poset/Search/Problem.h"

namespace poset {

/// What an edit is made to.
enum class SiteKind : uint8_t {
  Module,   ///< All functions, which must share it.
  Function, ///< The passes of one function, or of all.
  Inlining, ///< The inlining of one function or call.
};

SiteKind siteOf(const Atom &Edit, const Vocabulary &Vocab);

/// For each slot, its stage: a run of neighbours at the same level. Slots move
/// only within their stage.
std::vector<uint16_t> findStages(const Vocabulary &Vocab);

/// Whether \p Problem lets a search add, drop or move the slot at \p Index.
bool mayEditSlot(const SearchProblem &Problem, size_t Index);
/// The same for any atom.
bool mayEdit(const SearchProblem &Problem, const Atom &Edit);

/// Each way to add or drop one slot or to set one parameter, if it is allowed.
std::vector<Atom> listSingleEdits(const SearchProblem &Problem);

/// Whether \p Edit decides the inlining of a function or a call against it.
bool preventsInlining(const Atom &Edit, const Vocabulary &Vocab);

/// The plan in which \p X serves the whole program or, if \p Members is not
/// empty, just those functions, while the module has \p Rest.
Phase sharedBy(const SearchProblem &Problem, llvm::ArrayRef<unsigned> Members,
               const Point &X, const Point &Rest);

/// The functions that an edit for all is given to, unless that is the module.
/// For time they are the hot ones, and those that may be inlined into them.
std::vector<unsigned> findMembers(const SearchProblem &Problem);

} // namespace poset

#endif // POSET_SEARCH_LEVERS_H
