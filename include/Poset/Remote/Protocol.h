//===- Protocol.h - Messages to and from a worker ---------------*- C++ -*-===//
//
// A message is a JSON object on one line, since srun passes output on a line at
// a time. Each request has an "id" and names its Action under "do". It gets one
// Reply with the same id, or one with "error" if the worker could not carry it
// out. Until then, the worker sends "{}" now and then. The exception is
// "cancel": it has no reply, and ends the request in progress.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_REMOTE_PROTOCOL_H
#define POSET_REMOTE_PROTOCOL_H

#include "Poset/Capture/Program.h"
#include "Poset/Image/Compare.h"
#include "Poset/Model/Choices.h"
#include "Poset/Run/Harness.h"

namespace poset {

constexpr int64_t ProtocolVersion = 9;

llvm::Expected<llvm::json::Object> parseMessage(llvm::StringRef Line);
/// Fails if no message starts with \p Text.
llvm::Error checkMessageStart(llvm::StringRef Text);

struct NoFields {
  template <typename IO> void mapFields(IO &) {}
};

/// What a worker says of itself when it starts.
struct Greeting {
  int64_t Protocol = 0;
  std::string LLVM, CPU, Host;

  static Greeting ofThisProcess();
  template <typename IO> void mapFields(IO &Map) {
    Map("protocol", Protocol)("llvm", LLVM)("cpu", CPU)("host", Host);
  }
};

struct StartRequest {
  static constexpr llvm::StringLiteral Action = "start";
  using Reply = Greeting;
  /// The coordinator's scratch directory.
  std::string Scratch;
  /// If not empty, the worker makes a scratch directory of its own, reads any
  /// mention of the coordinator's as that, and works here.
  std::string Home = "";
  double HeartbeatSeconds = 0;
  int64_t Protocol = ProtocolVersion;

  template <typename IO> void mapFields(IO &Map) {
    Map("protocol", Protocol).optional("scratch", Scratch);
    Map.optional("home", Home).optional("heartbeat", HeartbeatSeconds);
  }
};

/// A file below the scratch directory or, with Append, a later part of one. A
/// path that ends in a slash asks only for its directory.
struct FilePart {
  std::string Path, Base64;
  bool Append = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("path", Path)("data", Base64)("append", Append);
  }
};

struct StoreRequest {
  static constexpr llvm::StringLiteral Action = "store";
  using Reply = NoFields;
  std::vector<FilePart> Files;

  template <typename IO> void mapFields(IO &Map) { Map("files", Files); }
};

struct Execution {
  Fault Status = Fault::None;
  /// The standard error or, after a fault, an explanation.
  std::string Messages;
  double Seconds = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("fault", Status)("messages", Messages)("seconds", Seconds);
  }
};

struct ExecuteRequest {
  static constexpr llvm::StringLiteral Action = "execute";
  using Reply = Execution;
  Command Line;

  template <typename IO> void mapFields(IO &Map) { Map("command", Line); }
};

/// Links objects that are already there.
struct RelinkRequest {
  static constexpr llvm::StringLiteral Action = "link";
  using Reply = BuildResult;
  Program Linked;
  std::string Objects, Output;

  template <typename IO> void mapFields(IO &Map) {
    Map("program", Linked)("objects", Objects)("output", Output);
  }
};

/// Must come before the three requests that follow.
struct LoadRequest {
  static constexpr llvm::StringLiteral Action = "load";
  using Reply = NoFields;
  Program Loaded;
  BuildQueries Queries;

  template <typename IO> void mapFields(IO &Map) {
    Map("program", Loaded)("queries", Queries);
  }
};

/// Says what later builds are compared with, and what the plugin is to be told.
struct HoldRequest {
  static constexpr llvm::StringLiteral Action = "hold";
  using Reply = NoFields;

  Yardstick Against;
  std::optional<ImageRoles> Roles = std::nullopt;

  template <typename IO> void mapFields(IO &Map) {
    Map("against", Against)("roles", Roles);
  }
};

struct DescribeRequest : NoFields {
  static constexpr llvm::StringLiteral Action = "describe";
  struct Reply {
    FunctionTable Functions;
    std::vector<Choice> Choices;

    template <typename IO> void mapFields(IO &Map) {
      Map("functions", Functions)("choices", Choices);
    }
  };
};

struct BuildRequest {
  static constexpr llvm::StringLiteral Action = "build";
  using Reply = BuildResult;
  std::string PlanText, Directory;
  Limits Bounds;
  /// Leave the program's choices to patchChoices.
  bool WithTable = false;
  PartsQuery Parts = {};
  /// If not empty, only compile these units, for a build that will follow.
  std::vector<unsigned> Units = {};

  template <typename IO> void mapFields(IO &Map) {
    Map("plan", PlanText)("directory", Directory)("limits", Bounds);
    Map("table", WithTable)("parts", Parts)("units", Units);
  }
};

/// Describes the build that clang and the user's linker put in Directory.
struct InspectRequest {
  static constexpr llvm::StringLiteral Action = "inspect";
  using Reply = BuildResult;
  std::string Directory;
  std::vector<std::string> LinkOptions;
  /// Its binaries are still to be linked, as candidates are.
  bool Links = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("directory", Directory)("options", LinkOptions)("links", Links);
  }
};

struct RunRequest {
  static constexpr llvm::StringLiteral Action = "run";
  using Reply = Observation;
  Workload Steps;
  std::string Binary;
  RunDirectory Where;
  Limits Bounds;
  StoreRequest First = {};

  template <typename IO> void mapFields(IO &Map) {
    Map("workload", Steps)("binary", Binary)("where", Where);
    Map("limits", Bounds)("first", First);
  }
};

struct RaceRequest {
  static constexpr llvm::StringLiteral Action = "race";
  struct Reply {
    std::vector<RaceResult> Results;
    template <typename IO> void mapFields(IO &Map) { Map("results", Results); }
  };
  Calibration Runs;
  std::string Baseline;
  std::vector<std::string> Binaries;
  RunDirectory Where;
  RaceRules Rules;
  uint64_t Seed = 0;
  StoreRequest First = {};

  template <typename IO> void mapFields(IO &Map) {
    Map("harness", Runs)("baseline", Baseline)("binaries", Binaries);
    Map("where", Where)("rules", Rules)("seed", Seed)("first", First);
  }
};

} // namespace poset

#endif // POSET_REMOTE_PROTOCOL_H
