// -O3 unrolls and vectorises these, so a few trials are sure to shrink them.
unsigned checksum(unsigned *cells, int count) {
  unsigned sum = 7;
  for (int i = 0; i < count; ++i)
    cells[i] = (cells[i] + i) * 40503U;
  for (int i = 0; i < count; ++i)
    sum += cells[i] % 13;
  for (int i = 0; i < count; ++i)
    sum ^= cells[i] >> (i & 7);
  return sum;
}
