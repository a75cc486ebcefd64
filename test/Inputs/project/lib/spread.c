static unsigned step(unsigned X) { return X * 2654435761U ^ X >> 7; }

unsigned spread(unsigned State, int Rounds) {
  for (int I = 0; I < Rounds; ++I)
    State = State % 3 ? step(State + I) : step(step(State)) + I;
  return State;
}
