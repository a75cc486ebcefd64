// GLM: noise, and a chain of transformations.

#include "../bench/driver.h"

#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/noise.hpp>

extern "C" uint64_t geometry() {
  glm::mat4 Pose(1);
  for (int I = 0; I != 11000; ++I) {
    glm::vec3 At(nextRandom() % 1000, I % 100, 1);
    float Height = glm::perlin(At / 37.F) + glm::simplex(glm::vec2(At) / 9.F);
    Pose = glm::rotate(I % 16 ? Pose : glm::mat4(1), Height, At);
    mix(int(100 * (glm::inverse(Pose) * glm::vec4(At, 1)).x));
  }
  return Checksum;
}
