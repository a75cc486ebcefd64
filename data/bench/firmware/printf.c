// Formats integers, strings and doubles with newlib's printf.

#include "board.h"
#include <stdio.h>

// newlib sets the names and parameters of these.
// NOLINTBEGIN(*-identifier*,misc-unused-parameters)
struct _reent;
void *_calloc_r(struct _reent *Context, size_t Count, size_t Size) {
  return allocate(Count * Size);
}
void *_malloc_r(struct _reent *Context, size_t Size) { return allocate(Size); }
void *_realloc_r(struct _reent *Context, void *Old, size_t Size) { return 0; }
void *malloc(size_t Size) { return allocate(Size); }
void _free_r(struct _reent *Context, void *Block) {}

void __assert_func(const char *File, int Line, const char *In,
                   const char *Test) {
  __builtin_trap();
}
// NOLINTEND(*-identifier*,misc-unused-parameters)

int main(void) {
  char Format[64] = {0}, Line[400];
  receive(Format, sizeof(Format) - 1);
  double Real = 1e-9;
  for (int I = -20; I != 20; ++I, Real *= -3.7)
    send(Line, snprintf(Line, sizeof(Line), Format, I * 997, I, "text", Real,
                        Real, Real));
  return 0;
}
