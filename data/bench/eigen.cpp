// Multiplies random matrices, and solves systems by LU and by Cholesky.

#include "driver.h"
#include <Eigen/Cholesky>
#include <Eigen/LU>

int main(int Argc, char **Argv) {
  for (int Repeats = start(Argc, Argv); Repeats > 0; --Repeats) {
    Eigen::Index Side = 8 + nextRandom() % 64;
    Eigen::MatrixXd Random(Side, Side);
    for (double &Entry : Random.reshaped())
      Entry = nextRandom() * 0x1p-32;
    Eigen::MatrixXd Positive = Random * Random.transpose();
    Positive.diagonal().array() += 1;
    Eigen::VectorXd Solution = Random.col(0);
    Solution = Positive.partialPivLu().solve(Solution).eval();
    Solution = Positive.llt().solve(Solution).eval();
    mixBytes(Solution.data(), sizeof(double) * Side);
  }
  return finish();
}
