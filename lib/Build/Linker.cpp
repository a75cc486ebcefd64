//===- Linker.cpp - Link with lld as a library ----------------------------===//

#include "Poset/Build/Linker.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Build/LinkMap.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#define GET_COMPAT_LLD
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

static bool isMadeOf(const Program &P, StringRef Input, StringRef Object) {
  auto It = find_if(P.Intermediates, [&](const Intermediate &Part) {
    return Part.Path == Input;
  });
  return Input == Object || (It != P.Intermediates.end() &&
                             any_of(It->Members, [&](StringRef Member) {
                               return isMadeOf(P, Member, Object);
                             }));
}

/// What has lld do \p L. \p Patches follow its inputs.
static Command lldLine(const Program &P, const Link &L,
                       const LinkRequest &Request,
                       ArrayRef<std::string> Patches) {
  StringRef Output = Request.Output;
  Link Adapted = L;
  Adapted.adaptToLld(P.Units.empty() ? "" : P.triple());
  Command Line = std::move(Adapted.Line);
  Line.front() = L.isForWasm() ? "wasm-ld" : "ld.lld";
  append_range(Line, Patches);
  // Later options win.
  Line.insert(Line.end(), {"-o", within(Output, L.Output),
                           "-Map=" + L.mapPath(Output), "--threads=1"});
  if (L.isForWasm()) {
    if (P.usesLTO())
      Line.insert(Line.end(),
                  {"--save-temps", "--thinlto-cache-dir=", "--thinlto-jobs=1"});
    return Line;
  }
  // Writing through a mapping would turn a full disk into a crash, which would
  // be blamed on the candidate.
  Line.emplace_back("--no-mmap-output-file");
  if (!P.usesLTO())
    return Line;
  Line.insert(Line.end(),
              {"--thinlto-cache-dir=", "--thinlto-jobs=1",
               "--load-pass-plugin=" + pluginPath(),
               "--lto-obj-path=" + L.stage(ltoDirectory(Output)) + "-"});

  if (Request.OnlyMerges)
    Line.insert(Line.end(),
                {"--plugin-opt=emit-llvm", "--lto-newpm-passes=no-op-module"});
  for (const std::string &Option : Request.Options)
    Line.push_back("--plugin-opt=" + Option);
  return Line;
}

/// \p Messages are those of a linker that failed.
static Error linkError(StringRef Messages) {
  if (Messages.contains("failed to write") ||
      Messages.contains("failed to open"))
    return createStringError(Messages);
  return make_error<CandidateError>(/*InvalidIR=*/false, Messages);
}

static Error runLld(const Command &Line) {
  auto Arguments = to_vector(map_range(Line, std::mem_fn(&std::string::c_str)));
  std::string Messages;
  raw_string_ostream OS(Messages);
  return compat::runLld(Arguments, OS) ? Error::success() : linkError(Messages);
}

static Error runUsersLinker(const Command &Line, StringRef Log) {
  if (!sys::ExecuteAndWait("/usr/bin/env", to_vector_of<StringRef>(Line),
                           std::nullopt, {StringRef(), Log, Log}))
    return Error::success();
  Expected<std::string> Messages = readFile(Log);
  return Messages ? linkError(*Messages) : Messages.takeError();
}

static Error runLink(const Program &P, const Link &L,
                     const LinkRequest &Request) {
  Command Patches;
  for (const auto &[Object, Patch] : Request.Patches)
    if (any_of(make_second_range(L.Inputs),
               [&, &Object = Object](StringRef Input) {
                 return isMadeOf(P, Input, Object);
               }))
      Patches.push_back(Patch);

  // Its link to its own root would trap whatever lists the build's files.
  auto Clear =
      make_scope_exit([&] { discardDirectory(L.stage(Request.Output)); });
  if (Error E = L.makeStage(Request.Objects, Request.Output))
    return E;
  if (!P.UsesLld)
    return runUsersLinker(L.command(Request.Output, Patches),
                          L.stage(Request.Output) + ".log");
  if (P.usesLTO())
    if (Error E = makeParent(ltoDirectory(Request.Output) + "/"))
      return E;
  std::string Directory = L.stagedDirectory(Request.Output);
  if (std::error_code EC = sys::fs::set_current_path(Directory))
    return createFileError(Directory, EC);
  Error E = runLld(lldLine(P, L, Request, Patches));
  // wasm-ld cannot be told where to leave them.
  for (StringRef Path :
       L.isForWasm() && !E ? listDirectory(Request.Output) : Command())
    if (StringRef Name = sys::path::filename(Path);
        Name.contains(".lto.") && Name.ends_with(".o"))
      E = joinErrors(std::move(E),
                     errorCodeToError(sys::fs::rename(
                         Path, ltoDirectory(Request.Output) + "/" + Name)));
  return joinErrors(std::move(E),
                    errorCodeToError(sys::fs::set_current_path("/")));
}

Expected<LinkedBytes> poset::linkInProcess(const Program &P,
                                           const LinkRequest &Request) {
  if (Error E = makeIntermediates(
          P.Intermediates, Request.Objects, [&](const Link &L) {
            return runLink(
                P, L, {Request.Objects, Request.Objects, {}, Request.Options});
          }))
    return E;
  LinkedBytes Bytes;
  for (Link L : P.Links) {
    if (!L.isForWasm())
      L.keepRelocations();
    if (Error E = runLink(P, L, Request))
      return E;
    if (Request.OnlyMerges)
      continue;
    auto Placed = findPlacements(P, L, Request.Objects, Request.Output);
    if (!Placed)
      return Placed.takeError();
    for (const Placement &Part : *Placed) {
      StringRef Section = Part.Section;
      if (Part.isOwn())
        Bytes.Own += Part.Size;
      else if (Part.Origin == "<internal>" &&
               (Section.starts_with(".rodata") || Section == ".ARM.exidx"))
        Bytes.Merged += Part.Size;
    }
  }
  return Bytes;
}
