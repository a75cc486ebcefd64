// No candidate is really faster, since all the time is in the C library. But
// the work grows by up to 7% with the address of measure(), as the time of a
// real program can, and that address moves with the code before it.

#include "driver.h"

__attribute__((noinline)) static void describe(char *Text, int Count) {
  for (int I = 0; I < Count; ++I) {
    uint32_t Value = nextRandom();
    switch (Value % 4) {
    case 0:
      Text[I] = (char)('a' + Value % 26);
      break;
    case 1:
      Text[I] = (char)('0' + Value % 10);
      break;
    default:
      for (int J = 0; J < I; ++J)
        mix(Text[J] * Value);
    }
  }
}

static void measure(char *Text, int Repeats);

int main(int Argc, char **Argv) {
  static char Text[256];
  int Repeats = start(Argc, Argv);
  describe(Text, 64 + Argc);
  mixBytes(Text, sizeof Text);
  measure(Text, Repeats);
  return finish();
}

__attribute__((noinline, optnone)) static void measure(char *Text,
                                                       int Repeats) {
  // The offset in a page is the same in every run.
  RandomState += (uintptr_t)measure % 4096;
  nextRandom();
  Repeats += Repeats / 100 * (int)(nextRandom() % 8);
  for (int I = 0; I != Repeats; ++I)
    snprintf(Text, 32, "%.3f", I % 1000 / 7.0);
}
