// All of its time is in the C library, so no candidate is really faster.

#include "driver.h"

int main(void) {
  static char Text[1 << 16];
  for (int I = 0; I != 12000; ++I)
    mix(snprintf(Text + I, 32, "%.3f", I / 7.0));
  mixBytes(Text, 64);
  return finish();
}
