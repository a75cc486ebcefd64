//===- GlobalOptions.cpp - Set LLVM's options for a model -----------------===//

#include "Poset/Pipeline/GlobalOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include <set>

using namespace llvm;
using namespace poset;

static constexpr StringLiteral LinkOptionsAttribute = "poset-link-options";

Error poset::setGlobalOptions(ArrayRef<std::string> Options) {
  for (StringRef Text : Options) {
    auto [Name, Value] = Text.drop_front().split('=');
    cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
    if (!Option ||
        (!Option->getNumOccurrences() && Option->addOccurrence(0, Name, Value)))
      return createStringError("this LLVM does not accept " + Text);
  }
  return Error::success();
}

void poset::attachLinkOptions(Module &M, ArrayRef<std::string> Options) {
  std::string Text = join(Options, " ");
  for (Function &F : M)
    if (!Text.empty() && !F.isDeclaration())
      F.addFnAttr(LinkOptionsAttribute, Text);
}

Error poset::applyLinkOptions(Module &Merged) {
  std::set<StringRef> Carried;
  for (const Function &F : Merged)
    if (!F.isDeclaration())
      Carried.insert(F.getFnAttribute(LinkOptionsAttribute).getValueAsString());
  if (Carried.size() != 1)
    return Error::success();
  SmallVector<StringRef> Options;
  SplitString(*Carried.begin(), Options);
  return setGlobalOptions(
      std::vector<std::string>(Options.begin(), Options.end()));
}
