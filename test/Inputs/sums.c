// A small program with enough in it for passes to differ over.

#include <stdio.h>
#include <stdlib.h>

static unsigned Table[256];

static unsigned step(unsigned X) { return X & 1 ? X / 2 ^ 0xedb88320 : X / 2; }

static void fill(void) {
  for (unsigned I = 0; I < 256; ++I) {
    unsigned X = I;
    for (int Bit = 0; Bit < 8; ++Bit)
      X = step(X);
    Table[I] = X;
  }
}

__attribute__((noinline)) unsigned classify(unsigned X, unsigned Y) {
  switch (X % 7) {
  case 0:
    return Y * 3 + Table[X & 255];
  case 1:
    return step(Y) + Table[Y & 255];
  case 2:
    return X > Y ? X - Y : step(X + Y);
  case 4:
    return Table[(X ^ Y) & 255] + Y * 3;
  default:
    return X + Y;
  }
}

__attribute__((noinline)) unsigned sum(const unsigned *Values, int Count) {
  unsigned Total = 0;
  for (int I = 0; I < Count; ++I)
    Total += Values[I] * 3;
  return Total;
}

int main(int Argc, char **Argv) {
  int Rounds = Argc > 1 ? atoi(Argv[1]) : 100;
  unsigned State = 1;
  fill();
  for (int I = 0; I < Rounds; ++I)
    State = classify(State, I) + sum(Table, 1 + I % 200);
  printf("%u\n", State);
  return 0;
}
