// Demangles each line of a file with libiberty.

#include "demangle.h"
#include "driver.h"

int main(int Argc, char **Argv) {
  for (int Repeats = start(Argc, Argv); Repeats > 0; --Repeats) {
    int Size = 0;
    char *Names = (char *)readAll(Argv[3], &Size);
    for (char *Name = strtok(Names, "\n"); Name; Name = strtok(0, "\n")) {
      char *Plain = cplus_demangle(Name, DMGL_PARAMS | DMGL_ANSI | DMGL_GNU_V3);
      if (Plain)
        mixBytes(Plain, strlen(Plain));
      free(Plain);
    }
    free(Names);
  }
  return finish();
}
