//===- Suite.cpp - A list of programs to train on -------------------------===//

#include "Poset/Train/Suite.h"
#include "Poset/Capture/Project.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <glob.h>

using namespace llvm;
using namespace poset;

namespace {
/// One object of the file, in which a list of one text can be that text.
class Fields {
public:
  Fields(const json::Value &JSON, StringRef Home, StringRef Out)
      : Object(JSON.getAsObject() ? *JSON.getAsObject() : json::Object()),
        Home(Home), Out(Out) {}

  /// Each takes its key out of the object.
  Command takeList(StringRef Key, bool AreScripts = false);
  std::string takeOne(StringRef Key, StringRef Default = "");
  json::Value take(StringRef Key);
  /// The shell commands that set the environment.
  std::string takeEnvironment();

  void complain(const Twine &Message) {
    if (Trouble.empty())
      Trouble = Message.str();
  }
  /// A key that is left is a typo, which would otherwise change a result.
  Error finish();

private:
  std::string expand(StringRef Text, bool IsScript) const;

  json::Object Object;
  StringRef Home, Out;
  std::string Trouble;
};
} // namespace

std::string Fields::expand(StringRef Text, bool IsScript) const {
  auto Path = [&](StringRef Own) {
    return IsScript ? shellQuote(Own) : Own.str();
  };
  return replaceAll(replaceAll(Text, "{suite}", Path(Home)), "{out}",
                    Path(Out));
}

json::Value Fields::take(StringRef Key) {
  json::Value Value = std::move(Object[Key.str()]);
  Object.erase(Key);
  return Value;
}

Command Fields::takeList(StringRef Key, bool AreScripts) {
  json::Value Value = take(Key);
  Command Texts;
  if (json::Path::Root Root;
      !Value.getAsNull() &&
      !fromJSON(Value.getAsArray() ? Value : json::Array{Value}, Texts, Root))
    complain("'" + Key + "' takes a text or a list of them");
  for (std::string &Text : Texts)
    Text = expand(Text, AreScripts);
  return Texts;
}

std::string Fields::takeOne(StringRef Key, StringRef Default) {
  Command Texts = takeList(Key);
  if (Texts.size() > 1)
    complain("'" + Key + "' takes one text");
  return Texts.empty() ? Default.str() : Texts.front();
}

std::string Fields::takeEnvironment() {
  json::Value Value = take("environment");
  std::map<std::string, std::string> Variables;
  if (json::Path::Root Root;
      !Value.getAsNull() && !fromJSON(Value, Variables, Root))
    complain("'environment' takes an object of texts");
  std::string Script;
  for (const auto &[Name, Text] : Variables) {
    if (Name.empty() || isDigit(Name[0]) ||
        !all_of(Name, [](char C) { return isAlnum(C) || C == '_'; }))
      complain("'" + Name + "' cannot be an environment variable");
    Script += "export " + Name + "=" + shellQuote(expand(Text, false)) + "; ";
  }
  return Script;
}

Error Fields::finish() {
  if (!Object.empty())
    return createStringError("unknown key '" + Object.begin()->first.str() +
                             "'");
  return Trouble.empty() ? Error::success() : createStringError(Trouble);
}

static SuiteEntry takeEntry(Fields &Own, StringRef Home) {
  SuiteEntry Entry{Own.takeOne("name"), Own.takeList("tags"),
                   absolutePath(Own.takeOne("directory", "."), Home)};
  // It names files among the results.
  if (Entry.Name.empty() ||
      Entry.Name.find_first_of(StringRef("/\0", 2)) != std::string::npos)
    Own.complain("it needs a 'name' without a slash");
  Entry.Input =
      absolutePath(Own.takeOne("stdin", "/dev/null"), Entry.Directory);
  Entry.Sources = Own.takeList("sources");
  Entry.Flags = Own.takeList("flags");

  std::string Environment = Own.takeEnvironment();
  for (std::string Key : {"run", "validate", "prepare", "verify"})
    for (const std::string &Script : Own.takeList(Key, /*AreScripts=*/true))
      Entry.Options.insert(Entry.Options.end(),
                           {"--" + Key, Environment + Script});
  for (const std::string &Path : Own.takeList("check_files"))
    Entry.Options.push_back("--check-file=" + Path);
  if (std::string Pattern = Own.takeOne("time_regex"); !Pattern.empty())
    Entry.Options.insert(Entry.Options.end(),
                         {"--objective=metric", "--metric-regex=" + Pattern});
  append_range(Entry.Options, Own.takeList("options"));
  return Entry;
}

static Expected<Suite> decodeSuite(const json::Value &JSON, StringRef Home,
                                   StringRef Out) {
  Fields File(JSON, Home, Out);
  Suite Read;
  if (Command Scripts = File.takeList("setup", /*AreScripts=*/true);
      !Scripts.empty())
    Read.Setup =
        inDirectory(Home, {"sh", "-ec", "exec >&2\n" + join(Scripts, "\n")});
  json::Value Programs = File.take("programs");
  if (!Programs.getAsArray() || Programs.getAsArray()->empty())
    File.complain("it needs a list of 'programs'");
  if (Error E = File.finish())
    return E;

  StringSet<> Names;
  for (const json::Value &Item : *Programs.getAsArray()) {
    Fields Own(Item, Home, Out);
    Read.Programs.push_back(takeEntry(Own, Home));
    if (StringRef Name = Read.Programs.back().Name; !Names.insert(Name).second)
      Own.complain("an earlier one is named '" + Name + "' too");
    if (Error E = Own.finish())
      return createStringError("program " + Twine(Read.Programs.size()) + ": " +
                               toString(std::move(E)));
  }
  return Read;
}

Expected<Suite> poset::readSuite(StringRef Path, StringRef Out) {
  Expected<std::string> Text = readFile(Path, /*MaxMebibytes=*/16);
  if (!Text)
    return Text.takeError();
  Expected<json::Value> JSON = parseBoundedJSON(*Text);
  Expected<Suite> Read =
      JSON ? decodeSuite(*JSON, sys::path::parent_path(absolutePath(Path)), Out)
           : JSON.takeError();
  if (!Read)
    return createFileError(Path, Read.takeError());
  return Read;
}

Expected<Command> poset::findSources(const SuiteEntry &Entry) {
  // The directory's own name is no pattern.
  std::string Escaped = Entry.Directory;
  for (StringRef Special : {"\\", "*", "?", "["})
    Escaped = replaceAll(Escaped, Special, ("\\" + Special).str());
  Command Paths;
  for (const std::string &Pattern : Entry.Sources) {
    if (std::string Path = absolutePath(Pattern, Entry.Directory);
        sys::fs::exists(Path)) {
      Paths.push_back(std::move(Path));
      continue;
    }
    glob_t Matches{};
    auto Free = make_scope_exit([&] { globfree(&Matches); });
    if (glob(absolutePath(Pattern, Escaped).c_str(), 0, nullptr, &Matches))
      return createStringError("no file matches '" + Pattern + "' in '" +
                               Entry.Directory + "'");
    append_range(Paths, ArrayRef(Matches.gl_pathv, Matches.gl_pathc));
  }
  return Paths;
}
