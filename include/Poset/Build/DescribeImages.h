//===- DescribeImages.h - Read a build into an image ------------*- C++ -*-===//

#ifndef POSET_BUILD_DESCRIBEIMAGES_H
#define POSET_BUILD_DESCRIBEIMAGES_H

#include "Poset/Capture/Program.h"
#include "Poset/Image/Image.h"

namespace poset {

llvm::Expected<SourceFacts> readSourceFacts(const Program &P);
llvm::Error addSourceFacts(llvm::ArrayRef<std::string> Bitcode,
                           SourceFacts &Facts);

/// Describes a build of \p P. Its objects are in \p Objects, and its binaries
/// in \p Output, linked with their symbols and relocations.
llvm::Expected<Images> describeImages(const Program &P,
                                      const SourceFacts &Source,
                                      llvm::StringRef Objects,
                                      llvm::StringRef Output);

} // namespace poset

#endif // POSET_BUILD_DESCRIBEIMAGES_H
