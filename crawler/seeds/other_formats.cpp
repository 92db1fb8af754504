#include "crawler/seeds/other_formats.hpp"

#include "base/ascii.hpp"
#include "base/usage_error.hpp"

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

void refuse_other_formats(TextFile& file) {
  for (const OtherFormat& format : other_formats) {
    if (ascii::starts_with(file.window(), format.start)) {
      throw UsageError("the seed list " + file.name() + " " + std::string(format.advice));
    }
  }
  if (file.looks_binary()) {
    throw UsageError("the seed list " + file.name() +
                     " is binary, or UTF-16 without a byte order mark; save it as UTF-8 text");
  }
}

}  // namespace seine
