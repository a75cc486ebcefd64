// Expands its input with Linux's XZ Embedded, as a boot loader does.

#include "board.h"
#include <linux/xz.h>

int main(void) {
  uint8_t In[256], Out[256];
  struct xz_buf Buffers = {In, 0, 0, Out, 0, sizeof(Out)};
  xz_crc32_init();
  struct xz_dec *Decoder = xz_dec_init(XZ_DYNALLOC, 1 << 23);
  enum xz_ret Status = XZ_OK;
  while (Status == XZ_OK) {
    if (Buffers.in_pos == Buffers.in_size) {
      Buffers.in_size = receive(In, sizeof(In));
      Buffers.in_pos = 0;
    }
    Status = xz_dec_run(Decoder, &Buffers);
    send(Out, Buffers.out_pos);
    Buffers.out_pos = 0;
  }
  return Status != XZ_STREAM_END;
}
