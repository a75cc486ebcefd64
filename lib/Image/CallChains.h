//===- CallChains.h - How deep calls go -------------------------*- C++ -*-===//

#ifndef POSET_IMAGE_CALLCHAINS_H
#define POSET_IMAGE_CALLCHAINS_H

#include "Poset/Image/Image.h"

namespace poset {

/// The stack that each function of an image takes, with all that it calls
/// directly. Functions are known by their indices among its symbols.
class CallChains {
public:
  explicit CallChains(const Image &Built);

  uint64_t depthOf(int Function) const { return Nodes[Function].Bytes; }
  /// The function whose chain is deepest, or NoSymbol if there is none.
  int deepest() const { return Deepest; }
  /// Each function comes before its callers, unless they are on one cycle.
  llvm::ArrayRef<int> calleesFirst() const { return Completed; }
  /// \p Function, and the rest of its deepest chain.
  std::vector<int> chainFrom(int Function) const;
  /// Whether it is on a cycle of calls that takes more stack each time round.
  bool isRecursive(int Function) const { return Nodes[Function].Cycle; }
  bool shareCycle(int A, int B) const {
    return isRecursive(A) && Nodes[A].Cycle == Nodes[B].Cycle;
  }

  /// How deep the stack is at a way out of the image, and which callee leads
  /// there.
  struct Exit {
    uint64_t Depth = 0;
    int Next = NoSymbol;
  };
  static constexpr llvm::StringLiteral AnyPointer = "*";
  using Exits = std::map<llvm::StringRef, Exit>;
  /// For each function, the deepest call that it leads to of each symbol from
  /// elsewhere. Calls through pointers are under AnyPointer, and its own
  /// deepest chain under "".
  std::vector<Exits> findExits() const;

  struct Node {
    std::vector<const Node *> Callees;
    uint64_t Bytes = 0;
    int Next = NoSymbol;
    /// The same for all on one cycle, and otherwise zero.
    unsigned Cycle = 0;
    bool IsDone = false;
  };

private:
  void complete(int Function);

  const Image &Built;
  std::vector<Node> Nodes;
  std::vector<int> Completed;
  int Deepest = NoSymbol;
};

} // namespace poset

#endif // POSET_IMAGE_CALLCHAINS_H
