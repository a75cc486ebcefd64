//===- CallSites.cpp - Who calls whom -------------------------------------===//

#include "Poset/Pipeline/CallSites.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/raw_ostream.h"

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
                   const CallCounts &Left,
                   const std::map<std::string, unsigned> &LeftInHost) {
  std::vector<StringRef> Parts{Host}, Doubtful;
  StringSet<> Seen{Host};
  size_t Next = 0;
  auto FollowMissingCalls = [&] {
    for (; Next != Parts.size(); ++Next) {
      auto Calls = Written.find(Parts[Next].str());
      if (Calls == Written.end())
        continue;
      auto OwnCopy = Next ? Left.find(Calls->first) : Left.end();
      for (const auto &[Callee, Count] : Calls->second) {
        auto It = LeftInHost.find(Callee);
        if ((It != LeftInHost.end() && It->second >= Count) ||
            !Written.count(Callee))
          continue;
        if (OwnCopy != Left.end() && OwnCopy->second.count(Callee))
          Doubtful.emplace_back(Callee);
        else if (Seen.insert(Callee).second)
          Parts.emplace_back(Callee);
      }
    }
  };
  FollowMissingCalls();
  // A call also goes missing if it is dead, or is merged with another. That is
  // the likelier cause where a part's own copy still makes a call that the host
  // lacks. Following more than one such call would lead to most of a program.
  copy_if(Doubtful, std::back_inserter(Parts),
          [&](StringRef Callee) { return Seen.insert(Callee).second; });
  FollowMissingCalls();
  return Parts;
}

// Each field ends in a null byte, and an empty one ends a caller's callees.
std::string poset::writeCallCounts(const CallCounts &Calls) {
  std::string Bytes;
  raw_string_ostream OS(Bytes);
  for (const auto &[Caller, Callees] : Calls) {
    OS << Caller << '\0';
    for (const auto &[Callee, Count] : Callees)
      OS << Count << '\0' << Callee << '\0';
    OS << '\0';
  }
  return Bytes;
}

CallCounts poset::readCallCounts(StringRef Bytes) {
  auto Next = [&] {
    auto [Field, Rest] = Bytes.split('\0');
    Bytes = Rest;
    return Field;
  };
  CallCounts Calls;
  while (!Bytes.empty()) {
    std::map<std::string, unsigned> &Callees = Calls[Next().str()];
    for (unsigned Count = 0; to_integer(Next(), Count);)
      Callees[Next().str()] = Count;
  }
  return Calls;
}
