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
