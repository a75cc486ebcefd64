#include <stdio.h>

unsigned checksum(unsigned *Cells, int Count);

int main(void) {
  static unsigned Cells[500];
  printf("%u\n", checksum(Cells, 500));
  return 0;
}
