// Prints a result, and then a cost that follows from its choices alone.
#include <poset-choices.h>
#include <stdio.h>
#include <stdlib.h>

static volatile long Depth;

static long cost(long N) {
  long Steps = 0;
  ++Depth;
  switch (N < 2 ? 0 : poset_select("solve", N, 0, "direct halve forever")) {
  case 0:
    Steps = N * N;
    break;
  case 1:
    Steps = 20 * N + 2 * cost(N / 2);
    break;
  default:
    Steps = cost(N);
  }
  --Depth;
  return Steps;
}

int main(int Argc, char **Argv) {
  long N = Argc > 1 ? atol(Argv[1]) : 1;
  long long Mode = poset_one_of("mode", 1, "1 2 3");
  long long Waste = llabs(poset_tunable("block", 4, 1, 64) - 16);
  // Mode 3 is the cheapest, and wrong.
  printf("%ld %lld\n", N + (Mode == 3), cost(N) * (50 + Waste) / Mode);
}
