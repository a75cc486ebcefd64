//===- CompilerTest.cpp - Tests of building in process --------------------===//

#include "Poset/Build/Compiler.h"
#include "Poset/Order/Sampler.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"
#include "gtest/gtest.h"
#include <set>

using namespace llvm;
using namespace poset;

static const ExitOnError ExitOnErr;

/// Each unit has a function of its own, and a local one of the same name.
static constexpr StringLiteral UnitIR = R"(
  define internal i32 @scale(i32 %x) {
    %cell = alloca i32
    store i32 %x, ptr %cell
    %loaded = load i32, ptr %cell
    %product = mul i32 %loaded, 1NUMBER
    ret i32 %product
  }
  define i32 @sumNUMBER(i32 %count) {
  entry:
    br label %loop
  loop:
    %index = phi i32 [0, %entry], [%next, %loop]
    %sum = phi i32 [0, %entry], [%total, %loop]
    %term = call i32 @scale(i32 %index)
    %total = xor i32 %sum, %term
    %next = add i32 %index, 1
    %again = icmp slt i32 %next, %count
    br i1 %again, label %loop, label %exit
  exit:
    ret i32 %total
  })";

static Program writeUnits(const std::string &Directory) {
  Program P;
  P.Level = "O2";
  for (std::string Number : {"0", "1", "2"}) {
    std::string Path = formatv("{0}/{1}.ll", Directory, Number);
    ExitOnErr(writeScratchFile(Path, replaceAll(UnitIR, "NUMBER", Number)));
    P.Units.push_back({Path,
                       Number + ".ll",
                       Path,
                       {"-triple", sys::getDefaultTargetTriple(), "-O2",
                        "-funroll-loops", "-vectorize-loops"},
                       absolutePath("."),
                       InBuild.str() + "/" + Number + ".o"});
  }
  return P;
}

TEST(Compiler, ACachedBuildIsTheUncachedOne) {
  std::string Root = ExitOnErr(makeScratchDirectory());
  auto Discard = make_scope_exit([&] { discardDirectory(Root); });
  Program P = writeUnits(Root);
  std::unique_ptr<Compiler> Warm = ExitOnErr(Compiler::load(P, {}, Root));
  ResolvedPlan R{
      OptimizationLevel::O2, stockVocabulary(OptimizationLevel::O2), {}};
  R.Orderings.Module = R.Vocab.reference();

  Random Rng(1);
  std::set<std::string> Codes;
  for (unsigned Step = 0; Step != 30; ++Step) {
    // One function at a time, so that the other units can be reused.
    Point X = R.Orderings.Module;
    double Dropped = Rng.fraction();
    erase_if(X.Slots, [&](SlotIndex Index) {
      const Slot &S = R.Vocab.Slots[Index];
      return !S.isSkeleton() && optimizes(S) && Rng.chance(Dropped);
    });
    const FunctionTable &Functions = Warm->functions();
    R.Orderings.Functions[Functions[Rng.below(Functions.size())].Key] = X;

    std::string Own = Root + "/" + std::to_string(Step);
    Artifact Cached = ExitOnErr(Warm->build(R, Own + "/cached"));
    Artifact Fresh = ExitOnErr(
        ExitOnErr(Compiler::load(P, {}, Own))->build(R, Own + "/fresh"));
    EXPECT_EQ(toText(Cached), toText(Fresh));
    for (const Unit &U : P.Units)
      EXPECT_EQ(ExitOnErr(readFile(within(Own + "/cached", U.Object))),
                ExitOnErr(readFile(within(Own + "/fresh", U.Object))));
    Codes.insert(Fresh.CodeHash);
  }
  EXPECT_GT(Codes.size(), 5U);
  EXPECT_GT(Warm->secondsSaved(), 0);
}
