// Allocates, resizes and frees blocks with newlib's allocator.

#include "board.h"
#include <malloc.h>

void *_sbrk_r(struct _reent *Context, ptrdiff_t Growth) {
  static char *End = HeapStart;
  End += Growth;
  return End - Growth;
}

void __malloc_lock(struct _reent *Context) {}
void __malloc_unlock(struct _reent *Context) {}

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
