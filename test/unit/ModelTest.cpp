//===- ModelTest.cpp - Tests of the Model library -------------------------===//

#include "Poset/Model/Model.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace poset;
using testing::HasSubstr;

static Model fullModel() {
  Model M;
  M.Level = "O3";
  M.Vocab.Slots = {{"a", "sroa", "modify-cfg", Nesting::Function},
                   {"m", "globalopt", "", Nesting::Module},
                   {"b", "licm", "", Nesting::LoopMSSA},
                   {"c", "gvn", "", Nesting::Function, true},
                   {"unused", "gvn", "", Nesting::Function, true}};
  M.Vocab.Parameters = {{"width", {2, 4}}, {"mode", {"x"}}};
  M.Predictor = {0.25,
                 {{{{Atom::Dropped, 0}, {Atom::Inverted, 3, 2}}, -0.1},
                  {{{Atom::Present, 3}, {Atom::Value, 0, 2}}, 1.0 / 3}}};
  Phase Compile{{{0, 1, 2}, {1, 0}},
                {{{"f\"\n", "dir/x.c"}, {{2, 1, 3}, {0, 1}}}}};
  M.Verified = {Compile, std::nullopt, Phase{{{1}, {0, 0}}, {}},
                json::Object{{"k", 3}}};
  M.Outcome = {true, "time", 2, 1, 0.5, 0.4, 0.6, true, ""};
  M.Provenance = json::Object{{"seed", 1}};
  return M;
}

/// The error from reading \p M with \p Old replaced by \p New.
static std::string errorAfter(StringRef Old, StringRef New,
                              const Model &M = fullModel()) {
  std::string Text = modelText(M);
  return toString(
      parseModel(Text.replace(Text.find(Old), Old.size(), New)).takeError());
}

TEST(Model, RoundTrips) {
  Model Written = fullModel();
  Model Read = cantFail(parseModel(modelText(Written)));
  EXPECT_EQ(modelText(Read), modelText(Written));
  EXPECT_EQ(Read.Vocab.Slots.size(), 4U);
  EXPECT_EQ(Read.Predictor.Terms[1].Weight, 1.0 / 3);
  Plan Before = Written.Verified.value_or(Plan());
  Plan After = Read.Verified.value_or(Plan());
  EXPECT_EQ(After.Compile.Functions, Before.Compile.Functions);
  EXPECT_EQ(After.Link.value_or(Phase()).Module.Slots, Ordering{1});
  EXPECT_EQ(After.Choices.getInteger("k"), 3);
}

TEST(Model, EveryPrefixIsRefused) {
  std::string Text = modelText(fullModel());
  for (size_t Size = 0; Size + 1 < Text.size(); ++Size)
    EXPECT_TRUE(errorToBool(parseModel(Text.substr(0, Size)).takeError()));
}

TEST(Model, ErrorsNameTheirCause) {
  EXPECT_THAT(errorAfter(R"(["a", "m", "b"])", R"(["a", "m", "b", "a"])"),
              HasSubstr("'a' is listed twice"));
  EXPECT_THAT(errorAfter(R"("drop": [)", R"("drop": ["c", )"),
              HasSubstr("does not fit"));
  EXPECT_THAT(errorAfter(R"("id": "c")", R"("id": "b")"),
              HasSubstr("repeated name at model.vocabulary.slots[3]"));
  EXPECT_THAT(errorAfter(R"(["c", "b"])", R"(["b", "c"])"),
              HasSubstr("is not an atom"));
  EXPECT_THAT(errorAfter(R"("value": 4)", R"("value": 5)"),
              HasSubstr("no value 5 for parameter 'width'"));
  EXPECT_THAT(errorAfter(R"("weight": -)", R"("weight": 1e999, "x": -)"),
              HasSubstr("finite weight"));
}

TEST(Model, OverridesShareTheSkeleton) {
  Model M = fullModel();
  M.Verified = {{{{0, 1}, {0, 0}}, {{{"f", ""}, {{0}, {0, 0}}}}}};
  EXPECT_THAT(toString(parseModel(modelText(M)).takeError()),
              HasSubstr("changes module or CGSCC passes"));
}

static Model sharingModel() {
  Model M = fullModel();
  Phase Compile{{{0, 1, 2}, {1, 0}}, {}};
  const Point Points[] = {{{2, 1, 3}, {0, 1}}, {{3, 0, 1}, {2, 0}}};
  for (unsigned I = 0; I != 100; ++I)
    Compile.Functions[{"f" + std::to_string(I), I % 3 ? "" : "x.c"}] =
        Points[I % 2];
  M.Verified = {Compile};
  M.SharesOverrides = true;
  return M;
}

TEST(Model, SharedOverridesRoundTripAndAreDecodedOnDemand) {
  std::string Text = modelText(sharingModel());
  EXPECT_THAT(Text, HasSubstr(R"("shared-overrides")"));
  Model Whole = cantFail(parseModel(Text));
  EXPECT_EQ(Whole.Verified.value_or(Plan()).Compile.Functions,
            sharingModel().Verified.value_or(Plan()).Compile.Functions);

  SharedOverrides Deferred;
  Model Lazy = cantFail(parseModel(Text, &Deferred));
  Phase Compile = Lazy.Verified.value_or(Plan()).Compile;
  EXPECT_TRUE(Compile.Functions.empty());
  cantFail(Deferred.addTo(Lazy.Vocab, Compile,
                          [](StringRef Symbol) { return Symbol == "f7"; }));
  EXPECT_EQ(Compile.Functions.size(), 1U);
}

TEST(Model, ErrorsInSharedOverridesNameTheirCause) {
  auto After = [](StringRef Old, StringRef New) {
    return errorAfter(Old, New, sharingModel());
  };
  EXPECT_THAT(After(R"("f7": ")", R"("f7": "99 )"),
              HasSubstr("'99', which is not the number of an edit"));
  EXPECT_THAT(After(R"("f7": ")", R"("f7": 1, "g": ")"),
              HasSubstr("'f7' needs a text"));
  EXPECT_THAT(After(R"("drop a")", R"("drop z")"), HasSubstr("is no edit"));
  EXPECT_THAT(After(R"("drop a")", R"("drop m")"), HasSubstr("the override"));
}
