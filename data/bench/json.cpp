// Parses a JSON document, walks it, and writes it as text and as CBOR.

#include "driver.h"
#include <nlohmann/json.hpp>

// NOLINTNEXTLINE(bugprone-exception-escape): bad input may end the benchmark.
int main(int Argc, char **Argv) {
  int Repeats = start(Argc, Argv), Size = 0;
  unsigned char *Text = readAll(Argv[3], &Size);
  for (; Repeats > 0; --Repeats) {
    nlohmann::json Document = nlohmann::json::parse(Text, Text + Size);
    for (const nlohmann::json &Record : Document)
      mix(Record["id"].get<uint64_t>() + Record["tags"].size());
    std::string Dumped = Document.dump();
    mixBytes(Dumped.data(), Dumped.size());
    std::vector<uint8_t> Packed = nlohmann::json::to_cbor(Document);
    mixBytes(Packed.data(), Packed.size());
  }
  free(Text);
  return finish();
}
