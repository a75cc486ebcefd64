#ifndef STEP
#define STEP 1
#endif

static unsigned step(unsigned X) { return X & 1 ? X / 2 ^ 0xedb88320 : X / 2; }

unsigned mix(unsigned State, int Rounds) {
  for (int I = 0; I < Rounds; ++I)
    switch (State % 5) {
    case 0:
      State = step(State) * 3 + STEP;
      break;
    case 1:
      State = step(step(State + I));
      break;
    case 3:
      State = step(State + I) * 3;
      break;
    default:
      State += step(I);
    }
  return State;
}
