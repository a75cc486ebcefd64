//===- Learner.cpp - How fast the learner is ------------------------------===//
//
// Each problem is a sum of 25 terms of one to four passes, under noise.
// learner.py runs this.
//
//===----------------------------------------------------------------------===//

#include "Poset/Learn/Assess.h"
#include "Poset/Learn/Lasso.h"
#include "Poset/Learn/Thesis.h"
#include "Poset/Order/Compare.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Parallel.h"
#include <benchmark/benchmark.h>

using namespace llvm;
using namespace poset;

static Spectrum plant(const Domain &Elements, Random &Rng) {
  Spectrum F;
  for (auto [Length, Count] : {std::pair(1, 10), {2, 8}, {3, 5}, {4, 2}})
    while (Count--) {
      Ordering G = Elements.reference();
      Rng.shuffle(G);
      G.resize(Length);
      F.Terms.push_back(
          {atomsAbove(G), (Rng.chance(0.5) ? 1 : -1) * (0.5 + Rng.fraction())});
    }
  return F;
}

namespace {
struct Problem {
  Problem(size_t NumPasses, size_t NumSamples)
      : Elements(DomainKind::PartialPermutations, NumPasses),
        Truth(plant(Elements, Rng)), Samples(draw(NumSamples)) {}

  std::vector<Sample> draw(size_t Count) {
    std::vector<Sample> Drawn;
    while (Drawn.size() != Count) {
      Point X{Elements.sample(SamplerKind::UniformLength, Rng), {}};
      Drawn.push_back({X, Truth(X) + 0.5 * Rng.normal()});
    }
    return Drawn;
  }

  Random Rng{1};
  Domain Elements;
  Spectrum Truth;
  std::vector<Sample> Samples;
};
} // namespace

/// The arguments are the numbers of passes, samples and threads.
static void learn(benchmark::State &State, SearchKind Search, bool KendallTau) {
  Problem P(State.range(0), State.range(1));
  parallel::strategy = hardware_concurrency(State.range(2));
  LearningOptions Options;
  Options.Search = Search;
  Options.KendallTau = KendallTau;
  Lesson Learnt;
  while (State.KeepRunning())
    Learnt =
        fitAndMinimize(P.Samples, P.Elements, P.Elements.reference(), Options);

  // getrusage would count the memory of whatever started this.
  std::string Status = cantFail(readFile("/proc/self/status"));
  double Kibibytes = 0;
  to_float(getToken(StringRef(Status).split("VmHWM:").second).first, Kibibytes);
  std::vector<Prediction> Fresh;
  for (const Sample &S : P.draw(10'000))
    Fresh.push_back({Learnt.Fitted(S.X), S.Y});
  State.counters = {{"test_r2", Learnt.RSquared.value_or(0)},
                    {"fresh_r2", rSquared(Fresh).value_or(0)},
                    {"regret", P.Truth({Learnt.Minimizer, {}}) -
                                   P.Truth(minimize(P.Truth, {}).Where)},
                    {"peak_mib", Kibibytes / 1024}};
}

BENCHMARK_CAPTURE(learn, thesis, SearchKind::UCT, true)->Args({61, 1000, 1});
BENCHMARK_CAPTURE(learn, columns, SearchKind::UCT, false)->Args({61, 1000, 1});
BENCHMARK_CAPTURE(learn, fast, SearchKind::Fast, false)
    ->ArgsProduct({{61, 500}, {1000}, {1}})
    ->ArgsProduct({{61, 500}, {1000, 10'000}, {2}})
    ->UseRealTime();

/// On a column for each pass and inversion. The label has the problem and its
/// solution, for comparing with another solver.
static void lasso(benchmark::State &State) {
  constexpr double Alpha = 0.01;
  Problem P(61, 1000);
  OrderColumns Order(P.Samples, P.Elements);
  std::vector<BitColumn> Columns;
  for (SlotIndex A : P.Elements.reference())
    for (SlotIndex B = 0; B <= A; ++B)
      Columns.push_back(A == B ? Order.present(A) : Order.inverted(A, B));
  std::vector<double> Targets, Weights;
  for (const Sample &S : P.Samples)
    Targets.push_back(S.Y);
  while (State.KeepRunning()) {
    Lasso Solver(Targets);
    for (const BitColumn &Column : Columns)
      Solver.addColumn(Column);
    Solver.solve(Alpha, 1e-9);
    Weights = Solver.weights();
  }

  json::Array Matrix;
  for (const BitColumn &Column : Columns) {
    json::Array Rows;
    Column.forEachRow([&](size_t Row) { Rows.push_back(Row); });
    Matrix.push_back(std::move(Rows));
  }
  State.SetLabel(toText(json::Object{{"alpha", Alpha},
                                     {"columns", std::move(Matrix)},
                                     {"targets", Targets},
                                     {"weights", Weights}}));
}
BENCHMARK(lasso);

BENCHMARK_MAIN();
