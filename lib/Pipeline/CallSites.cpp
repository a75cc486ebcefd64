//===- CallSites.cpp - Who calls whom -------------------------------------===//

#include "Poset/Pipeline/CallSites.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

CallCounts poset::countCalls(Module &M) {
  CallCounts Counts;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    auto &Own = Counts[stemOf(F.getName()).str()];
    for (CallBase *Call : numberedCalls(F))
      ++Own[stemOf(Call->getCalledFunction()->getName()).str()];
  }
  return Counts;
}

std::vector<StringRef>
poset::findInlined(StringRef Host, const CallCounts &Written,
                   const std::map<std::string, unsigned> &Left) {
  std::vector<StringRef> Parts{Host};
  StringSet<> Seen{Host};
  for (size_t I = 0; I != Parts.size(); ++I)
    if (auto Calls = Written.find(Parts[I].str()); Calls != Written.end())
      for (const auto &[Callee, Count] : Calls->second)
        if (auto It = Left.find(Callee);
            (It == Left.end() || It->second < Count) && Written.count(Callee) &&
            Seen.insert(Callee).second)
          Parts.emplace_back(Callee);
  return Parts;
}
