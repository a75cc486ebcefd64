//===- SVG.h - Charts as inline SVG -----------------------------*- C++ -*-===//

#ifndef POSET_LIB_REPORT_SVG_H
#define POSET_LIB_REPORT_SVG_H

#include "Poset/Report/Document.h"

namespace poset {

/// \p Text as it must be written in an element or a quoted attribute.
std::string escapeMarkup(llvm::StringRef Text);

/// These leave colours and fonts to the page's style sheet.
void drawChart(const Chart &C, llvm::raw_ostream &OS);
void drawHeatMap(const HeatMap &Map, llvm::raw_ostream &OS);
/// Draws \p Change and its interval, on an axis from -Scale to Scale.
void drawBar(const Estimate &Change, double Scale, llvm::raw_ostream &OS);

} // namespace poset

#endif // POSET_LIB_REPORT_SVG_H
