// protozero: writes and reads messages.

#include "../bench/driver.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

static std::string writeMessage() {
  std::string Bytes;
  protozero::pbf_writer Message(Bytes);
  for (int I = 0; I != 1000; ++I) {
    protozero::pbf_writer Part(Message, 1);
    Part.add_uint64(1, nextRandom());
    Part.add_string(2, "a name of some length", nextRandom() % 20);
    protozero::packed_field_sint32 Deltas(Part, 3);
    for (unsigned Left = nextRandom() % 24; Left; --Left)
      Deltas.add_element(int32_t(nextRandom()) >> (14 + Left % 16));
  }
  return Bytes;
}

static void readPart(protozero::pbf_reader Part) {
  while (Part.next())
    if (Part.tag() == 3)
      for (int32_t Delta : Part.get_packed_sint32())
        mix(Delta);
    else
      mix(Part.tag() == 1 ? Part.get_uint64() : Part.get_view().size());
}

extern "C" uint64_t protocol() {
  for (int I = 0; I != 15; ++I) {
    std::string Bytes = writeMessage();
    for (protozero::pbf_reader Message(Bytes); Message.next();)
      readPart(Message.get_message());
  }
  return Checksum;
}
