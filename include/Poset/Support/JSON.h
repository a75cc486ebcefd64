//===- JSON.h - Decode JSON into a struct -----------------------*- C++ -*-===//

#ifndef POSET_SUPPORT_JSON_H
#define POSET_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"
#include <map>

namespace poset {

/// Like json::parse, but allows a byte order mark, and refuses nesting that
/// would overflow the stack.
llvm::Expected<llvm::json::Value> parseBoundedJSON(llvm::StringRef Text);

/// What \p Write writes, on one line.
std::string writeJSON(llvm::function_ref<void(llvm::json::OStream &)> Write);
inline std::string toText(const llvm::json::Value &JSON) {
  return writeJSON([&](llvm::json::OStream &J) { J.value(JSON); });
}

/// An enum is written by name if it has a namesOf() that gives one of these.
struct EnumNames {
  llvm::StringLiteral Complaint;
  llvm::ArrayRef<llvm::StringLiteral> Names;
};

template <typename Enum> llvm::StringRef nameOf(Enum Value) {
  return namesOf(Value).Names[static_cast<size_t>(Value)];
}

template <typename Enum> std::optional<Enum> parseEnum(llvm::StringRef Name) {
  auto Names = namesOf(Enum()).Names;
  size_t Index = llvm::find(Names, Name) - Names.begin();
  return Index == Names.size() ? std::nullopt : std::optional(Enum(Index));
}

template <typename Enum, std::enable_if_t<std::is_enum_v<Enum>, int> = 0>
llvm::json::Value toJSON(Enum Value) {
  return nameOf(Value);
}

template <typename Enum, std::enable_if_t<std::is_enum_v<Enum>, int> = 0>
bool fromJSON(const llvm::json::Value &JSON, Enum &Value,
              llvm::json::Path Path) {
  auto Known = parseEnum<Enum>(JSON.getAsString().value_or(""));
  if (!Known)
    Path.report(namesOf(Value).Complaint);
  Value = Known.value_or(Value);
  return Known.has_value();
}

// A struct gets both toJSON and fromJSON by listing its fields once:
//
//   template <typename IO> void mapFields(IO &Map) { Map("x", X)("y", Y); }
//
// A field that is defaulted() may be missing. One that is optional() is also
// left out when it has its default. Reading fails unless each check() holds.

struct FieldWriter {
  template <typename T>
  FieldWriter &operator()(llvm::StringLiteral Key, const T &Value) {
    Fields[Key] = Value;
    return *this;
  }
  template <typename T>
  FieldWriter &operator()(llvm::StringLiteral Key,
                          const std::map<std::string, T> &Values) {
    llvm::json::Object Members;
    for (const auto &[Name, Value] : Values)
      Members[Name] = Value;
    Fields[Key] = std::move(Members);
    return *this;
  }
  template <typename T>
  FieldWriter &defaulted(llvm::StringLiteral Key, const T &Value) {
    return (*this)(Key, Value);
  }
  template <typename T>
  FieldWriter &optional(llvm::StringLiteral Key, const T &Value,
                        const T &Default = T()) {
    return Value == Default ? *this : (*this)(Key, Value);
  }
  void interval(double Low, double High) { Fields["interval"] = {Low, High}; }
  void check(bool, llvm::StringLiteral, llvm::StringLiteral) {}

  llvm::json::Object Fields;
};

struct FieldReader {
  template <typename T>
  FieldReader &operator()(llvm::StringLiteral Key, T &Value) {
    Valid = Valid && Fields.map(Key, Value);
    return *this;
  }
  void operator()(llvm::StringLiteral Key, llvm::json::Value &Value) {
    if (const auto *Given = Valid ? JSON.getAsObject()->get(Key) : nullptr)
      Value = *Given;
  }
  template <typename T>
  FieldReader &defaulted(llvm::StringLiteral Key, T &Value) {
    Valid = Valid && Fields.mapOptional(Key, Value);
    return *this;
  }
  template <typename T>
  FieldReader &optional(llvm::StringLiteral Key, T &Value,
                        const T &Default = T()) {
    return defaulted(Key, Value = Default);
  }
  void interval(double &Low, double &High) {
    std::vector<double> Ends;
    (*this)("interval", Ends);
    check(Ends.size() == 2, "interval", "expected two numbers");
    if (Valid)
      std::tie(Low, High) = std::pair(Ends[0], Ends[1]);
  }
  void check(bool Holds, llvm::StringLiteral Key,
             llvm::StringLiteral Complaint) {
    if (!Holds && std::exchange(Valid, false))
      Path.field(Key).report(Complaint);
  }

  const llvm::json::Value &JSON;
  llvm::json::Path Path;
  llvm::json::ObjectMapper Fields{JSON, Path};
  bool Valid = static_cast<bool>(Fields);
};

template <typename T>
using ListsFields =
    decltype(std::declval<T &>().mapFields(std::declval<FieldWriter &>()));

template <typename T, typename = ListsFields<T>>
llvm::json::Value toJSON(const T &Value) {
  FieldWriter Map;
  const_cast<T &>(Value).mapFields(Map);
  return std::move(Map.Fields);
}

template <typename T, typename = ListsFields<T>>
bool fromJSON(const llvm::json::Value &JSON, T &Value, llvm::json::Path Path) {
  FieldReader Map{JSON, Path};
  Value.mapFields(Map);
  return Map.Valid;
}

/// Converts \p JSON with its fromJSON. Errors start their path at \p Name.
template <typename T>
llvm::Expected<T> decodeAs(const llvm::json::Value &JSON,
                           llvm::StringRef Name) {
  T Result;
  llvm::json::Path::Root Root(Name);
  if (!fromJSON(JSON, Result, Root))
    return Root.getError();
  return Result;
}

template <typename T>
llvm::Expected<T> decodeAs(llvm::Expected<llvm::json::Value> JSON,
                           llvm::StringRef Name) {
  if (!JSON)
    return JSON.takeError();
  return decodeAs<T>(*JSON, Name);
}

} // namespace poset

#endif // POSET_SUPPORT_JSON_H
