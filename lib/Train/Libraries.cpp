//===- Libraries.cpp - Do the workloads load our libraries? ---------------===//
//
// A workload can find the user's own copy of a shared library first. Candidates
// would then go unchecked, and be timed against themselves.
//
//===----------------------------------------------------------------------===//

#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

/// Whether any workload notices that the output of \p Broken is no library.
static Expected<bool> isLoaded(Session &S, const Link &Broken) {
  Expected<std::string> Directory = S.Pool.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  for (const Link &L : S.Captured.Links)
    if (Error E = copyFile(within(S.Stock.Directory, L.Output),
                           within(*Directory, L.Output)))
      return E;
  if (Error E = writeScratchFile(within(*Directory, Broken.Output), "broken"))
    return E;
  Expected<RunResult> Seen = S.Runs->run(binaryPath(*Directory));
  if (!Seen)
    return Seen.takeError();
  return Seen->How != Fault::None;
}

Error poset::checkLibrariesAreLoaded(Session &S) {
  const Program &P = S.Captured;
  for (const Link &L : drop_begin(P.Links, !P.isSharedLibrary())) {
    Expected<bool> Loaded = isLoaded(S, L);
    if (!Loaded)
      return Loaded.takeError();
    if (*Loaded)
      continue;
    if (&L == &P.Links.front())
      return createStringError(
          "no workload loads the candidate for '" + P.Name +
          "'; give it {exe}, or let it search LD_LIBRARY_PATH");
    S.warn("no workload loads the candidate for '" +
           sys::path::filename(L.Output) +
           "', so its code is neither checked nor timed; it must be found "
           "through LD_LIBRARY_PATH");
  }
  return Error::success();
}
