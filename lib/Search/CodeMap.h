//===- CodeMap.h - Where each function's code is ----------------*- C++ -*-===//

#ifndef POSET_SEARCH_CODEMAP_H
#define POSET_SEARCH_CODEMAP_H

#include "Poset/Search/Problem.h"

namespace poset {

/// The parts of one build, by function. A function is *emitted* if it has code
/// of its own. Its *hosts* are the emitted functions that have inlined it.
class CodeMap {
public:
  /// That of the baseline, as far as the problem tells.
  explicit CodeMap(const SearchProblem &Problem);
  CodeMap(const SearchProblem &Problem, llvm::ArrayRef<Part> Listed);

  size_t size() const { return Parts.size(); }
  const Part &operator[](size_t Function) const { return Parts[Function]; }
  Part &operator[](size_t Function) { return Parts[Function]; }
  bool isEmitted(size_t Function) const { return Parts[Function].Bytes; }

  /// Must follow any change to the parts, before the queries below.
  void findHosts();
  llvm::ArrayRef<unsigned> hostsOf(size_t Function) const {
    return Hosts[Function];
  }
  /// Its hosts and, if it is emitted, itself.
  std::vector<unsigned> homesOf(size_t Function) const;
  /// The functions with one call in all, which \p Host has inlined.
  std::vector<unsigned> ownedBy(unsigned Host) const;

  /// How many calls of \p Function are left.
  unsigned callsOf(size_t Function) const { return NumCalls[Function]; }

private:
  void countCalls();
  void dropCollected();

  const SearchProblem *Problem;
  std::vector<Part> Parts;
  std::vector<std::vector<unsigned>> Hosts;
  std::vector<unsigned> NumCalls;
};

} // namespace poset

#endif // POSET_SEARCH_CODEMAP_H
