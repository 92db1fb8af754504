#include "app/seeds/seed_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "app/exit.hpp"
#include "frontier/ascii.hpp"

namespace seine {
namespace {

struct OtherFormat {
  std::string_view start;
  std::string_view advice;
};

constexpr std::string_view json_advice = "is JSON; give one URL a line, or CSV";
constexpr OtherFormat other_formats[] = {
    {"PK\x03\x04", "is a zip archive or a workbook such as .xlsx; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "is an .xls or .doc file; save it as CSV or plain text"},
    {"{\\rtf", "is rich text (RTF); save it as plain text"},
    {"%PDF-", "is a PDF file; save its URLs as plain text"},
    {"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it, or pipe it to --seeds -"},
    {"\3757zXZ", "is compressed with xz; unpack it, or pipe it to --seeds -"},
    {"BZh91AY", "is compressed with bzip2; unpack it, or pipe it to --seeds -"},
    {"{\"", json_advice},
    {"{\n", json_advice},
    {"[\"", json_advice},
    {"[{", json_advice},
    {"[\n", json_advice},
    {"<?xml", "is XML; give one URL a line, or CSV"},
    {"<!doctype html", "is a web page; `seine links` prints its links as a list"},
    {"<html", "is a web page; `seine links` prints its links as a list"},
};

}  // namespace

// zlib reads a file that is not gzip as it is.
SeedFile::SeedFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      piece_(lookahead, '\0'),
      file_(path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) {
    const std::string why = std::strerror(errno);
    throw WrongCall("cannot open the seed list " + name_ + ": " + why);
  }
  refill();
  refuse_if_not_text();
}

void SeedFile::refill() {
  text_.erase(0, taken_);
  taken_ = 0;
  while (text_.size() < 2 * lookahead && !ended_) {
    const std::size_t old_size = text_.size();
    to_utf8_.append(read_piece(), text_);
    unify_line_ends(old_size);
  }
}

std::string_view SeedFile::read_piece() {
  const int size = gzread(file_.get(), piece_.data(), lookahead);
  const int system_error = errno;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (size < 0 || error != Z_OK) {
    throw WrongCall(
        "cannot read the seed list " + name_ + ": " +
        (error == Z_ERRNO ? std::strerror(system_error) : "its gzip data is cut short or damaged"));
  }
  ended_ = static_cast<std::size_t>(size) < lookahead;
  return {piece_.data(), static_cast<std::size_t>(size)};
}

void SeedFile::unify_line_ends(std::size_t from) {
  if (!after_return_ && text_.find('\r', from) == std::string::npos) return;
  char* out = text_.data() + from;
  for (const char c : std::string_view(text_).substr(from)) {
    if (c != '\n' || !after_return_) *out++ = c == '\r' ? '\n' : c;
    after_return_ = c == '\r';
  }
  text_.resize(static_cast<std::size_t>(out - text_.data()));
}

void SeedFile::refuse_if_not_text() const {
  const std::string_view start = std::string_view(text_).substr(0, 4096);
  for (const OtherFormat& format : other_formats) {
    if (ascii::starts_with(start, format.start)) {
      throw WrongCall("the seed list " + name_ + " " + std::string(format.advice));
    }
  }
  // A stray control character spoils only its line.
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' && !ascii::is_space(c); };
  if (static_cast<std::size_t>(std::count_if(start.begin(), start.end(), is_control)) >
      2 + start.size() / 20) {
    throw WrongCall("the seed list " + name_ +
                    " is binary, or UTF-16 without a byte order mark; save it as UTF-8 text");
  }
}

}  // namespace seine
