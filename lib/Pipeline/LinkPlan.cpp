//===- LinkPlan.cpp - Carry a plan to an LTO link -------------------------===//

#include "LinkPlan.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Pipeline/Rehearsal.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

static constexpr StringLiteral PlansName = "poset.link", KeyName = "poset.key",
                               OpenName = "poset.open";

namespace poset {
/// The part of a link plan that is the same in every file.
struct LinkHeader {
  std::string Level;
  Vocabulary Vocab;
  std::string ModulePlan;
  LinkPlan Rest;

  template <typename IO> void mapFields(IO &Map) {
    Map("level", Level)("vocabulary", Vocab)("module", ModulePlan);
    Map("unroll", Rest.Host.Unroll)("vectorize", Rest.Host.Vectorize);
    Map("slp", Rest.Host.SLP)("stock", Rest.KeepsStockPasses);
    Map("unoptimized", Rest.IsUnoptimized)("only-sources", Rest.OnlySources);
    Map("roles", Rest.Own.Roles).optional("tries", Rest.Tries);
  }
};
} // namespace poset

std::optional<LinkPlan> poset::splitForLTO(ResolvedPlan &R,
                                           const HostOptions &Host) {
  std::optional<StringRef> Passes =
      valueOf(Mechanism::LinkPasses, R.Vocab, R.Orderings.Module).getAsString();
  std::optional<LinkPlan> Rest;
  if (R.reachesLinker()) {
    Rest = {{R.Level, R.Vocab, R.Link.value_or(R.Orderings)}, Host};
    Rest->Own.Roles = R.Roles;
    Rest->KeepsStockPasses = !R.Link && Passes == "stock";
    // A thin link runs only the late half of an ordering.
    Rest->IsUnoptimized = !R.PreLink && Passes == "instead" && !Host.isThin();
  }
  if (R.PreLink)
    R.Orderings = *R.PreLink;
  if (Rest && Rest->IsUnoptimized)
    R.Orderings.clearSlots();
  return Rest;
}

static MDNode *pairOf(LLVMContext &Context, StringRef First, StringRef Second) {
  return MDNode::get(
      Context, {MDString::get(Context, First), MDString::get(Context, Second)});
}

void poset::carryKey(Function &F, const FunctionKey &Key) {
  F.setMetadata(KeyName, pairOf(F.getContext(), Key.Symbol, Key.File));
}

bool poset::isOpenToTries(const Function &F) { return F.getMetadata(OpenName); }

void poset::openToTries(Function &F) {
  F.setMetadata(OpenName, MDNode::get(F.getContext(), {}));
}

void poset::clearTries(Module &M) {
  for (Function &F : M)
    for (StringRef Name : {KeyName, OpenName})
      F.setMetadata(Name, nullptr);
}

void poset::attachLinkPlan(Module &M, const LinkPlan &P) {
  const Phase &Whole = P.Own.Orderings;
  DenseMap<const Point *, FunctionKey> Keys;
  for (const auto &[Key, X] : Whole.Functions)
    Keys[&X] = Key;

  Phase Used{Whole.Module, {}};
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    const Point &X = P.Own.overrideFor(F);
    FunctionKey Key = Keys.lookup(&X);
    if (!Key.Symbol.empty())
      Used.Functions[Key] = X;
    if (!carriedKey(F))
      carryKey(F, Key);
  }
  PlanCodec Codec(P.Own.Vocab);
  LinkHeader Header{levelName(P.Own.Level), P.Own.Vocab,
                    Codec.encodeAsText({{Whole.Module, {}}}), P};
  M.getOrInsertNamedMetadata(PlansName)->addOperand(pairOf(
      M.getContext(), toText(Header), Codec.encodeAsText({std::move(Used)})));
}

static std::pair<StringRef, StringRef> readPair(const MDNode &Node) {
  auto Text = [&](unsigned Index) {
    auto *Given = Index < Node.getNumOperands()
                      ? dyn_cast_or_null<MDString>(Node.getOperand(Index))
                      : nullptr;
    return Given ? Given->getString() : "";
  };
  return {Text(0), Text(1)};
}

std::optional<FunctionKey> poset::carriedKey(const Function &F) {
  const MDNode *Key = F.getMetadata(KeyName);
  if (!Key)
    return std::nullopt;
  auto [Symbol, File] = readPair(*Key);
  return FunctionKey{Symbol.str(), File.str()};
}

/// An object file is no more trusted than a model.
static Expected<LinkPlan> decodeLinkPlan(LinkHeader Header,
                                         ArrayRef<StringRef> Parts) {
  ResolvedPlan &R = Header.Rest.Own;
  if (Error E = joinErrors(parseLevel(Header.Level).moveInto(R.Level),
                           checkAllowed(Header.Vocab)))
    return E;
  if (Header.Rest.Tries > ResolvedPlan::MaxTries)
    return createStringError("it has too many tries");
  R.Vocab = std::move(Header.Vocab);
  PlanCodec Codec(R.Vocab);
  for (StringRef Text : Parts) {
    Expected<Plan> Part = Codec.decodePlanText(Text);
    if (!Part)
      return Part.takeError();
    if (Text.data() == Parts.front().data())
      R.Orderings.Module = Part->Compile.Module;
    if (Part->Compile.Module != R.Orderings.Module)
      return createStringError("its files disagree");
    R.Orderings.Functions.merge(Part->Compile.Functions);
  }
  return std::move(Header.Rest);
}

Expected<CarriedPlans> poset::readLinkPlans(const Module &M) {
  std::map<StringRef, std::vector<StringRef>> ByHeader;
  if (const NamedMDNode *All = M.getNamedMetadata(PlansName))
    for (auto [Header, Part] : map_range(
             All->operands(), [](const MDNode *N) { return readPair(*N); }))
      ByHeader[Header].push_back(Part);

  bool HasOtherCode = any_of(M, [](const Function &F) {
    return !F.isDeclarationForLinker() && !carriedKey(F);
  });
  CarriedPlans Found;
  for (const auto &[Text, Parts] : ByHeader) {
    auto Header = decodeAs<LinkHeader>(parseBoundedJSON(Text), "plan");
    if (!Header)
      return Header.takeError();
    Found.AnyUnoptimized |= Header->Rest.IsUnoptimized;
    Found.AnyTries |= Header->Rest.Tries != 0;
    if (ByHeader.size() == 1 && !(Header->Rest.OnlySources && HasOtherCode))
      if (Error E =
              decodeLinkPlan(std::move(*Header), Parts).moveInto(Found.Agreed))
        return E;
  }
  return Found;
}
