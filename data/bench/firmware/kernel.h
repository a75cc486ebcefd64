// Stands in for those of Linux's headers that its libraries include.

#ifndef POSET_DATA_BENCH_FIRMWARE_KERNEL_H
#define POSET_DATA_BENCH_FIRMWARE_KERNEL_H

#include "board.h"
#include <errno.h>
#include <stdbool.h>
#include <string.h>

// Linux sets these names.
// NOLINTBEGIN(*-identifier*)
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32, __u32, __le32, __be32;
typedef uint64_t u64, __be64;
struct crypto_tfm;

#define EXPORT_SYMBOL(Name)
#define MODULE_DESCRIPTION(Text)
#define MODULE_AUTHOR(Text)
#define MODULE_LICENSE(Text)
#define BUG_ON(Condition)
#define WARN_ON_ONCE(Condition)
#define IS_ENABLED(Option) 0
#define __alias(Name) __attribute__((alias(#Name)))
#define ____cacheline_aligned __attribute__((aligned(4)))
#define fallthrough __attribute__((fallthrough))
#define ARRAY_SIZE(Array) (sizeof(Array) / sizeof((Array)[0]))
#define min(A, B) ((A) < (B) ? (A) : (B))
#define max(A, B) ((A) > (B) ? (A) : (B))
#define min_t(Type, A, B) min((Type)(A), (Type)(B))
#define kmalloc(Size, Flags) allocate(Size)
#define kfree(Block)
#define vmalloc allocate
#define vfree(Block)
#define memzero_explicit(Block, Size) memset(Block, 0, Size)
#define cpu_to_be64 __builtin_bswap64
#define le32_to_cpup(Pointer) (*(Pointer))
#define get_unaligned(Pointer)                                                 \
  (((const struct __attribute__((packed)) {                                    \
     __typeof__(*(Pointer)) Value;                                             \
   } *)(Pointer))                                                              \
       ->Value)

static inline u32 rol32(u32 X, unsigned By) { return X << By | X >> (32 - By); }
static inline u32 ror32(u32 X, unsigned By) { return X >> By | X << (32 - By); }
static inline u32 get_unaligned_le32(const void *From) {
  return get_unaligned((const u32 *)From);
}
static inline u32 get_unaligned_be32(const void *From) {
  return __builtin_bswap32(get_unaligned_le32(From));
}
static inline void put_unaligned_le32(u32 X, void *To) {
  ((struct __attribute__((packed)) { u32 Value; } *)To)->Value = X;
}
static inline void put_unaligned_be32(u32 X, void *To) {
  put_unaligned_le32(__builtin_bswap32(X), To);
}
static inline u32 bitrev32(u32 X) {
  u32 Reversed = 0;
  for (int Bit = 0; Bit != 32; ++Bit, X >>= 1)
    Reversed = Reversed << 1 | (X & 1);
  return Reversed;
}
// NOLINTEND(*-identifier*)

#endif // POSET_DATA_BENCH_FIRMWARE_KERNEL_H
