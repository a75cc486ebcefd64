// -O3 unrolls and vectorises these, so a few trials are sure to shrink them.
unsigned checksum(unsigned *Cells, int Count) {
  unsigned Sum = 7;
  for (int I = 0; I < Count; ++I)
    Cells[I] = (Cells[I] + I) * 40503U;
  for (int I = 0; I < Count; ++I)
    Sum += Cells[I] % 13;
  for (int I = 0; I < Count; ++I)
    Sum ^= Cells[I] >> (I & 7);
  return Sum;
}
