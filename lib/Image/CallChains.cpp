//===- CallChains.cpp - How deep calls go ---------------------------------===//

#include "CallChains.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/ADT/SCCIterator.h"
#include <set>

using namespace llvm;
using namespace poset;

template <> struct llvm::GraphTraits<const CallChains::Node *> {
  using NodeRef = const CallChains::Node *;
  using ChildIteratorType = std::vector<NodeRef>::const_iterator;

  // NOLINTBEGIN(readability-identifier-naming)
  static NodeRef getEntryNode(NodeRef N) { return N; }
  static ChildIteratorType child_begin(NodeRef N) { return N->Callees.begin(); }
  static ChildIteratorType child_end(NodeRef N) { return N->Callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

/// All its callees are complete, other than some that lead back to it.
void CallChains::complete(int Function) {
  const FunctionCode &Code = *Built.Symbols[Function].Code;
  Node &Own = Nodes[Function];
  // The frame counts what the routines that save registers take.
  Own.Bytes = Code.Frame;
  for (const ImageCall &Call : Code.Calls)
    if (Call.Target != NoSymbol && !savesRegisters(Call.Name) &&
        Nodes[Call.Target].IsDone &&
        Call.Depth + Nodes[Call.Target].Bytes > Own.Bytes) {
      Own.Bytes = Call.Depth + Nodes[Call.Target].Bytes;
      Own.Next = Call.Target;
    }
  Own.IsDone = true;
  Completed.push_back(Function);
  if (Deepest == NoSymbol || Own.Bytes >= Nodes[Deepest].Bytes)
    Deepest = Function;
}

CallChains::CallChains(const Image &Built)
    : Built(Built), Nodes(Built.Symbols.size()) {
  auto IndexOf = [&](const Node *N) { return int(N - Nodes.data()); };
  Node Root;
  for (auto [F, Own] : zip(Built.Symbols, Nodes)) {
    if (!F.Code || savesRegisters(F.Name))
      continue;
    Root.Callees.push_back(&Own);
    for (const ImageCall &Call : F.Code->Calls)
      if (Call.Target != NoSymbol && !savesRegisters(Call.Name))
        Own.Callees.push_back(&Nodes[Call.Target]);
  }
  // Where a cycle is cut must not depend on the layout.
  auto ByName = [&](const Node *A, const Node *B) {
    return std::tie(Built.Symbols[IndexOf(A)].Name, A) <
           std::tie(Built.Symbols[IndexOf(B)].Name, B);
  };
  sort(Root.Callees, ByName);
  for (Node &Own : Nodes)
    sort(Own.Callees, ByName);

  unsigned NumCycles = 0;
  for (auto Group = scc_begin<const Node *>(&Root);
       !Group.isAtEnd() && Group->front() != &Root; ++Group) {
    bool TakesStack = false;
    for (const Node *Member : *Group)
      for (const ImageCall &Call : Built.Symbols[IndexOf(Member)].Code->Calls)
        TakesStack |= Call.Target != NoSymbol && !savesRegisters(Call.Name) &&
                      !Nodes[Call.Target].IsDone &&
                      (Call.Returns || Call.Depth);
    NumCycles += TakesStack;
    for (const Node *Member : *Group) {
      Nodes[IndexOf(Member)].Cycle = TakesStack ? NumCycles : 0;
      complete(IndexOf(Member));
    }
  }
}

std::vector<int> CallChains::chainFrom(int Function) const {
  std::vector<int> Chain;
  for (; Function != NoSymbol; Function = Nodes[Function].Next)
    Chain.push_back(Function);
  return Chain;
}

std::vector<CallChains::Exits> CallChains::findExits() const {
  std::vector<Exits> All(Nodes.size());
  for (int Function : Completed) {
    const FunctionCode &Code = *Built.Symbols[Function].Code;
    Exits Own{{"", {Code.Frame}}};
    auto Add = [&](StringRef Name, Exit Way) {
      if (Exit &Known = Own[Name]; Way.Depth >= Known.Depth)
        Known = Way;
    };
    auto Follow = [&](const ImageCall &Call, uint64_t Depth) {
      if (Call.Target != NoSymbol)
        for (const auto &[Name, Way] : All[Call.Target])
          Add(Name, {Depth + Way.Depth, Call.Target});
      else if (!savesRegisters(Call.Name))
        Add(Call.Name, {Depth});
    };
    for (const ImageCall &Call : Code.Calls)
      Follow(Call, Call.Depth);
    if (Code.has(trait::CallsIndirectly)) {
      Add(AnyPointer, {Code.Frame});
      // Thumb code keeps a function that it calls often in a register.
      for (const ImageCall &Mention : Code.Mentions)
        Follow(Mention, Code.Frame);
    }
    All[Function] = std::move(Own);
  }
  return All;
}

std::optional<StackUse> poset::measureStack(const Image &Built) {
  CallChains Chains(Built);
  if (Chains.deepest() == NoSymbol ||
      !Built.Symbols[Chains.deepest()].Code->has(trait::Decoded))
    return std::nullopt;

  StackUse Use{{}, Chains.depthOf(Chains.deepest())};
  for (int Index : Chains.chainFrom(Chains.deepest()))
    Use.Chain.push_back(Built.Symbols[Index].Name);
  std::set<std::string> Unknown, Indirect, Recursive;
  for (auto [Index, F] : enumerate(Built.Symbols)) {
    if (!F.Code || savesRegisters(F.Name))
      continue;
    Use.Frames[F.Name] = std::max(Use.Frames[F.Name], F.Code->Frame);
    if (F.Code->has(trait::DynamicFrame))
      Unknown.insert(F.Name);
    for (const ImageCall &Call : F.Code->Calls)
      if (Call.Target == NoSymbol)
        Unknown.insert(Call.Name);
    if (F.Code->has(trait::CallsIndirectly | trait::JumpsIndirectly))
      Indirect.insert(F.Name);
    if (Chains.isRecursive(int(Index)))
      Recursive.insert(F.Name);
  }
  Use.Unknown.assign(Unknown.begin(), Unknown.end());
  Use.Indirect.assign(Indirect.begin(), Indirect.end());
  Use.Recursive.assign(Recursive.begin(), Recursive.end());
  return Use;
}
