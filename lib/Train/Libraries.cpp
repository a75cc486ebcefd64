//===- Libraries.cpp - Do the workloads load our libraries? ---------------===//
//
// A workload can find the user's own copy of a shared library first. Candidates
// would then go unchecked, and be timed against themselves.
//
//===----------------------------------------------------------------------===//

#include "Poset/Support/Files.h"
#include "Steps.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

/// Whether any workload notices that the output of \p Broken is no library.
static Expected<bool> isLoaded(Toolchain &Tools, const Baseline &Base,
                               const Link &Broken) {
  Expected<std::string> Directory = Tools.client().makeDirectory();
  if (!Directory)
    return Directory.takeError();
  for (const Link &L : Tools.program().Captured.Links)
    if (Error E = copyFile(within(Base.External.Directory, L.Output),
                           within(*Directory, L.Output)))
      return E;
  if (Error E = writeScratchFile(within(*Directory, Broken.Output), "broken"))
    return E;
  Expected<RunResult> Seen = Base.Runs->run(binaryPath(*Directory));
  if (!Seen)
    return Seen.takeError();
  return Seen->Status != Fault::None;
}

Error poset::checkLibrariesAreLoaded(Toolchain &Tools, const Baseline &Base,
                                     TrainObserver &Observer) {
  const Program &P = Tools.program().Captured;
  for (const Link &L : drop_begin(P.Links, !P.isSharedLibrary())) {
    Expected<bool> Loaded = isLoaded(Tools, Base, L);
    if (!Loaded)
      return Loaded.takeError();
    if (*Loaded)
      continue;
    if (&L == &P.Links.front())
      return createStringError(
          "no workload loads the candidate for '" + P.Name +
          "'; give it {exe}, or let it search LD_LIBRARY_PATH");
    Observer.warning(
        "no workload loads the candidate for '" +
        sys::path::filename(L.Output) +
        "', so its code is neither checked nor timed; it must be found "
        "through LD_LIBRARY_PATH");
  }
  return Error::success();
}
