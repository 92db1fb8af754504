#pragma once

#include <algorithm>
#include <boost/json/fwd.hpp>
#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace seine {

// Null for an empty text.
boost::json::value text_or_null(std::string_view);

// Rows as CSV with a header, or as JSON Lines. No cell of the CSV can pass for a formula.
class TableWriter {
 public:
  enum class Format { csv, jsonl };
  using Cell = std::variant<std::string, std::uint64_t>;  // an empty text is an empty cell, or null

  TableWriter(std::ostream&, Format, std::vector<std::string> columns);

  std::size_t width() const { return columns_.size(); }
  std::size_t column(std::string_view name) const {
    return std::ranges::find(columns_, name) - columns_.begin();
  }

  // The line of a row. Any thread may call it.
  std::string format(std::span<const Cell> row) const;
  // These two throw std::runtime_error if the stream has failed.
  void write(std::string_view lines);
  void finish();

 private:
  void check() const;

  std::ostream& out_;
  Format format_;
  std::vector<std::string> columns_;
};

}  // namespace seine
