// What a Csmith program needs, on runtime.c in place of a C library.

#include <limits.h>
#include <stdint.h>

#define STATIC static
#define UNDEFINED(Value) (Value)
#define LOG_EXEC
#define LOG_INDEX
#define FUNC_NAME(Name) (safe_##Name)
#define UNSAFE_FLOAT
#include <safe_math.h>

void report(uint64_t Value);
int strcmp(const char *, const char *);

static uint64_t crc32_context;

#define printf(...) ((void)0)
#define platform_main_begin()
#define crc32_gentab()
#define transparent_crc(Value, Name, Verbose)                                  \
  (crc32_context = (crc32_context ^ (uint64_t)(Value)) * 0x100000001b3)
#define platform_main_end(Checksum, Verbose) report(Checksum)
