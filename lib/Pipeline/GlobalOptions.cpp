//===- GlobalOptions.cpp - Set LLVM's options for a model -----------------===//

#include "Poset/Pipeline/GlobalOptions.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Catalogue.h"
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

FunctionOptions::FunctionOptions(const Vocabulary &Vocab, const Point &Own,
                                 const Point &Shared) {
  for (auto [P, Number, Usual] :
       zip(Vocab.Parameters, Own.Values, Shared.Values)) {
    if (Number == Usual || !infoOf(P).isOption() ||
        infoOf(P).Site != ParameterInfo::SiteKind::Either)
      continue;
    auto Text = [&Listed = P.Values](uint8_t Value) {
      return Value ? plainText(Listed[Value - 1]) : "";
    };
    // Only what the user gives has a position on a command line.
    if (cl::Option *Option = cl::getRegisteredOptions().lookup(P.Name);
        Option && !(Option->getNumOccurrences() && Option->getPosition()))
      Options.push_back({Option, Text(Number), Text(Usual)});
  }
}

static void replaceValue(cl::Option &Option, StringRef Value) {
  Option.reset();
  if (!Value.empty())
    Option.addOccurrence(0, Option.ArgStr, Value);
}

void FunctionOptions::enter() const {
  for (const Values &Each : Options)
    replaceValue(*Each.Option, Each.Own);
}

void FunctionOptions::leave() const {
  for (const Values &Each : Options)
    replaceValue(*Each.Option, Each.Shared);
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
