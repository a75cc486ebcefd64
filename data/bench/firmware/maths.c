// Evaluates newlib's single-precision functions.

#include "board.h"
#include <math.h>

int main(void) {
  for (int16_t Sample[2]; receive(Sample, sizeof(Sample)) == sizeof(Sample);) {
    float X = (float)Sample[0] / 512, Y = (float)(Sample[1] & 0x7fff) + 1;
    float Results[] = {sinf(X),   cosf(X * Y),     tanf(X),
                       expf(X),   logf(Y),         powf(Y, X / 16),
                       sqrtf(Y),  atan2f(X, Y),    fmodf(Y, X + 0.001F),
                       floorf(X), asinf(X / 64.0F)};
    send(Results, sizeof(Results));
  }
  return 0;
}
