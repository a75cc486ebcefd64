//===- Linker.cpp - Link with lld as a library ----------------------------===//

#include "Poset/Build/Linker.h"
#include "Poset/Build/Compiler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#define GET_COMPAT_LLD
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

std::string poset::ltoDirectory(StringRef Output) {
  return (Output + "/lto").str();
}

static bool linksObject(const Program &P, const Link &L, StringRef Object) {
  return is_contained(L.Line, Object) ||
         any_of(P.Archives, [&](const Archive &A) {
           return is_contained(L.Line, A.Path) &&
                  is_contained(A.Members, Object);
         });
}

static Command linkerLine(const Program &P, size_t Index,
                          const LinkRequest &Request) {
  const Link &L = P.Links[Index];
  Command Line;
  for (StringRef Word : L.Line)
    Line.push_back(within(Request.Objects, Word));
  for (const auto &[Object, Patch] : Request.Patches)
    if (linksObject(P, L, Object))
      Line.push_back(Patch);
  // Later options win.
  Line.insert(Line.end(),
              {"-o", within(Request.Output, L.Output),
               "-Map=" + mapPath(Request.Output, Index), "--threads=1"});
  if (Request.PackInputs)
    Line.push_back("--reproduce=" + Request.Output + "/" + utostr(Index) +
                   ".tar");
  if (Line.front() == "wasm-ld")
    return Line;
  // Writing through a mapping would turn a full disk into a crash, which would
  // be blamed on the candidate.
  Line.emplace_back("--no-mmap-output-file");
  // It would be the user's own file.
  Line.emplace_back("--dependency-file=");
  if (!P.usesLTO())
    return Line;
  Line.insert(Line.end(), {"--thinlto-cache-dir=", "--thinlto-jobs=1",
                           "--lto-obj-path=" + ltoDirectory(Request.Output) +
                               "/" + utostr(Index) + "-"});
  for (const std::string &Option : Request.Options)
    Line.push_back("--plugin-opt=" + Option);
  return Line;
}

static Error runLinker(const Command &Line) {
  auto Arguments = to_vector(map_range(Line, std::mem_fn(&std::string::c_str)));
  std::string Messages;
  raw_string_ostream OS(Messages);
  if (compat::runLld(Arguments, OS))
    return Error::success();
  if (StringRef(Messages).contains("failed to write") ||
      StringRef(Messages).contains("failed to open"))
    return createStringError(Messages);
  return make_error<CandidateError>(/*InvalidIR=*/false, Messages);
}

static bool isOwn(StringRef Origin) {
  return Origin.contains("/poset-unit-") ||
         Origin.contains("/poset-archive-") || Origin.contains(".lto.") ||
         Origin == "lto.tmp";
}

Expected<LinkedBytes> poset::linkInProcess(const Program &P,
                                           const LinkRequest &Request) {
  LinkedBytes Bytes;
  for (auto [Index, L] : enumerate(P.Links)) {
    std::string Binary = within(Request.Output, L.Output);
    if (Error E = makeParent(Binary))
      return E;
    if (P.usesLTO())
      if (Error E = makeParent(ltoDirectory(Request.Output) + "/"))
        return E;
    if (std::error_code EC = sys::fs::set_current_path(L.Directory))
      return createFileError(L.Directory, EC);
    if (Error E = runLinker(linkerLine(P, Index, Request)))
      return E;
    auto Placed = readLinkMap(mapPath(Request.Output, Index), Binary);
    if (!Placed)
      return Placed.takeError();
    for (const Placement &Part : *Placed) {
      StringRef Section = Part.Section;
      if (isOwn(Part.Origin))
        Bytes.Own += Part.Size;
      else if (Part.Origin == "<internal>" &&
               (Section.starts_with(".rodata") || Section == ".ARM.exidx"))
        Bytes.Merged += Part.Size;
    }
  }
  return Bytes;
}
