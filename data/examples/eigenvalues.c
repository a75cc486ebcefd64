// Finds the eigenvalues of a symmetric tridiagonal matrix. The algorithms round
// differently, so train with --tolerance=1e-9.

#include "example.h"
#include <float.h>
#include <math.h>

/// Entries are within [-1, 1], so eigenvalues are within Bound.
static const double Bound = 3, Precision = 1e-12;

/// Coupling[I] joins Diagonal[I - 1] and Diagonal[I].
typedef struct {
  const double *Diagonal, *Coupling;
  size_t N;
} Matrix;

static int ascending(const void *A, const void *B) {
  double X = *(const double *)A, Y = *(const double *)B;
  return (X > Y) - (X < Y);
}

/// One implicit QR step with Wilkinson's shift, on rows First to Last.
static void sweep(double *D, double *E, size_t First, size_t Last) {
  double Half = (D[Last - 1] - D[Last]) / 2, Square = E[Last] * E[Last];
  double Shift =
      D[Last] - Square / (Half + copysign(sqrt(Half * Half + Square), Half));
  double X = D[First] - Shift, Bulge = E[First + 1];
  for (size_t K = First; K != Last; ++K) {
    double Length = sqrt(X * X + Bulge * Bulge), Cos = X / Length,
           Sin = Bulge / Length;
    if (K != First)
      E[K] = Length;
    double Gap = D[K + 1] - D[K],
           Moved = Sin * (Sin * Gap + 2 * Cos * E[K + 1]);
    X = E[K + 1] = Cos * Sin * Gap + (Cos * Cos - Sin * Sin) * E[K + 1];
    D[K] += Moved;
    D[K + 1] -= Moved;
    if (K + 1 != Last) {
      Bulge = Sin * E[K + 2];
      E[K + 2] *= Cos;
    }
  }
}

static void qr(Matrix M, double *Values) {
  double *E = allocate(M.N, sizeof(double));
  for (size_t I = 0; I != M.N; ++I) {
    Values[I] = M.Diagonal[I];
    E[I] = M.Coupling[I];
  }
  for (size_t Last = M.N - 1; Last;) {
    size_t First = Last;
    while (First && fabs(E[First]) > DBL_EPSILON)
      --First;
    if (First == Last)
      --Last;
    else
      sweep(Values, E, First, Last);
  }
  free(E);
  qsort(Values, M.N, sizeof(double), ascending);
}

enum { Lanes = 16 };

/// How many eigenvalues are below each of Points, by Sylvester's law of
/// inertia.
static void countBelow(Matrix M, const double Points[Lanes],
                       double Counts[Lanes]) {
  double Pivots[Lanes], Negative[Lanes] = {0};
  for (int L = 0; L != Lanes; ++L)
    Pivots[L] = INFINITY;
  for (size_t I = 0; I != M.N; ++I) {
    double Diagonal = M.Diagonal[I], Square = M.Coupling[I] * M.Coupling[I];
#pragma GCC unroll 1
    for (int L = 0; L != Lanes; ++L) {
      Pivots[L] = Diagonal - Points[L] - Square / Pivots[L];
      Negative[L] += Pivots[L] < 0 ? 1.0 : 0.0;
    }
  }
  for (int L = 0; L != Lanes; ++L)
    Counts[L] = Negative[L];
}

/// Narrows each eigenvalue's interval, from Low to High, to a point in Low.
static void narrow(Matrix M, double *Low, double *High) {
  for (size_t Next = 0; Next != M.N;) {
    size_t Open[Lanes], Used = 0;
    for (; Next != M.N && Used != Lanes; ++Next)
      if (High[Next] - Low[Next] > 4 * Precision)
        Open[Used++] = Next;
    for (double Widest = Used ? Bound : 0; Widest > 4 * Precision;) {
      double Points[Lanes] = {0}, Counts[Lanes];
      for (size_t L = 0; L != Used; ++L)
        Points[L] = (Low[Open[L]] + High[Open[L]]) / 2;
      countBelow(M, Points, Counts);
      Widest = 0;
      for (size_t L = 0; L != Used; ++L) {
        (Counts[L] > (double)Open[L] ? High : Low)[Open[L]] = Points[L];
        Widest = fmax(Widest, High[Open[L]] - Low[Open[L]]);
      }
    }
  }
  for (size_t I = 0; I != M.N; ++I)
    Low[I] = (Low[I] + High[I]) / 2;
}

/// Bisects, having first looked on either side of each of Guesses, if given.
static void bisect(Matrix M, const double *Guesses, double *Values) {
  double *High = allocate(M.N, sizeof(double));
  for (size_t I = 0; I != M.N; ++I) {
    Values[I] = -Bound;
    High[I] = Bound;
  }
  for (size_t I = 0; Guesses && I < M.N; I += Lanes / 2) {
    double Points[Lanes], Counts[Lanes];
    for (size_t L = 0; L != Lanes; ++L)
      Points[L] = Guesses[(I + L / 2) % M.N] + (L % 2 ? Precision : -Precision);
    countBelow(M, Points, Counts);
    for (size_t L = 0; L != Lanes; ++L) {
      size_t Below = (size_t)Counts[L];
      if (Below)
        High[Below - 1] = fmin(High[Below - 1], Points[L]);
      if (Below != M.N)
        Values[Below] = fmax(Values[Below], Points[L]);
    }
  }
  for (size_t I = 1; I != M.N; ++I) {
    Values[I] = fmax(Values[I], Values[I - 1]);
    High[M.N - 1 - I] = fmin(High[M.N - 1 - I], High[M.N - I]);
  }
  narrow(M, Values, High);
  free(High);
}

static void eigenvalues(Matrix M, double *Values);

/// Most eigenvalues of a large matrix are, to the last digit, those of a half.
static void divide(Matrix M, double *Values) {
  double *Guesses = allocate(M.N, sizeof(double));
  size_t Half = M.N / 2;
  eigenvalues((Matrix){M.Diagonal, M.Coupling, Half}, Guesses);
  eigenvalues((Matrix){M.Diagonal + Half, M.Coupling + Half, M.N - Half},
              Guesses + Half);
  bisect(M, Guesses, Values);
  free(Guesses);
}

static void eigenvalues(Matrix M, double *Values) {
  switch (M.N < 2 ? 0
                  : poset_select("eigenvalues", (long long)M.N, 0,
                                 "qr bisection divide")) {
  case 0:
    return qr(M, Values);
  case 1:
    return bisect(M, 0, Values);
  default:
    return divide(M, Values);
  }
}

static size_t Size;
static double *Entries, *Found;

static void solve(uint64_t Seed) {
  for (size_t I = 0; I != 2 * Size; ++I)
    Entries[I] = (nextRandom(&Seed) + 0.5) / 2147483648.0 - 1;
  eigenvalues((Matrix){Entries, Entries + Size, Size}, Found);
}

int main(int Argc, char **Argv) {
  Size = sizeArgument(Argc, Argv);
  Entries = allocate(2 * Size, sizeof(double));
  Found = allocate(Size, sizeof(double));
  double Time = timeSolving(solve, 100 + 20.0 * (double)(Size * Size));
  for (size_t I = 0; I != Size; ++I)
    printf("%.13f\n", Found[I]);
  printf("%.1f\n", Time);
}
