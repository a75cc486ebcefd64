//===- Board.cpp - A machine with a shell and no LLVM ---------------------===//

#include "Poset/Remote/Board.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include <sys/wait.h>

using namespace llvm;
using namespace poset;

/// Starts the line of an answer, which sets it apart from a login's chatter.
static constexpr StringLiteral Marker = "poset-answer ";

Board::Board(StringRef Launcher, Connection Shell, FileBundle Files,
             const RunDirectory &Where, double SilenceSeconds,
             const std::function<bool()> &ShouldStop)
    : Launcher(Launcher), Shell(std::move(Shell)), Files(std::move(Files)),
      Where(Where), SilenceSeconds(SilenceSeconds), ShouldStop(ShouldStop) {}

Board::~Board() {
  Shell.close();
  Shell.reap(/*Wait=*/true);
}

Expected<std::unique_ptr<Board>>
Board::connect(StringRef Launcher, FileBundle Files, const RunDirectory &Where,
               double SilenceSeconds, const std::function<bool()> &ShouldStop) {
  Expected<Connection> Shell = Connection::launch((Launcher + " sh").str());
  if (!Shell)
    return Shell.takeError();
  std::unique_ptr<Board> B(new Board(Launcher, std::move(*Shell),
                                     std::move(Files), Where, SilenceSeconds,
                                     ShouldStop));
  if (Error E = B->setUp())
    return E;
  return B;
}

Expected<std::string> Board::awaitAnswer(double Seconds) {
  constexpr int TickMilliseconds = 100;
  for (double LastHeard = steadySeconds();;) {
    while (std::optional<std::string> Line = Shell.inbox().takeLine())
      if (StringRef Text = *Line; Text.consume_front(Marker))
        return Text.str();
    // Anything else is over soon enough, and leaves the shell fit for more.
    if (ShouldStop() && std::isinf(Seconds))
      return createStringError("it was stopped");
    if (steadySeconds() - LastHeard > Seconds + SilenceSeconds)
      return createStringError(
          formatv("it said nothing for {0:f0} s", Seconds + SilenceSeconds));
    pollfd Event = Shell.events();
    if (poll(&Event, 1, TickMilliseconds) <= 0)
      continue;
    LastHeard = steadySeconds();
    if (Error E = Shell.transfer(Event.revents))
      return E;
  }
}

Expected<std::string> Board::ask(const Twine &Script, double Seconds) {
  Shell.send(std::make_shared<std::string>(
      ("answer=$({\n" + Script + "\n} </dev/null 2>&1)\nprintf '\\n" + Marker +
       "%s %s\\n' $? \"$(printf %s \"$answer\" | tr '\\n' ' ')\"\n")
          .str()));
  Expected<std::string> Line = awaitAnswer(Seconds);
  if (!Line)
    return createStringError("lost the board '" + Launcher +
                             "': " + toString(Line.takeError()));
  auto [Status, Answer] = StringRef(*Line).rtrim().split(' ');
  if (Status != "0")
    return createStringError("on the board '" + Launcher +
                             "': " + json::fixUTF8(Answer));
  return Answer.str();
}

Error Board::setUp() {
  // The shell itself makes its directory, so that it can remove it.
  Shell.send(std::make_shared<std::string>(
      "scratch=$(mktemp -d); trap 'cd /; rm -rf \"$scratch\"' EXIT; trap exit "
      "HUP PIPE TERM\n"));
  if (Error E = ask(R"(
      for tool in base64 cksum head timeout; do
        command -v $tool >/dev/null || { echo "there is no '$tool'"; exit 1; }
      done
      case $(date +%N) in *[!0-9]* | '') echo "'date +%N' gives no nanoseconds"; exit 1; esac
      cd "${scratch:?}" && mkdir cache run && pwd)")
                    .moveInto(Scratch))
    return E;
  for (const auto &[Path, Source] : Files.files()) {
    std::string There = Scratch + "/root" + Path;
    if (Error E =
            ask("mkdir -p " + shellQuote(StringRef(There).rsplit('/').first))
                .takeError())
      return E;
    if (Source.empty())
      continue;
    Expected<std::string> Contents = readFile(Source);
    if (!Contents)
      return Contents.takeError();
    if (Error E = upload(There, *Contents))
      return E;
  }
  Shell.send(std::make_shared<std::string>(
      "cd " + shellQuote(Scratch + "/root" + Files.workingDirectory()) + "\n"));
  return Error::success();
}

Error Board::upload(StringRef Path, StringRef Contents) {
  // A shell holds a whole here-document in memory.
  constexpr size_t BytesAtOnce = 3 << 18;
  std::string Name = shellQuote(Path);
  if (Error E = ask(": >" + Name + " && chmod +x " + Name).takeError())
    return E;
  for (; !Contents.empty(); Contents = Contents.substr(BytesAtOnce))
    if (Error E = ask("base64 -d >>" + Name + " <<'.'\n" +
                      encodeBase64(Contents.take_front(BytesAtOnce)) + "\n.")
                      .takeError())
      return E;
  return Error::success();
}

/// A race runs the same few binaries again and again, so each is sent only
/// once.
Error Board::write(StringRef Path, StringRef Contents) {
  constexpr size_t MaxCached = 24;
  std::string Copy = Scratch + "/cache/" + digest(Contents),
              Stale = shellQuote(Path);
  if (!is_contained(Cached, Copy))
    if (Error E = upload(Copy, Contents))
      return E;
  erase(Cached, Copy);
  Cached.push_back(Copy);
  if (Cached.size() > MaxCached) {
    Stale += " " + shellQuote(Cached.front());
    Cached.erase(Cached.begin());
  }
  return ask("rm -f " + Stale + " && " + shellLine({"cp", Copy, Path.str()}))
      .takeError();
}

static Expected<std::string> decode(StringRef Text) {
  std::vector<char> Bytes;
  if (Error E = decodeBase64(replaceAll(Text, " ", ""), Bytes))
    return E;
  return std::string(Bytes.begin(), Bytes.end());
}

Expected<Finished> Board::shell(StringRef Script, const Limits &L,
                                StringRef Input, ArrayRef<unsigned> Processors,
                                function_ref<void()> /*Meanwhile*/) {
  // It has to fit in an answer.
  uint64_t MaxBytes = uint64_t(LineReader::MaxMebibytes) << 18;
  Limits Own{L.Seconds, 0,
             L.OutputBytes ? std::min(L.OutputBytes, MaxBytes) : MaxBytes};
  std::string Prefix;
  if (L.Seconds > 0)
    Prefix =
        formatv("timeout -s KILL {0:f0} ", Own.Seconds = std::ceil(L.Seconds));
  if (!Processors.empty())
    Prefix += formatv("taskset -c {0:$[,]} ",
                      make_range(Processors.begin(), Processors.end()));
  static constexpr const char *Timed = R"sh(
      timed() {{
        began=$(date +%s%N)
        {0}sh -c {1} <{2} 3>&-
        echo $? "$began" "$(date +%s%N)" >"$scratch/end"
      }
      {{ timed 2>&1 >&3 | head -c {3} >"$scratch/errors"; } 3>&1 |
        head -c {3} >"$scratch/output"
      cd "$scratch" && cat end && echo : && base64 <output && echo : &&
        base64 <errors)sh";
  Expected<std::string> Answer =
      ask(formatv(Timed, Prefix, shellQuote(Script), shellQuote(Input),
                  Own.OutputBytes + 1),
          L.Seconds > 0 ? Own.Seconds : INFINITY);
  if (!Answer)
    return Answer.takeError();

  SmallVector<StringRef> Parts, Figures;
  StringRef(*Answer).split(Parts, ':');
  SplitString(Parts.front(), Figures);
  int Status = 0;
  int64_t Began = 0, Ended = 0;
  if (Parts.size() != 3 || Figures.size() != 3 ||
      !to_integer(Figures[0], Status, 10) ||
      !to_integer(Figures[1], Began, 10) || !to_integer(Figures[2], Ended, 10))
    return createStringError("the board '" + Launcher + "' answered '" +
                             json::fixUTF8(StringRef(*Answer).take_front(60)) +
                             "'");
  Finished Result;
  if (Error E = joinErrors(decode(Parts[1]).moveInto(Result.Output),
                           decode(Parts[2]).moveInto(Result.Errors)))
    return E;
  Result.WallSeconds = static_cast<double>(Ended - Began) / 1e9;
  if (Result.Output.size() + Result.Errors.size() > Own.OutputBytes)
    Result.Status = Fault::Flooded;
  else if (Status && Own.Seconds > 0 && Result.WallSeconds >= Own.Seconds)
    Result.Status = Fault::TimedOut;
  describeEnd(Result, W_EXITCODE(Status, 0), Own);
  return Result;
}

Error Board::claim(ArrayRef<std::string> Paths) {
  Claimed = Paths.vec();
  return Paths.empty() ? Error::success()
                       : ask("rm -f -- " + shellLine(Paths)).takeError();
}

Expected<std::vector<std::string>> Board::digests() {
  std::vector<std::string> Digests;
  for (StringRef Path : Claimed)
    if (Error E = ask(formatv("test ! -f {0} || cksum <{0}", shellQuote(Path)))
                      .moveInto(Digests.emplace_back()))
      return E;
  return Digests;
}

Expected<Observation> Board::run(const Workload &W, StringRef Binary,
                                 const Limits &L) {
  if (ShouldStop())
    return Observation{Fault::Cancelled, "it was stopped"};
  if (W.Sampled)
    return Observation::unsampled(
        "a board has only a shell; if it can run the trainer, use --launcher "
        "in place of --board");
  return observe(*this, Files.relocate(W, Scratch + "/root"), Binary,
                 {Scratch, Where.Name, Where.IsLibrary}, L);
}
