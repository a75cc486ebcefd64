//===- Image.h - One description of a build ---------------------*- C++ -*-===//
//
// A build is read once into this plain data: what it has, where each thing
// lies, and what each function calls, refers to and takes of the stack.
// Compare.h says how two descriptions may differ.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_IMAGE_IMAGE_H
#define POSET_IMAGE_IMAGE_H

#include "Poset/Image/SourceFacts.h"
#include "Poset/Model/Model.h"
#include "Poset/Trial/Memory.h"

namespace poset {

/// Stands for a symbol that the image does not define.
constexpr int NoSymbol = -1;

/// A call, or a jump to another function.
struct ImageCall {
  std::string Name;
  /// The callee's index among the image's symbols. A veneer is seen through.
  int Target = NoSymbol;
  /// The bytes of stack that the caller holds meanwhile.
  unsigned Depth = 0;
  /// It is no tail call.
  bool Returns = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name)("target", Target)("depth", Depth)("returns", Returns);
  }
};

/// What a function's instructions show.
namespace trait {
enum : uint16_t {
  /// Instructions are decoded only for x86, Arm, AArch64 and RISC-V.
  Decoded = 1 << 0,
  UsesFloat = 1 << 1,
  UsesVectors = 1 << 2,
  /// It uses either before its first call or store, as a prologue may.
  UsesThemFirst = 1 << 3,
  /// Its frame has a size that is known only when it runs.
  DynamicFrame = 1 << 4,
  CallsIndirectly = 1 << 5,
  JumpsIndirectly = 1 << 6,
  LandingPad = 1 << 7,
  StartsWithFentry = 1 << 8,
  SignsReturn = 1 << 9,
  PlainReturn = 1 << 10,
};
} // namespace trait

struct FunctionCode {
  unsigned Traits = 0;
  /// The most stack that it takes itself, with a red zone and the arguments
  /// that it passes.
  unsigned Frame = 0;
  /// Conditional branches and jumps through a table.
  unsigned Branches = 0;
  /// At its entry, counted as -fpatchable-function-entry does.
  unsigned Nops = 0;
  /// The mnemonic of a return from an interrupt or from the secure state.
  std::string SpecialReturn;
  std::vector<ImageCall> Calls;
  /// The functions, and the symbols from elsewhere, whose addresses it takes.
  std::vector<ImageCall> Mentions;
  /// How many references it has to the data of each output section.
  std::map<std::string, unsigned> DataUses;

  bool has(unsigned Trait) const { return Traits & Trait; }

  template <typename IO> void mapFields(IO &Map) {
    Map.optional("traits", Traits).optional("frame", Frame);
    Map.optional("branches", Branches).optional("nops", Nops);
    Map.optional("return", SpecialReturn).optional("data", DataUses);
    Map("calls", Calls)("mentions", Mentions);
  }
};

/// A function, a variable or an assembler's label.
struct ImageSymbol {
  std::string Name;
  /// If it is local, the name of its source file.
  std::string File;
  /// The output section's name.
  std::string Section;
  uint64_t Address = 0, Size = 0, Alignment = 1;
  bool IsGlobal = false;
  /// Code or data has its address, other than to call it.
  bool IsAddressTaken = false;
  /// It is the entry point, or is in a vector table.
  bool IsStartUp = false;
  /// Set if it is a function.
  std::optional<FunctionCode> Code = std::nullopt;

  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name).optional("file", File)("section", Section);
    Map("address", Address)("size", Size)("alignment", Alignment);
    Map.optional("global", IsGlobal).optional("taken", IsAddressTaken);
    Map.optional("start-up", IsStartUp)("code", Code);
  }
};

/// A symbol that a linker script sets to the current address, such as _sdata.
struct ScriptSymbol {
  uint64_t Address = 0;
  /// The script picks out what follows, up to the next such symbol, by its file
  /// or by a name of its own.
  bool StartsTable = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("address", Address)("table", StartsTable);
  }
};

/// All the input sections that have one name, which the user chose.
struct NamedSection {
  std::string OutputSection;
  uint64_t Size = 0;
  bool IsCode = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("output", OutputSection)("size", Size)("code", IsCode);
  }
};

/// Where a named section, or the first symbol of the image, begins.
struct Anchor {
  uint64_t Address = 0;
  /// The alignment that would explain the gap before it. If that is zero, the
  /// address is a fixed one.
  uint64_t Alignment = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("address", Address)("alignment", Alignment);
  }
};

/// One linked binary or, if nothing is linked, all the objects of a program.
struct Image {
  bool IsLinked = false, IsBareMetal = false;
  /// A script of the user's lays it out, and not the linker's default.
  bool IsScripted = false;
  std::vector<SectionExtent> Sections;
  /// In the order of their addresses.
  std::vector<ImageSymbol> Symbols;
  std::map<std::string, ScriptSymbol> ScriptSymbols;
  std::map<std::string, NamedSection> NamedSections;
  /// By the name of a section, or of a symbol.
  std::map<std::string, Anchor> Anchors;
  /// The output sections that the script does not name.
  std::vector<std::string> Orphans;
  std::string Entry;
  /// On RISC-V, its start-up code sets the global pointer before it uses that.
  bool SetsGlobalPointer = false;
  /// By its address, the member and the size of each part that comes from a
  /// prebuilt static library. No comparison needs these.
  std::map<uint64_t, std::pair<std::string, uint64_t>> LibraryParts = {};

  template <typename IO> void mapFields(IO &Map) {
    Map("linked", IsLinked)("bare-metal", IsBareMetal)("scripted", IsScripted);
    Map("sections", Sections)("symbols", Symbols);
    Map("script-symbols", ScriptSymbols)("named-sections", NamedSections);
    Map("anchors", Anchors)("orphans", Orphans)("entry", Entry);
    Map("global-pointer", SetsGlobalPointer);
  }
};

/// One image for each link of a program, the main binary's first.
using Images = std::vector<Image>;

/// Whether a compiler or a linker would choose this name itself.
bool hasOrdinaryName(llvm::StringRef Section);

/// Whether the compiler made \p Name of parts of other functions. Those are
/// numbered anew in each build.
inline bool isOutlined(llvm::StringRef Name) {
  return Name.starts_with("OUTLINED_FUNCTION_") ||
         Name.starts_with("outlined_ir_func_");
}

/// None if the binary at \p Path is not ELF.
llvm::Expected<std::vector<SectionExtent>> readSections(llvm::StringRef Path);

/// Unset unless the instructions of \p Built could be decoded.
std::optional<StackUse> measureStack(const Image &Built);

/// The members of prebuilt libraries that \p Built has, the largest first.
std::vector<LibraryMember> findLibraryMembers(const Image &Built);

/// What the plugin cannot tell from the IR. Unset if there is nothing to tell.
std::optional<ImageRoles> findRoles(const Image &Built,
                                    const SourceFacts &Source);

} // namespace poset

#endif // POSET_IMAGE_IMAGE_H
