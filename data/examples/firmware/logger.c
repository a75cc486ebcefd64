// Firmware for a Cortex-M4: it filters samples from a converter, and reports
// them over a serial port when asked.

#include <stdint.h>

// The linker script places these.
extern volatile uint32_t SerialData, SerialStatus, Converter;
extern char StackTop[];

enum { Window = 16, CanSend = 1, HasInput = 2 };

static volatile uint16_t Samples[Window];
static volatile unsigned NumSamples;

static void send(unsigned char Byte) {
  while (!(SerialStatus & CanSend))
    ;
  SerialData = Byte;
}

static void report(const char *Name, unsigned Value, unsigned Base) {
  char Digits[32];
  int Count = 0;
  while (*Name)
    send(*Name++);
  do
    Digits[Count++] = "0123456789abcdef"[Value % Base];
  while (Value /= Base);
  while (Count)
    send(Digits[--Count]);
  send('\n');
}

static unsigned median(void) {
  uint16_t Sorted[Window];
  for (int I = 0; I != Window; ++I) {
    uint16_t Sample = Samples[I];
    int J = I;
    for (; J && Sorted[J - 1] > Sample; --J)
      Sorted[J] = Sorted[J - 1];
    Sorted[J] = Sample;
  }
  return Sorted[Window / 2];
}

static unsigned mean(void) {
  unsigned Sum = 0;
  for (int I = 0; I != Window; ++I)
    Sum += Samples[I];
  return Sum / Window;
}

static unsigned checksum(void) {
  unsigned Sum = 0xffff;
  for (int I = 0; I != Window; ++I) {
    Sum ^= Samples[I];
    for (int Bit = 0; Bit != 16; ++Bit)
      Sum = Sum & 1 ? (Sum >> 1) ^ 0xa001 : Sum >> 1;
  }
  return Sum;
}

static void onTick(void) {
  Samples[NumSamples++ % Window] = (uint16_t)Converter;
}

void onReset(void) {
  NumSamples = 0;
  for (;;) {
    if (!(SerialStatus & HasInput))
      continue;
    switch (SerialData) {
    case 'a':
      report("mean ", mean(), 10);
      break;
    case 'm':
      report("median ", median(), 10);
      break;
    case 'c':
      report("checksum ", checksum(), 16);
      break;
    default:
      report("samples ", NumSamples, 10);
    }
  }
}

__attribute__((section(".vectors"), used)) static const struct {
  char *Stack;
  void (*Handlers[15])(void);
} Vectors = {StackTop, {[0] = onReset, [14] = onTick}};
