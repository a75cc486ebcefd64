// What the examples share. Each takes a size, and prints its result and then
// the nanoseconds that one solution takes.

#include <poset-choices.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline size_t sizeArgument(int Argc, char **Argv) {
  long Size = Argc == 2 ? atol(Argv[1]) : 0;
  if (Size < 1) {
    fputs("usage: PROGRAM SIZE\n", stderr);
    exit(1);
  }
  return Size;
}

static inline void *allocate(size_t Count, size_t Bytes) {
  void *Memory = calloc(Count, Bytes);
  if (!Memory)
    abort();
  return Memory;
}

static inline uint32_t nextRandom(uint64_t *State) {
  *State = *State * 6364136223846793005ULL + 1442695040888963407ULL;
  return (uint32_t)(*State >> 32);
}

static inline uint64_t checksum(const uint32_t *Values, size_t Count) {
  uint64_t Sum = 0;
  for (size_t I = 0; I != Count; ++I)
    Sum = Sum * 31 + Values[I];
  return Sum;
}

static inline double nanoseconds(void) {
  struct timespec Now;
  clock_gettime(CLOCK_MONOTONIC, &Now);
  return 1e9 * (double)Now.tv_sec + (double)Now.tv_nsec;
}

/// Solves enough problems to time, each with another seed, so that branches are
/// not learnt by heart. The last has seed 0.
static inline double timeSolving(void (*Solve)(uint64_t Seed), double Work) {
  uint64_t Count = 1 + (uint64_t)(1e6 / Work);
  double Began = nanoseconds();
  for (uint64_t Seed = Count; Seed--;)
    Solve(Seed);
  return (nanoseconds() - Began) / (double)Count;
}
