//===- RecordedRun.h - One recorded run of a compiler or linker -*- C++ -*-===//

#ifndef POSET_LIB_CAPTURE_RECORDEDRUN_H
#define POSET_LIB_CAPTURE_RECORDEDRUN_H

#include "Poset/Capture/Recording.h"

namespace poset {

/// Has the directory of the recording.
constexpr llvm::StringLiteral RecordingVariable = "POSET_RECORD";
/// Is set for a linker that is being recorded already.
constexpr llvm::StringLiteral LinkRecordedVariable = "POSET_LINK_RECORDED";

struct RecordedObject {
  /// Absolute paths: what it was made of, and where the build put it.
  std::string Source, Path;
  std::string Copy;
  /// The rest is as in Compilation. Assembly has none of it.
  std::string Bitcode = "";
  Command Frontend = {}, Assembler = {}, Explicit = {};
  /// Whether the build applied a model, so that the copy is no baseline.
  bool HadModel = false;
  double Seconds = 0;
  /// A copy of what the command's twin made, if it had one. All but Path and
  /// Copy then tell of the twin.
  std::string Twin = "";
  /// If no wrapper of ours compiled it, the name of what did, and whether that
  /// is another compiler than our clang.
  std::string Compiler = "";
  bool StandsIn = false;
  /// That compiler's object with the switches, and why there is no twin.
  std::string Spare = "", WhyLeft = "";

  /// \p Other is what the twin has made.
  void takeTwin(RecordedObject Other);

  template <typename IO> void mapFields(IO &Map) {
    Map("source", Source)("path", Path)("copy", Copy)("bitcode", Bitcode);
    Map("frontend", Frontend)("assembler", Assembler)("model", HadModel);
    Map("seconds", Seconds)("explicit", Explicit)("twin", Twin);
    Map("compiler", Compiler)("stands-in", StandsIn)("spare", Spare);
    Map("left", WhyLeft);
  }
};

/// Whether the linker's \p Job has a script, and so is worth recording even if
/// it fails.
inline bool hasLinkerScript(llvm::ArrayRef<std::string> Job) {
  return llvm::any_of(Job, [](llvm::StringRef Word) {
    return Word.starts_with("-T") || Word.starts_with("--script");
  });
}

/// Whether the binary at \p Path is only a test that a build system makes of
/// its compiler.
inline bool isOfConfiguring(llvm::StringRef Path) {
  return Path.contains("/CMakeFiles/") || Path.contains("/meson-private/") ||
         Path.ends_with("/conftest");
}

struct RecordedRun {
  /// Where it ran.
  std::string Directory;
  std::vector<RecordedObject> Objects = {};
  /// Has no line if nothing was linked.
  Link Linked = {};
  std::string OutputDigest = "";
  /// Why it cannot be repeated, which matters only if the binary needs it.
  std::string Problem = "";

  bool links() const { return !Linked.Line.empty(); }
  bool isPartialLink() const;

  /// Records the linker's \p Job, which has just run in \p Environment.
  llvm::Error addLink(const Command &Job,
                      llvm::ArrayRef<std::string> Environment,
                      llvm::StringRef Recording);

  /// Adds this to \p Recording, after all that are there.
  llvm::Error save(llvm::StringRef Recording);
  static llvm::Expected<std::vector<RecordedRun>>
  loadAll(llvm::StringRef Recording);

  template <typename IO> void mapFields(IO &Map) {
    Map("directory", Directory)("objects", Objects)("link", Linked);
    Map("digest", OutputDigest)("problem", Problem);
  }
};

/// The parts of \p Recording.
inline std::string requestPath(llvm::StringRef Recording) {
  return Recording.str() + "/request.json";
}
inline std::string copiesDirectory(llvm::StringRef Recording) {
  return Recording.str() + "/copies";
}
/// Has the reason, if linkers could not be watched.
inline std::string unwatchedPath(llvm::StringRef Recording) {
  return Recording.str() + "/unwatched";
}

/// The request that \p Recording was started with. Unset if there is none.
llvm::Expected<std::optional<BuildWrapping>>
readRequest(llvm::StringRef Recording);

/// If \p Record, which is in \p Recording, made a part of the program that \p
/// Request installs, puts the twins' in its place. Returns whether it did.
llvm::Expected<bool> installTwins(const BuildWrapping &Request,
                                  const RecordedRun &Record,
                                  llvm::StringRef Recording,
                                  FileChooser Choose = nullptr);

/// Runs \p Line. \p Log gets all that it prints, unless it is empty.
llvm::Expected<int> runProgram(llvm::ArrayRef<std::string> Line,
                               llvm::StringRef Log = "");

/// A name that no other has, and that sorts after those made earlier.
std::string nextRecordName();

/// The words of a file such as /proc/1/environ. None if it cannot be read.
Command readProcessList(int Process, llvm::StringRef File);

/// Zero if it cannot be told.
int parentOf(int Process);

/// The value of \p Name among the NAME=VALUE words of \p Environment.
llvm::StringRef lookUp(llvm::ArrayRef<std::string> Environment,
                       llvm::StringRef Name);

} // namespace poset

#endif // POSET_LIB_CAPTURE_RECORDEDRUN_H
