int unused(int X) { return X + 1; }
