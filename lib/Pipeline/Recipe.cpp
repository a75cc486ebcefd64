//===- Recipe.cpp - A plan that is ready to be built ----------------------===//

#include "Poset/Pipeline/Recipe.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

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
    SmallString<256> Source(F.getParent()->getSourceFileName());
    if (sys::fs::make_absolute(Source))
      break;
    sys::path::remove_dots(Source, /*remove_dot_dot=*/true);
    const std::string &File = It->first.File;
    if (File.size() > Longest && Source.ends_with("/" + File)) {
      Best = &It->second;
      Longest = File.size();
    }
  }
  return *Best;
}

Expected<Recipe> poset::makeRecipe(Model M, bool Minimize) {
  if (M.Kind != PipelineKind)
    return createStringError("a model of kind '" + M.Kind +
                             "' does not describe an LLVM pipeline");
  Expected<OptimizationLevel> Level = parseLevel(M.Level);
  if (!Level)
    return Level.takeError();
  if (Error E = checkAllowed(M.Words))
    return E;
  Phase Orderings =
      M.Verified && !Minimize
          ? std::move(M.Verified->Compile)
          : Phase{minimize(M.Predictor, M.Words.reference()).Where, {}};
  return Recipe{*Level, std::move(M.Words), std::move(Orderings)};
}
