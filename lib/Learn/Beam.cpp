//===- Beam.cpp - A pursuit by beam search --------------------------------===//

#include "Beam.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;
using namespace poset;

/// The beam's width, and the most columns that one search adds.
static constexpr size_t Width = 8;
static constexpr unsigned Depth = 3;

BeamFit::BeamFit(ArrayRef<Sample> Samples, const Domain &Elements)
    : NumRows(Samples.size()), Fit(Samples) {
  OrderColumns Order(Samples, Elements);
  auto Offer = [&](Atom Fact, BitColumn Column) {
    if (unsigned Count = Column.count(); Count && Count != NumRows) {
      Atoms.push_back(Fact);
      Columns.push_back(std::move(Column));
    }
  };
  Ordering Slots = Elements.reference();
  for (SlotIndex Slot : Slots) {
    BitColumn Absent(NumRows, true);
    for (auto [Word, Present] :
         zip(Absent.words(), Order.present(Slot).words()))
      Word &= ~Present;
    Offer({Atom::Present, Slot}, Order.present(Slot));
    Offer({Atom::Dropped, Slot}, std::move(Absent));
  }
  NumSingles = Atoms.size();
  for (unsigned I = 0; I < NumSingles; I += 2)
    add({I});
  if (Elements.orders())
    for (SlotIndex A : Slots)
      for (SlotIndex B : ArrayRef(Slots).take_front(A))
        Offer({Atom::Inverted, A, B}, Order.takeInverted(A, B));
}

BitColumn BeamFit::columnOf(const Factors &Of) const {
  BitColumn Column(NumRows, true);
  for (unsigned Factor : Of)
    Column.assignAnd(Column, Columns[Factor]);
  return Column;
}

std::vector<Term> BeamFit::meaningOf(const Factors &Of) const {
  auto IsInverted = [&](SlotIndex Slot) {
    return any_of(Of, [&](unsigned I) {
      return I >= NumSingles && (Atoms[I].A == Slot || Atoms[I].B == Slot);
    });
  };
  // Factors increase, so the atoms of each term come out sorted.
  std::vector<Term> Terms{{{}, 1}};
  for (unsigned Factor : Of) {
    Atom Fact = Atoms[Factor];
    if (Fact.Is == Atom::Present && IsInverted(Fact.A))
      continue;
    for (size_t I = 0, End = Terms.size(); I != End; ++I) {
      if (Fact.Is != Atom::Dropped) {
        Terms[I].Atoms.push_back(Fact);
        continue;
      }
      Terms.push_back({Terms[I].Atoms, -Terms[I].Weight});
      Terms.back().Atoms.push_back({Atom::Present, Fact.A});
    }
  }
  return Terms;
}

bool BeamFit::add(const Factors &Of) {
  BitColumn Column = columnOf(Of);
  if (!Known.insert(Column).second)
    return false;
  Added.push_back(Of);
  Fit.add(meaningOf(Of), std::move(Column));
  return true;
}

std::vector<BeamFit::Candidate> BeamFit::extend(ArrayRef<Factors> Stems,
                                                ArrayRef<unsigned> Pool,
                                                const RealColumn &Residuals,
                                                size_t Keep) const {
  // The gain is that of least squares, less for what is rare or long.
  constexpr double Ridge = 10, PerFactor = 0.8;
  constexpr size_t PerTask = 1024;
  size_t TasksPerStem = divideCeil(Pool.size(), PerTask);
  std::vector<std::vector<Candidate>> Found(Stems.size() * TasksPerStem);
  parallelFor(0, Found.size(), [&](size_t Task) {
    const Factors &Stem = Stems[Task / TasksPerStem];
    BitColumn Rows = columnOf(Stem);
    unsigned Support = Rows.count();
    double Discount = 1;
    for (size_t I = 0; I != Stem.size(); ++I)
      Discount *= PerFactor;
    std::vector<std::pair<double, unsigned>> Gains;
    for (unsigned Factor :
         Pool.drop_front(Task % TasksPerStem * PerTask).take_front(PerTask)) {
      Tally Own = Residuals.tally(Rows, Columns[Factor]);
      double Norm = Own.Count * (1 - Own.Count / static_cast<double>(NumRows));
      if (Own.Count != Support && Own.Count != 0)
        Gains.emplace_back(Discount * Own.Sum * Own.Sum / (Norm + Ridge),
                           Factor);
    }
    std::vector<std::pair<double, unsigned>> Best(std::min(Keep, Gains.size()));
    std::partial_sort_copy(Gains.begin(), Gains.end(), Best.begin(), Best.end(),
                           std::greater<>());
    for (auto [Gain, Factor] : Best) {
      Factors &Of = Found[Task].emplace_back(Candidate{Gain, Stem}).Of;
      Of.insert(lower_bound(Of, Factor), Factor);
    }
  });
  std::set<Candidate> Best;
  for (const std::vector<Candidate> &Own : Found)
    for (const Candidate &C : Own) {
      if (Best.size() == Keep && !(C < *Best.rbegin()))
        break;
      Best.insert(C);
      if (Best.size() > Keep)
        Best.erase(std::prev(Best.end()));
    }
  return {Best.begin(), Best.end()};
}

std::vector<BeamFit::Factors> BeamFit::strongestColumns() const {
  std::vector<std::pair<double, size_t>> Ranked;
  for (size_t I = 0; I != Added.size(); ++I)
    if (double Weight = Fit.weights()[I];
        Weight != 0 && Added[I].size() <= Depth)
      Ranked.emplace_back(-std::abs(Weight), I);
  sort(Ranked);
  std::vector<Factors> Strongest;
  for (auto [Rank, Index] : ArrayRef(Ranked).take_front(2 * Width))
    Strongest.push_back(Added[Index]);
  return Strongest;
}

std::vector<BeamFit::Candidate> BeamFit::search() const {
  // Inversions are too many to try with every stem.
  constexpr size_t NumPromising = 256;
  RealColumn Residuals(Fit.residuals());
  std::vector<Candidate> Best =
      extend(Factors(), to_vector(seq<unsigned>(0, Atoms.size())), Residuals,
             NumPromising);
  auto Pool = to_vector(seq<unsigned>(0, NumSingles));
  for (const Candidate &C : Best)
    if (C.Of.front() >= NumSingles)
      Pool.push_back(C.Of.front());
  Best.resize(std::min(Best.size(), Width));

  std::vector<Factors> Stems = strongestColumns();
  std::vector<Candidate> Level = Best;
  for (unsigned Length = 1; Length != Depth; ++Length) {
    for (Candidate &C : Level)
      Stems.push_back(std::move(C.Of));
    Level = extend(std::exchange(Stems, {}), Pool, Residuals, Width);
    append_range(Best, Level);
  }
  sort(Best);
  return Best;
}

bool BeamFit::relax() {
  constexpr double Decay = 0.8, LeastAlpha = 1e-4;
  constexpr unsigned SearchesPerStep = 2;
  Alpha *= Decay;
  if (Alpha < LeastAlpha || Fit.deviation() == 0)
    return false;
  Fit.solve(Alpha);
  for (unsigned Search = 0; Search != SearchesPerStep; ++Search) {
    size_t New = 0;
    for (const Candidate &C : search())
      New += New != Width && add(C.Of);
    Fit.solve(Alpha);
  }
  return true;
}
