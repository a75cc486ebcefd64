// Needs no headers or libraries, so that it builds alike on every machine.
static volatile int Port[4] = {3, 1, 4, 1};

static int scale(int X, int By) { return X > By ? X * By : X - By; }

int mix(int Count, int By) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += Port[I & 3] > By ? scale(I, By) : Port[1] - I;
  return Sum;
}

int pick(int Kind) {
  switch (Kind) {
  case 0:
    return mix(7, 2);
  case 1:
    return scale(Port[2], 9);
  case 4:
    return scale(Port[3], Port[0]) + 5;
  default:
    return Kind / 3;
  }
}

void start(void) {
  int Total = 0;
  for (int I = 0; I < 6; ++I)
    Total += pick(I);
  __asm__ volatile("syscall" : : "a"(60), "D"(Total == 0));
}
