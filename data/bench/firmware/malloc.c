// Allocates, resizes and frees blocks with newlib's allocator.

#include "board.h"
#include <stddef.h>

// newlib sets the names and parameters of these.
// NOLINTBEGIN(*-identifier*,misc-unused-parameters)
struct _reent;
void *_malloc_r(struct _reent *, size_t);
void *_calloc_r(struct _reent *, size_t, size_t);
void *_realloc_r(struct _reent *, void *, size_t);
void *_memalign_r(struct _reent *, size_t, size_t);
void _free_r(struct _reent *, void *);

void *_sbrk_r(struct _reent *Context, ptrdiff_t Growth) {
  static char *End = HeapStart;
  End += Growth;
  return End - Growth;
}

void __malloc_lock(struct _reent *Context) {}
void __malloc_unlock(struct _reent *Context) {}
// NOLINTEND(*-identifier*,misc-unused-parameters)

int main(void) {
  static char *Blocks[32];
  for (uint8_t Step[3]; receive(Step, sizeof(Step)) == sizeof(Step);) {
    char **Block = &Blocks[Step[0] % 32];
    size_t Size = (size_t)Step[1] << (Step[2] % 8);
    if (Step[2] & 8) {
      *Block = _realloc_r(0, *Block, Size);
    } else {
      _free_r(0, *Block);
      *Block = Step[2] & 16   ? _malloc_r(0, Size)
               : Step[2] & 32 ? _calloc_r(0, 3, Size)
                              : _memalign_r(0, 64, Size);
    }
    // The heap may start at another address in another build.
    uint8_t Succeeded = *Block != 0;
    send(&Succeeded, 1);
  }
  return 0;
}
