// Starts a Cortex-M under qemu-system-arm, which ends with the status that
// main() returns. Any fault ends it with 99.

extern unsigned DataBegin[], DataEnd[], DataSource[], ZeroBegin[], ZeroEnd[];
extern char StackTop[];

int main(void);
void onTick(void);

static void leave(int Status) {
  enum { ExitExtended = 0x20, ApplicationExit = 0x20026 };
  volatile unsigned Block[2] = {ApplicationExit, Status};
  __asm__ volatile("mov r1, %0\n movs r0, %1\n bkpt 0xab\n b ."
                   :
                   : "r"(Block), "i"(ExitExtended)
                   : "memory");
}

static void onFault(void) { leave(99); }

// NOLINTBEGIN(performance-no-int-to-ptr)
void onReset(void) {
#ifdef __ARM_FP
  *(volatile unsigned *)0xE000ED88 |= 0xF00000;
  __asm__ volatile("dsb\n isb" ::: "memory");
#endif
  const unsigned *From = DataSource;
  for (volatile unsigned *To = DataBegin; To < DataEnd;)
    *To++ = *From++;
  for (volatile unsigned *To = ZeroBegin; To < ZeroEnd;)
    *To++ = 0;
  leave(main());
}
// NOLINTEND(performance-no-int-to-ptr)

__attribute__((section(".vectors"), used)) static const struct {
  char *Stack;
  void (*Handlers[15])(void);
} Vectors = {StackTop, {onReset, onFault, onFault, [13] = onTick}};
