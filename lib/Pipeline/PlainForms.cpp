//===- PlainForms.cpp - The same without the plugin -----------------------===//

#include "Poset/Pipeline/PlainForms.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace poset;

/// The option of LLVM's that gives \p Value to \p P, or the empty string.
static std::string optionFor(const Parameter &P, const json::Value &Value) {
  const ParameterInfo &Info = infoOf(P);
  if (Info.Means == Mechanism::Alignment)
    return "-align-all-functions=" +
           std::to_string(Log2_64(*Value.getAsInteger()));
  // Without the plugin, nothing guards the code generator.
  unsigned Unsafe =
      risk::Retired | risk::Unaligns | (Info.isLate() ? risk::Guarded : 0);
  return (Info.isOption() || Info.Means == Mechanism::InlineThreshold) &&
                 !(Info.Risks & Unsafe)
             ? "-" + P.Name + "=" + plainText(Value)
             : "";
}

std::vector<std::string> poset::portableOptions(const Model &M) {
  Phase P = orderingsOf(M);
  // What suits a few hot functions does little harm to the speed of the rest.
  bool WithOverrides =
      M.Outcome && !StringRef(M.Outcome->Objective).ends_with("size");
  std::vector<std::string> Options;
  for (auto [Index, Own] : enumerate(M.Vocab.Parameters)) {
    std::map<unsigned, size_t> Votes;
    for (const Point &X : make_second_range(P.Functions))
      if (WithOverrides && X.Values[Index])
        ++Votes[X.Values[Index]];
    unsigned Number = P.Module.Values[Index] || Votes.empty()
                          ? P.Module.Values[Index]
                          : max_element(Votes, less_second())->first;
    if (Number)
      Options.push_back(optionFor(Own, Own.Values[Number - 1]));
  }
  erase(Options, "");
  return Options;
}

Command poset::optionFlags(ArrayRef<std::string> Options, bool UsesLTO) {
  if (Options.empty())
    return {};
  Command Flags{"--start-no-unused-arguments"};
  for (const std::string &Option : Options) {
    Flags.insert(Flags.end(), {"-mllvm", Option});
    if (UsesLTO)
      Flags.push_back("-Wl,--plugin-opt=" + Option);
  }
  Flags.emplace_back("--end-no-unused-arguments");
  return Flags;
}

void poset::remarkPlainForm(const Function &F, const Twine &Text,
                            const DebugLoc &Where) {
  if (!OptimizationRemarkEmitter::allowExtraAnalysis(F, RemarkPass))
    return;
  using Argument = DiagnosticInfoOptimizationBase::Argument;
  OptimizationRemark Remark(RemarkPass, "PlainForm",
                            Where ? DiagnosticLocation(Where)
                                  : DiagnosticLocation(F.getSubprogram()),
                            &F.getEntryBlock());
  Remark << "'" << Argument("Function", F.getName()) << "'" << SameAs << "'"
         << Argument("Text", Text.str()) << "'";
  F.getContext().diagnose(Remark);
}

/// The contents of the attribute that gives \p Value by \p Means, or the empty
/// string.
static std::string attributeFor(Mechanism Means, const std::string &Value) {
  switch (Means) {
  case Mechanism::Inlining:
    return Value == NeverInline ? "noinline" : "always_inline";
  case Mechanism::Alignment:
    return "aligned(" + Value + ")";
  case Mechanism::TuneCPU:
    return "target(\"tune=" + Value + "\")";
  case Mechanism::SizeAttribute:
  case Mechanism::LateSizeAttribute:
    return Value == "minsize" ? Value : "";
  case Mechanism::SecondVersion:
    return R"(target_clones("default", "avx2"))";
  default:
    return "";
  }
}

void poset::remarkPlainForms(const Function &F, const ResolvedPlan &R) {
  for (auto [P, Number, Shared] : zip(R.Vocab.Parameters, R.pointFor(F).Values,
                                      R.Orderings.Module.Values)) {
    if (!Number || Number == Shared)
      continue;
    const json::Value &Value = P.Values[Number - 1];
    if (std::string Text = attributeFor(infoOf(P).Means, plainText(Value));
        !Text.empty())
      remarkPlainForm(F, "__attribute__((" + Text + "))");
    else if (Text = optionFor(P, Value); !Text.empty())
      remarkPlainForm(F, "-mllvm " + Text);
  }
}
