// Firmware with a handler, a routine in RAM, a table of commands, recursion
// and, if there is an FPU, floating point. It returns 42 if all of them work.

// NOLINTBEGIN(performance-no-int-to-ptr)
#define PEND_INTERRUPT() (*(volatile unsigned *)0xE000ED04 = 1U << 28)
#define COMMAND(Name)                                                          \
  __attribute__((section(".commands"),                                         \
                 used)) static unsigned (*const Name##Entry)(unsigned) = Name

extern unsigned (*const CommandsBegin[])(unsigned);
extern unsigned (*const CommandsEnd[])(unsigned);

static volatile unsigned Ticks, Seed = 5, Key;

void onTick(void) { ++Ticks; }

__attribute__((section(".ramfunc"), noinline)) static void unlock(void) {
  static const unsigned Keys[] = {0x45670123, 0x3def89ab, 0x08192a3b, 7};
  for (int I = 0; I != 4; ++I)
    Key = Keys[I];
}
// A call from flash cannot reach it.
static void (*volatile Unlock)(void) = unlock;

static unsigned twice(unsigned N) { return 2 * N; }
static unsigned fibonacci(unsigned N) {
  return N < 2 ? N : fibonacci(N - 1) + fibonacci(N - 2);
}
COMMAND(twice);
COMMAND(fibonacci);

__attribute__((noinline)) static void report(unsigned Value) { Key += Value; }

int main(void) {
#ifdef __ARM_FP
  float Fast = 0, Slow = 1;
  for (unsigned I = 0; I != Seed; ++I) {
    Fast = Fast * 0.5F + (float)I;
    report((unsigned)Fast);
    Slow = Slow * 0.75F + Fast;
    report((unsigned)Slow);
  }
#else
  report(Seed);
#endif
  Unlock();
  PEND_INTERRUPT();
  __asm__ volatile("dsb\n isb" ::: "memory");
  unsigned Sum = Key + Ticks + 19;
  for (unsigned (*const *Run)(unsigned) = CommandsBegin; Run < CommandsEnd;)
    Sum += (*Run++)(Seed);
  return (int)Sum;
}
// NOLINTEND(performance-no-int-to-ptr)
