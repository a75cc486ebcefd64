// Conway's Game of Life on a torus. Prints how many cells are alive at the end.
// usage: life SEED GENERATIONS

#include <stdio.h>
#include <stdlib.h>

enum { Side = 128 };
typedef unsigned char Grid[Side][Side];

static int neighbours(Grid Cells, int Row, int Column) {
  int Count = -Cells[Row][Column];
  for (int Down = -1; Down <= 1; ++Down)
    for (int Right = -1; Right <= 1; ++Right)
      Count +=
          Cells[(Row + Down + Side) % Side][(Column + Right + Side) % Side];
  return Count;
}

static int step(Grid From, Grid To) {
  int Alive = 0;
  for (int Row = 0; Row != Side; ++Row)
    for (int Column = 0; Column != Side; ++Column) {
      int Count = neighbours(From, Row, Column);
      To[Row][Column] = Count == 3 || (Count == 2 && From[Row][Column]);
      Alive += To[Row][Column];
    }
  return Alive;
}

int main(int Argc, char **Argv) {
  static Grid Grids[2];
  if (Argc != 3) {
    fputs("usage: life SEED GENERATIONS\n", stderr);
    return 2;
  }
  unsigned long State = strtoul(Argv[1], NULL, 10);
  for (int Cell = 0; Cell != Side * Side; ++Cell) {
    State = State * 1103515245 + 12345;
    Grids[0][Cell / Side][Cell % Side] = (State >> 16) % 3 == 0;
  }
  int Alive = 0;
  for (long I = 0, Last = strtol(Argv[2], NULL, 10); I < Last; ++I)
    Alive = step(Grids[I % 2], Grids[1 - I % 2]);
  printf("%d\n", Alive);
  return 0;
}
