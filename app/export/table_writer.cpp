#include "app/export/table_writer.hpp"

#include <csv.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <stdexcept>

namespace seine {
namespace {

std::string csv_cell(std::uint64_t number) { return std::to_string(number); }

std::string csv_cell(std::string text) {
  if (text.empty()) return text;
  if (std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos) text.insert(0, "'");
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

boost::json::value json_cell(std::uint64_t number) { return number; }

boost::json::value json_cell(const std::string& text) { return text_or_null(text); }

}  // namespace

boost::json::value text_or_null(std::string_view text) {
  return text.empty() ? boost::json::value() : boost::json::value(text);
}

TableWriter::TableWriter(std::ostream& out, Format format, std::vector<std::string> columns)
    : out_(out), format_(format), columns_(std::move(columns)) {
  if (format_ != Format::csv) return;
  for (const std::string& name : columns_) out_ << name << (&name == &columns_.back() ? '\n' : ',');
}

std::string TableWriter::format(std::span<const Cell> row) const {
  if (format_ == Format::jsonl) {
    boost::json::object object;
    for (std::size_t i = 0; i < row.size(); ++i)
      object[columns_[i]] = std::visit([](auto& value) { return json_cell(value); }, row[i]);
    return boost::json::serialize(object) + '\n';
  }
  std::string line;
  for (const Cell& cell : row) {
    line += std::visit([](auto& value) { return csv_cell(value); }, cell);
    line += &cell == &row.back() ? '\n' : ',';
  }
  return line;
}

void TableWriter::write(std::string_view lines) {
  out_ << lines;
  check();
}

void TableWriter::finish() {
  out_.flush();
  check();
}

void TableWriter::check() const {
  if (!out_) throw std::runtime_error("cannot write the export");
}

}  // namespace seine
