//===- CodeMap.cpp - Where each function's code is ------------------------===//

#include "CodeMap.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace poset;

using FunctionSet = SetVector<unsigned, std::vector<unsigned>>;

CodeMap::CodeMap(const SearchProblem &Problem) : Problem(&Problem) {
  for (auto [Index, F] : enumerate(Problem.Starts)) {
    Parts.push_back({unsigned(Index), F.Bytes});
    Parts.back().Time = F.Time;
  }
  // Each callee that is emitted is taken to be called.
  for (Part &Own : Parts) {
    FunctionSet Inside;
    Inside.insert(Own.Function);
    for (size_t I = 0; Own.Bytes && I != Inside.size(); ++I)
      for (unsigned Callee : Problem.Functions[Inside[I]].Callees) {
        if (isEmitted(Callee))
          Own.Calls.push_back(Callee);
        else
          Inside.insert(Callee);
      }
    sort(Own.Calls);
  }
  dropCollected();
}

CodeMap::CodeMap(const SearchProblem &Problem, ArrayRef<Part> Listed)
    : Problem(&Problem), Parts(Problem.Functions.size()) {
  // A function may have clones.
  for (const Part &Clone : Listed) {
    Part &Own = Parts[Clone.Function];
    Own.Bytes += Clone.Bytes;
    Own.Frame = std::max(Own.Frame, Clone.Frame);
    Own.Code += Clone.Code;

    append_range(Own.Calls, Clone.Calls);
    sort(Own.Calls);
    Own.Time += Clone.Time;
    Own.Error = std::max(Own.Error, Clone.Error);
  }
  dropCollected();
}

/// Does to the parts what the linker will do.
void CodeMap::dropCollected() {
  FunctionSet Kept;
  for (auto [Index, F] : enumerate(Problem->Starts))
    if (!F.IsCollected)
      Kept.insert(Index);
  for (size_t I = 0; I != Kept.size(); ++I)
    Kept.insert(Parts[Kept[I]].Calls.begin(), Parts[Kept[I]].Calls.end());
  for (unsigned Function = 0; Function != size(); ++Function)
    if (!Kept.contains(Function))
      Parts[Function] = {};
  countCalls();
}

void CodeMap::countCalls() {
  NumCalls.assign(size(), 0);
  for (const Part &Own : Parts)
    for (unsigned Callee : Own.Calls)
      ++NumCalls[Callee];
}

void CodeMap::findHosts() {
  countCalls();
  Hosts.assign(size(), {});
  for (unsigned Host = 0; Host != size(); ++Host) {
    const Part &Own = Parts[Host];
    FunctionSet Inside;
    Inside.insert(Host);
    for (size_t I = 0; Own.Bytes && I != Inside.size(); ++I)
      for (unsigned Callee : Problem->Functions[Inside[I]].Callees)
        // If the callee is the larger, its call was dead and was not inlined.
        if (!binary_search(Own.Calls, Callee) &&
            Parts[Callee].Bytes <= Own.Bytes && Inside.insert(Callee))
          Hosts[Callee].push_back(Host);
  }
}

std::vector<unsigned> CodeMap::homesOf(size_t Function) const {
  std::vector<unsigned> Homes = Hosts[Function];
  if (isEmitted(Function))
    Homes.push_back(Function);
  return Homes;
}

std::vector<unsigned> CodeMap::ownedBy(unsigned Host) const {
  FunctionSet Owned;
  Owned.insert(Host);
  for (size_t I = 0; I != Owned.size(); ++I) {
    ArrayRef<unsigned> Callees = Problem->Functions[Owned[I]].Callees;
    for (unsigned Callee : Callees)
      if (!isEmitted(Callee) &&
          Problem->Functions[Callee].Callers.size() == 1 &&
          count(Callees, Callee) == 1)
        Owned.insert(Callee);
  }
  return Owned.getArrayRef().drop_front();
}
