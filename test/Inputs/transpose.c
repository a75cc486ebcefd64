// Strength reduction gives these loops more counters than there are registers.
// The built-in model's first guess leaves that pass out, so a search is sure to
// shrink this.
void use(int, int *);

void transpose(int *To, const short *From, int Rows, int Columns) {
  for (int Row = 0; Row < Rows; ++Row)
    for (int Column = 0; Column < Columns; ++Column) {
      To[Row * Columns + Column] = From[Column * Rows + Row] * 100003 + To[Row];
      use(Column, To + 7 * Row);
    }
}
