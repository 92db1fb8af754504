#pragma once

#include <string>
#include <string_view>

namespace seine {

// Mends the faults that templates put into XML text, each of which would stop a conforming parser:
// a bare "&" is escaped, a control character becomes a space, and a byte that is not UTF-8 becomes the
// percent escape under which a server would know it.
class XmlRepair {
 public:
  // With `keep_entities`, "&name;" is left for the parser to refuse; otherwise it is taken as plain text.
  explicit XmlRepair(bool keep_entities) : keep_entities_(keep_entities) {}

  // Pieces are best cut in front of a "<", where no character, reference or delimiter is split.
  void append(std::string_view piece, std::string& out);

 private:
  bool begins_reference(std::string_view text) const;

  bool keep_entities_;
  bool in_cdata_ = false;
};

}  // namespace seine
