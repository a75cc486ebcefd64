#include <stdio.h>

unsigned checksum(unsigned *cells, int count);

int main(void) {
  static unsigned cells[500];
  printf("%u\n", checksum(cells, 500));
  return 0;
}
