// RapidXML and UTF8-CPP: parses a document, and converts its text.

#include "../bench/driver.h"

#define RAPIDXML_NO_EXCEPTIONS
#include <rapidxml/rapidxml.hpp>
#include <string>
#include <utf8.h>

void rapidxml::parse_error_handler(const char *, void *) { abort(); }

extern "C" uint64_t markup() {
  std::string Text;
  for (int I = 0; I != 600; ++I) {
    Text += "<item id='" + std::to_string(nextRandom()) + "'>&amp;";
    for (unsigned Left = nextRandom() % 60; Left; --Left)
      utf8::unchecked::append('a' +
                                  nextRandom() % (nextRandom() % 6 ? 26 : 9000),
                              std::back_inserter(Text));
    Text += "<br/></item>\n";
  }
  for (int I = 0; I != 17; ++I) {
    std::string Copy = Text;
    rapidxml::xml_document<> Document;
    Document.parse<0>(Copy.data());
    for (auto *Node = Document.first_node(); Node;
         Node = Node->next_sibling("item")) {
      const char *Begin = Node->value(), *End = Begin + Node->value_size();
      uint16_t Wide[128];
      mix(utf8::unchecked::utf8to16(Begin, End, Wide) - Wide +
          utf8::is_valid(Begin, End));
    }
  }
  return Checksum;
}
