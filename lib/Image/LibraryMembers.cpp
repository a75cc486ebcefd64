//===- LibraryMembers.cpp - What prebuilt libraries cost ------------------===//

#include "ImagePair.h"

using namespace llvm;
using namespace poset;

/// Null if \p F is the program's own.
static const std::string *memberOf(const ImageSymbol &F, const Image &Built) {
  auto Next = Built.LibraryParts.upper_bound(F.Address);
  if (Next == Built.LibraryParts.begin())
    return nullptr;
  const auto &[Address, Part] = *std::prev(Next);
  return F.Address - Address < Part.second ? &Part.first : nullptr;
}

std::vector<LibraryMember> poset::findLibraryMembers(const Image &Built) {
  std::map<std::string, LibraryMember> ByName;
  for (const auto &[Name, Bytes] : make_second_range(Built.LibraryParts))
    ByName.try_emplace(Name, LibraryMember{Name}).first->second.Bytes += Bytes;

  // Breadth first, so that each member is put down to its nearest cause.
  struct Visit {
    const ImageSymbol *Function;
    StringRef Caller, Callee;
  };
  std::vector<Visit> Queue;
  for (const ImageSymbol &F : Built.Symbols)
    if (F.Code && !memberOf(F, Built) && !isOutlined(F.Name))
      Queue.push_back({&F, F.Name, ""});
  std::vector<bool> IsSeen(Built.Symbols.size());
  for (size_t I = 0; I != Queue.size(); ++I) {
    Visit From = Queue[I];
    for (const ImageCall &Use : usesOf(*From.Function)) {
      if (Use.Target == NoSymbol)
        continue;
      const ImageSymbol &Next = Built.Symbols[Use.Target];
      const std::string *Member = memberOf(Next, Built);
      if (IsSeen[Use.Target] || (!Member && !isOutlined(Next.Name)))
        continue;
      IsSeen[Use.Target] = true;
      StringRef Callee =
          Member && From.Callee.empty() ? StringRef(Next.Name) : From.Callee;
      Queue.push_back({&Next, From.Caller, Callee});
      if (Member && ByName[*Member].Caller.empty()) {
        ByName[*Member].Caller = From.Caller;
        ByName[*Member].Callee = Callee;
      }
    }
  }

  std::vector<LibraryMember> Members;
  append_range(Members, make_second_range(ByName));
  sort(Members, [](const LibraryMember &A, const LibraryMember &B) {
    return std::tie(B.Bytes, A.Name) < std::tie(A.Bytes, B.Name);
  });
  return Members;
}
