// Multiplies square matrices of integers. Both recursive algorithms hand their
// blocks back to the selector.

#include "example.h"

typedef struct {
  uint32_t *At;
  size_t Stride;
} Matrix;

/// Whether the second factor is stored by columns.
static int isTransposed(void) {
  return (int)poset_one_of("transpose", 0, "0 1");
}

/// Quarter I is in block row I / 2 and block column I % 2.
static Matrix quarter(Matrix M, size_t Half, int I, int Transposed) {
  size_t Row = Transposed ? I % 2 : I / 2, Column = Transposed ? I / 2 : I % 2;
  return (Matrix){M.At + (Row * M.Stride + Column) * Half, M.Stride};
}

static void multiplyAdd(Matrix C, Matrix A, Matrix B, size_t N);

static void naive(Matrix C, Matrix A, Matrix B, size_t N) {
  for (size_t I = 0; I != N; ++I)
    for (size_t J = 0; J != N; ++J) {
      uint32_t Sum = 0;
      for (size_t K = 0; K != N; ++K)
        Sum += A.At[I * A.Stride + K] *
               B.At[isTransposed() ? J * B.Stride + K : K * B.Stride + J];
      C.At[I * C.Stride + J] += Sum;
    }
}

static void recursive(Matrix C, Matrix A, Matrix B, size_t Half) {
  for (int I = 0; I != 4; ++I)
    for (int K = 0; K != 2; ++K)
      multiplyAdd(quarter(C, Half, I, 0), quarter(A, Half, I / 2 * 2 + K, 0),
                  quarter(B, Half, K * 2 + I % 2, isTransposed()), Half);
}

static void addTimes(Matrix To, Matrix From, int Sign, size_t N) {
  for (size_t I = 0; Sign && I != N; ++I)
    for (size_t J = 0; J != N; ++J)
      To.At[I * To.Stride + J] += Sign > 0 ? From.At[I * From.Stride + J]
                                           : -From.At[I * From.Stride + J];
}

static void strassen(Matrix C, Matrix A, Matrix B, size_t Half) {
  // For each of the seven products, the sign of each quarter of A, B and C.
  static const int Signs[7][3][4] = {
      {{1, 0, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 1}},
      {{0, 0, 1, 1}, {1, 0, 0, 0}, {0, 0, 1, -1}},
      {{1, 0, 0, 0}, {0, 1, 0, -1}, {0, 1, 0, 1}},
      {{0, 0, 0, 1}, {-1, 0, 1, 0}, {1, 0, 1, 0}},
      {{1, 1, 0, 0}, {0, 0, 0, 1}, {-1, 1, 0, 0}},
      {{-1, 0, 1, 0}, {1, 1, 0, 0}, {0, 0, 0, 1}},
      {{0, 1, 0, -1}, {0, 0, 1, 1}, {1, 0, 0, 0}}};
  for (int P = 0; P != 7; ++P) {
    uint32_t *Room = allocate(3 * Half * Half, sizeof(uint32_t));
    Matrix Left = {Room, Half}, Right = {Room + Half * Half, Half},
           Product = {Room + 2 * Half * Half, Half};
    for (int I = 0; I != 4; ++I) {
      addTimes(Left, quarter(A, Half, I, 0), Signs[P][0][I], Half);
      addTimes(Right, quarter(B, Half, I, isTransposed()), Signs[P][1][I],
               Half);
    }
    multiplyAdd(Product, Left, Right, Half);
    for (int I = 0; I != 4; ++I)
      addTimes(quarter(C, Half, I, 0), Product, Signs[P][2][I], Half);
    free(Room);
  }
}

static void multiplyAdd(Matrix C, Matrix A, Matrix B, size_t N) {
  switch (N % 2 ? 0
                : poset_select("multiply", (long long)N, 0,
                               "naive recursive strassen")) {
  case 0:
    return naive(C, A, B, N);
  case 1:
    return recursive(C, A, B, N / 2);
  default:
    return strassen(C, A, B, N / 2);
  }
}

static Matrix A, B, C;

static void solve(uint64_t Seed) {
  size_t N = C.Stride;
  for (size_t I = 0; I != N; ++I)
    for (size_t J = 0; J != N; ++J) {
      A.At[I * N + J] = nextRandom(&Seed);
      B.At[isTransposed() ? J * N + I : I * N + J] = nextRandom(&Seed);
      C.At[I * N + J] = 0;
    }
  multiplyAdd(C, A, B, N);
}

int main(int Argc, char **Argv) {
  size_t N = sizeArgument(Argc, Argv);
  A = (Matrix){allocate(N * N, sizeof(uint32_t)), N};
  B = (Matrix){allocate(N * N, sizeof(uint32_t)), N};
  C = (Matrix){allocate(N * N, sizeof(uint32_t)), N};
  double Time = timeSolving(solve, 20 + (double)(N * N * N));
  printf("%llx\n%.1f\n", (unsigned long long)checksum(C.At, N * N), Time);
}
