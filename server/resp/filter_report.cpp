#include "server/resp/filter_report.hpp"

#include "base/quantities.hpp"

namespace seine::resp {

std::string FilterReport::label() const {
  std::string doubled;
  for (const char c : record.name) doubled.append(c == '\\' ? 2 : 1, c);
  return printable(doubled);
}

}  // namespace seine::resp
