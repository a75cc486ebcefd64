//===- Layouts.cpp - The same code at other addresses ---------------------===//

#include "Poset/Evaluate/Layouts.h"
#include "Poset/Build/LinkMap.h"
#include "Poset/Build/Linker.h"
#include "Poset/Capture/LinkerScript.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// Goes evenly through the places that an aligned function can have in a cache
/// line, and scatters the lines over a page.
static unsigned paddingOf(unsigned Layout) {
  constexpr unsigned Alignment = 16, Line = 64, LinesInPage = 64, Stride = 37;
  return Layout * Alignment % Line + Line * (Layout * Stride % LinesInPage);
}

/// Has \p L take the objects that LTO made of it, so that no code is generated
/// again.
static void takeNativeObjects(const Program &P, StringRef Directory, Link &L) {
  Command Native = listLTOObjects(relinkedDirectory(Directory));
  erase_if(Native, [Own = L.stage(ltoDirectory(relinkedDirectory(Directory)))](
                       StringRef Path) { return !Path.starts_with(Own); });
  L.Line.insert(find_if(L.Line,
                        [&](StringRef Word) {
                          return L.standInFor(Word).starts_with(InBuild);
                        }),
                Native.begin(), Native.end());
  erase_if(L.Line, [&](StringRef Word) {
    return any_of(P.Units, [StandIn = L.standInFor(Word)](const Unit &U) {
      return U.Object == StandIn && U.hasFlag("-flto=");
    });
  });
}

static Error linkLayouts(const Program &P, StringRef Directory,
                         BuildClient &Client) {
  std::vector<Link> Links = P.Links;
  for (Link &L : Links) {
    if (!L.isStaged() || L.isForWasm() || P.isBareMetal() ||
        ScriptFacts(L).laysOutImage())
      return Error::success();
    if (P.usesLTO())
      takeNativeObjects(P, Directory, L);
  }
  std::vector<Command> Lines;
  Command Stages;
  for (unsigned Layout = 1; Layout != NumLayouts; ++Layout) {
    std::string Build =
                    formatv("{0}/{1,0+2}", layoutsDirectory(Directory), Layout),
                Script = Build + "/padding.ld";
    for (const Link &L : Links) {
      if (Error E = L.makeStage(Directory, Build))
        return E;
      Stages.push_back(L.stage(Build));
      Lines.push_back(L.command(Build, {"-T", Script, "--strip-debug"}));
    }
    if (Error E = writeScratchFile(
            Script, formatv("SECTIONS {{ .poset.padding : ALIGN(16) {{ "
                            "BYTE(0); . += {0}; } } INSERT BEFORE .text;\n",
                            paddingOf(Layout) - 1)
                        .str()))
      return E;
  }
  Expected<std::vector<Execution>> Ends = Client.execute(Lines);
  for_each(Stages, discardDirectory);
  if (Ends && any_of(*Ends, [](const Execution &End) {
        return End.Status != Fault::None;
      }))
    for_each(listDirectory(layoutsDirectory(Directory)), discardDirectory);
  return Ends.takeError();
}

Expected<Command> poset::findLayouts(const Program &P, StringRef Directory,
                                     BuildClient &Client) {
  if (!sys::fs::exists(layoutsDirectory(Directory))) {
    if (Error E = makeParent(layoutsDirectory(Directory) + "/"))
      return E;
    if (Error E = linkLayouts(P, Directory, Client))
      return E;
  }
  Command Binaries;
  for (StringRef Build : listDirectory(layoutsDirectory(Directory)))
    Binaries.push_back(binaryPath(Build));
  return Binaries;
}
