//===- Outputs.cpp - Never write over what matters ------------------------===//

#include "Poset/Store/TrialStore.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace poset;
namespace fs = sys::fs;

Command poset::filesNamedByWorkloads(const WorkloadOptions &Work) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Words;
  std::vector<Workload> All = Work.Workloads;
  append_range(All, Work.Validations);
  for (uint64_t Size : Work.Sizes)
    for (const Workload &W : Work.SizedWorkloads)
      All.push_back(withSize(W, Size));
  for (Workload &W : All)
    for (const std::string *Script : W.scripts())
      cl::TokenizeGNUCommandLine(*Script, Saver, Words);

  Command Files;
  for (StringRef Word : Words) {
    // A name may be joined to an option or to the shell's punctuation.
    SmallVector<StringRef> Pieces{Word};
    SplitString(Word, Pieces, "=<>|;&()");
    for (StringRef Piece : Pieces)
      if (fs::is_regular_file(Piece) && !is_contained(Files, Piece))
        Files.push_back(Piece.str());
  }
  return Files;
}

static StringRef directoryOf(StringRef Path) {
  StringRef Parent = sys::path::parent_path(Path);
  return Parent.empty() ? "." : Parent;
}

/// Also recognises two spellings of a file that does not exist yet.
static bool isSameFile(StringRef One, StringRef Other) {
  std::string A = followLinks(One), B = followLinks(Other);
  return fs::equivalent(A, B) ||
         (sys::path::filename(A) == sys::path::filename(B) &&
          fs::equivalent(directoryOf(A), directoryOf(B)));
}

Error poset::checkOutputs(ArrayRef<std::string> Outputs,
                          ArrayRef<std::string> Inputs) {
  for (size_t I = 0; I != Outputs.size(); ++I) {
    StringRef Output = Outputs[I];
    if (bool IsDevice = false; !fs::is_other(Output, IsDevice) && IsDevice)
      continue;
    auto IsOutput = [&](StringRef Path) { return isSameFile(Path, Output); };
    if (any_of(Inputs, IsOutput))
      return createStringError("'" + Output +
                               "' is an input, and would be overwritten");
    if (any_of(Outputs.take_front(I), IsOutput))
      return createStringError("'" + Output + "' is named as two outputs");
    if (fs::is_directory(Output))
      return createStringError("'" + Output + "' is a directory");
    if (std::error_code EC =
            fs::access(directoryOf(followLinks(Output)), fs::AccessMode::Write))
      return createStringError("cannot write '" + Output +
                               "': " + EC.message());
  }
  return Error::success();
}

Error poset::checkHoldNoResults(ArrayRef<std::string> Outputs) {
  for (const std::string &Path : Outputs) {
    if (!fs::is_regular_file(Path))
      continue;
    if (TrialStore::isStore(Path))
      return createStringError("'" + Path +
                               "' is a trial store, and would be overwritten");
    if (claimsToBeModel(expectedToOptional(readFile(Path, /*MaxMebibytes=*/64))
                            .value_or("")))
      return createStringError("'" + Path +
                               "' is a model, and would be overwritten");
  }
  return Error::success();
}
