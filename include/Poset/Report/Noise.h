//===- Noise.h - What is wrong with some timings ----------------*- C++ -*-===//

#ifndef POSET_REPORT_NOISE_H
#define POSET_REPORT_NOISE_H

#include "Poset/Model/Model.h"
#include "Poset/Trial/Evidence.h"

namespace poset {

/// Each sign of trouble in the verdict's samples, with its remedy.
std::vector<std::string> diagnoseNoise(const Evidence &Seen, const Verdict &V);

} // namespace poset

#endif // POSET_REPORT_NOISE_H
