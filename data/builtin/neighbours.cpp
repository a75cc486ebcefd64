// nanoflann: builds a k-d tree, and searches it.

#include "../bench/driver.h"

#include <nanoflann.hpp>

namespace {
struct Cloud {
  // NOLINTBEGIN(readability-identifier-naming): the library calls these.
  size_t kdtree_get_point_count() const { return Points.size(); }
  float kdtree_get_pt(size_t I, size_t Axis) const { return Points[I][Axis]; }
  template <typename Box> bool kdtree_get_bbox(Box &) const { return false; }
  // NOLINTEND(readability-identifier-naming)

  std::vector<std::array<float, 3>> Points{5000};
};
} // namespace

extern "C" uint64_t neighbours() {
  Cloud All;
  for (auto &Point : All.Points)
    for (float &Coordinate : Point)
      Coordinate = float(nextRandom() % 10000);
  nanoflann::KDTreeSingleIndexAdaptor<
      nanoflann::L2_Simple_Adaptor<float, Cloud>, Cloud, 3>
      Tree(3, All);
  for (const auto &Point : All.Points) {
    uint32_t Found[4];
    float Distances[4];
    mix(Found[Tree.knnSearch(Point.data(), 4, Found, Distances) - 1]);
  }
  return Checksum;
}
