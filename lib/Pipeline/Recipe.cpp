//===- Recipe.cpp - A plan that is ready to be built ----------------------===//

#include "Poset/Pipeline/Recipe.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Drift.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

char NotApplicableError::ID;

const Point &Recipe::pointFor(const Function &F) const {
  const auto &Overrides = Orderings.Functions;
  FunctionKey Global{F.getName().str(), ""};
  if (!F.hasLocalLinkage())
    return Orderings.pointFor(Global);

  // The sources' root is wherever the checkout is, so a key's file matches the
  // end of the path. The longest match is the most specific.
  const Point *Best = &Orderings.Module;
  size_t Longest = 0;
  for (auto It = Overrides.upper_bound(Global);
       It != Overrides.end() && It->first.Symbol == Global.Symbol; ++It) {
    const std::string &File = It->first.File;
    if (File.size() > Longest &&
        matchesFile(sourcePath(*F.getParent()), File)) {
      Best = &It->second;
      Longest = File.size();
    }
  }
  return *Best;
}

bool Recipe::covers(const Module &M) const {
  return !OnlySources ||
         any_of(Sources, [Path = sourcePath(M)](const SourceFile &S) {
           return matchesFile(Path, S.File);
         });
}

Phase poset::orderingsOf(const Model &M, bool Minimize) {
  if (M.Verified && !Minimize)
    return M.Verified->Compile;
  return {minimize(M.Predictor, M.Words.reference()).Where, {}};
}

std::vector<std::string> poset::optionsOf(const Vocabulary &Words,
                                          const Point &X) {
  std::vector<std::string> Options;
  for (auto [P, Number] : zip(Words.Parameters, X.Values))
    if (Number && isOption(scopeOf(P)))
      Options.push_back("-" + P.Name + "=" + plainText(P.Values[Number - 1]));
  return Options;
}

Point poset::linkPart(const Vocabulary &Words, Point X) {
  X.Slots.clear();
  for (auto [P, Number] : zip(Words.Parameters, X.Values))
    if (scopeOf(P) != Scope::LateOption)
      Number = 0;
  return X;
}

static Expected<Recipe> makeRecipe(Model M, bool Minimize, bool IsBuiltin) {
  if (M.Kind != PipelineKind)
    return createStringError("a model of kind '" + M.Kind +
                             "' does not describe an LLVM pipeline");
  Expected<OptimizationLevel> Level = parseLevel(M.Level);
  if (!Level)
    return Level.takeError();
  // It promises nothing about any one program, so it serves any LLVM and
  // target.
  if (IsBuiltin) {
    Vocabulary Words = stockVocabulary(*Level);
    Phase Orderings = carryOver(orderingsOf(M, Minimize), M.Words, Words);
    return Recipe{*Level, std::move(Words), std::move(Orderings)};
  }
  StringRef Major =
      M.Provenance.getString("llvm").value_or("").split('.').first;
  if (!Major.empty() && Major != utostr(LLVM_VERSION_MAJOR))
    return make_error<NotApplicableError>("it was trained with LLVM " + Major +
                                          ", not " + Twine(LLVM_VERSION_MAJOR) +
                                          " (retrain with --from)");
  if (Error E = checkAllowed(M.Words))
    return E;
  Recipe R{*Level,
           M.Words,
           orderingsOf(M, Minimize),
           M.Verified.value_or(Plan()).Choices,
           std::move(M.Sources),
           M.OnlySources,
           M.Provenance.getString("target").value_or("").str()};
  if (M.Verified && M.Verified->Link)
    R.LinkOptions = optionsOf(M.Words, M.Verified->Link->Module);
  return R;
}

Expected<Recipe> poset::readRecipe(StringRef Path, bool Minimize,
                                   std::string *Digest) {
  Expected<Model> M = readModel(Path, Digest);
  if (!M)
    return M.takeError();
  Expected<Recipe> R =
      makeRecipe(std::move(*M), Minimize, Path.starts_with(BuiltinPrefix));
  if (!R && !R.errorIsA<NotApplicableError>())
    return createFileError(Path, R.takeError());
  return R;
}
