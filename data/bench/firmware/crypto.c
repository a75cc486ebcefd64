// Hashes and enciphers its input with Linux's SHA-256, AES and ChaCha.

#include "board.h"
#include <crypto/aes.h>
#include <crypto/chacha.h>
#include <crypto/sha2.h>

int main(void) {
  static struct crypto_aes_ctx Keys;
  uint32_t Block[16], Out[16];
  for (int Size = 0; (Size = receive(Block, sizeof(Block))) > 0;) {
    uint8_t *Bytes = (uint8_t *)Out;
    sha256((uint8_t *)Block, Size, Bytes);
    aes_expandkey(&Keys, Bytes, 16 + 8 * (Bytes[0] % 3));
    aes_encrypt(&Keys, Bytes, Bytes + 16);
    aes_decrypt(&Keys, Bytes + 16, (uint8_t *)Block);
    send(Out, 32);
    chacha_block_generic(Block, Bytes, Bytes[0] & 1 ? 20 : 12);
    send(Out, sizeof(Out));
  }
  return 0;
}
