// Sorts 32-bit keys. Every algorithm but insertion hands its parts back to the
// selector, and large parts may go to other threads.

#include "example.h"
#include <pthread.h>
#include <stdatomic.h>

enum { MaxParts = 256, MaxWays = 16 };

/// Keys, and as much room to work in.
typedef struct {
  uint32_t *Keys, *Spare;
  size_t Count;
} Range;

/// Part I is from Bounds[I] up to Bounds[I + 1].
typedef struct {
  Range Whole;
  const size_t *Bounds;
  size_t Count;
} Parts;

static atomic_int Threads = 1;

static void sort(Range R);

static void *sortParts(void *Argument) {
  Parts P = *(Parts *)Argument;
  size_t Keys = P.Bounds[P.Count] - P.Bounds[0];
  if (P.Count > 1 &&
      Keys >= (size_t)poset_tunable("parallel-cutoff", 65536, 1024, 1 << 24)) {
    Parts First = {P.Whole, P.Bounds, P.Count / 2},
          Second = {P.Whole, P.Bounds + First.Count, P.Count - First.Count};
    pthread_t Helper;
    int Helped = Threads++ < poset_one_of("threads", 1, "1 2 4 8") &&
                 !pthread_create(&Helper, 0, sortParts, &First);
    if (!Helped) {
      --Threads;
      sortParts(&First);
    }
    sortParts(&Second);
    if (Helped) {
      pthread_join(Helper, 0);
      --Threads;
    }
    return 0;
  }
  for (size_t I = 0; I != P.Count; ++I)
    sort((Range){P.Whole.Keys + P.Bounds[I], P.Whole.Spare + P.Bounds[I],
                 P.Bounds[I + 1] - P.Bounds[I]});
  return 0;
}

static void insertionSort(Range R) {
  for (size_t I = 1; I != R.Count; ++I) {
    uint32_t Key = R.Keys[I];
    size_t At = I;
    for (; At && R.Keys[At - 1] > Key; --At)
      R.Keys[At] = R.Keys[At - 1];
    R.Keys[At] = Key;
  }
}

static void quickSort(Range R) {
  uint32_t Pivot = R.Keys[(R.Count - 1) / 2];
  size_t Low = 0, High = R.Count - 1;
  for (;; ++Low, --High) {
    while (R.Keys[Low] < Pivot)
      ++Low;
    while (R.Keys[High] > Pivot)
      --High;
    if (Low >= High)
      break;
    uint32_t Key = R.Keys[Low];
    R.Keys[Low] = R.Keys[High];
    R.Keys[High] = Key;
  }
  sortParts(&(Parts){R, (size_t[]){0, High + 1, R.Count}, 2});
}

/// By the highest eight bits in which the keys differ.
static void radixSort(Range R) {
  uint32_t Differing = 0;
  for (size_t I = 0; I != R.Count; ++I)
    Differing |= R.Keys[I] ^ R.Keys[0];
  if (!Differing)
    return;
  unsigned Shift = 0;
  while (Differing >> Shift >= MaxParts)
    ++Shift;
  size_t Bounds[MaxParts + 2] = {0};
  for (size_t I = 0; I != R.Count; ++I)
    ++Bounds[(R.Keys[I] >> Shift) % MaxParts + 2];
  for (size_t I = 2; I != MaxParts + 2; ++I)
    Bounds[I] += Bounds[I - 1];
  for (size_t I = 0; I != R.Count; ++I)
    R.Spare[Bounds[(R.Keys[I] >> Shift) % MaxParts + 1]++] = R.Keys[I];
  for (size_t I = 0; I != R.Count; ++I)
    R.Keys[I] = R.Spare[I];
  sortParts(&(Parts){R, Bounds, MaxParts});
}

static void mergeSort(Range R) {
  size_t Ways = poset_one_of("ways", 2, "2 4 8 16"), Bounds[MaxWays + 1],
         Next[MaxWays + 1];
  for (size_t I = 0; I <= Ways; ++I)
    Next[I] = Bounds[I] = R.Count * I / Ways;
  sortParts(&(Parts){R, Bounds, Ways});
  for (size_t Out = 0; Out != R.Count; ++Out) {
    uint64_t Least = UINT64_MAX;
    for (size_t I = 0; I != Ways; ++I) {
      uint64_t Head = Next[I] == Bounds[I + 1]
                          ? UINT64_MAX
                          : (uint64_t)R.Keys[Next[I]] * MaxWays + I;
      Least = Head < Least ? Head : Least;
    }
    R.Spare[Out] = R.Keys[Next[Least % MaxWays]++];
  }
  for (size_t I = 0; I != R.Count; ++I)
    R.Keys[I] = R.Spare[I];
}

static void sort(Range R) {
  if (R.Count < 2)
    return;
  switch (poset_select("sort", (long long)R.Count, 1,
                       "insertion quick radix merge")) {
  case 0:
    return insertionSort(R);
  case 1:
    return quickSort(R);
  case 2:
    return radixSort(R);
  default:
    return mergeSort(R);
  }
}

static Range All;

static void solve(uint64_t Seed) {
  for (size_t I = 0; I != All.Count; ++I)
    All.Keys[I] = nextRandom(&Seed);
  sort(All);
}

int main(int Argc, char **Argv) {
  size_t Count = sizeArgument(Argc, Argv);
  All = (Range){allocate(Count, sizeof(uint32_t)),
                allocate(Count, sizeof(uint32_t)), Count};
  double Time = timeSolving(solve, 50.0 * (double)Count);
  printf("%llx\n%.1f\n", (unsigned long long)checksum(All.Keys, Count), Time);
}
