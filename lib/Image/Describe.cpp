//===- Describe.cpp - Read objects into an image --------------------------===//

#include "Poset/Image/ObjectReader.h"

using namespace llvm;
using namespace poset;

bool poset::hasOrdinaryName(StringRef Section) {
  static constexpr StringLiteral Stems[] = {
      ".ARM.",     ".bss",          ".ctors",
      ".data",     ".dtors",        ".dyn",
      ".eh_frame", ".fini_array",   ".gcc_except_table",
      ".glue_7",   ".gnu.",         ".got",
      ".hash",     ".igot",         ".init_array",
      ".interp",   ".iplt",         ".lbss",
      ".ldata",    ".lrodata",      ".ltext",
      ".note",     ".plt",          ".rel",
      ".rodata",   ".sbss",         ".sdata",
      ".sframe",   ".srodata",      ".tbss",
      ".tdata",    ".text",         ".tm_clone_table",
      ".v4_bx",    ".vfp11_veneer", "CODE",
      "COMMON"};
  return any_of(Stems,
                [&](StringRef Stem) { return Section.starts_with(Stem); });
}

Expected<Image> poset::describeObjects(ArrayRef<MemoryBufferRef> Objects,
                                       const Triple &Target, bool IsBareMetal) {
  Image Built{/*IsLinked=*/false, IsBareMetal};
  for (MemoryBufferRef File : Objects)
    if (Error E = readObject(File, Target, Built).takeError())
      return E;

  StringMap<int> Globals;
  for (auto [Index, S] : enumerate(Built.Symbols))
    if (S.IsGlobal && S.Code)
      Globals.try_emplace(S.Name, Index);
  for (ImageSymbol &F : Built.Symbols)
    if (F.Code)
      for (ImageCall &Use : concat<ImageCall>(F.Code->Calls, F.Code->Mentions))
        if (auto It = Globals.find(Use.Name);
            Use.Target == NoSymbol && It != Globals.end())
          Use.Target = It->second;
  return Built;
}

void poset::markStartUp(const SourceFacts &Source, Image &Built) {
  StringSet<> StartUp = Source.findStartUp();
  for (ImageSymbol &F : Built.Symbols)
    F.IsStartUp |= F.Code && StartUp.contains(F.Name);
}
