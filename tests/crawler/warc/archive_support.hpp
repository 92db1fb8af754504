// Exchanges to store, and a reader of the files that shares no code with the writer.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <vector>

#include "crawler/warc/archive.hpp"
#include "crawler/warc/stored_page.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::test {

using Names = std::vector<std::string>;

// 2020-09-13T12:26:40Z
constexpr std::chrono::system_clock::time_point some_time{std::chrono::seconds(1'600'000'000)};

inline Exchange exchange_of(std::string_view url, std::string_view body,
                            std::string_view head = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n",
                            int status = 200) {
  return {
      url,   "192.0.2.1", "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", head, body, some_time, Truncation::none,
      status};
}

// A page whose body is its name.
inline ArchiveLocation add_page(Archive& archive, const std::string& name) {
  return archive.add(exchange_of("http://a.test/" + name, name));
}

struct Record {
  std::map<std::string, std::string> fields;
  std::string block;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

inline Record parse_record(const std::string& text) {
  Record record;
  const std::size_t block = text.find("\r\n\r\n") + 4;
  std::istringstream header(text.substr(0, block - 2));
  std::string line;
  std::getline(header, line);
  REQUIRE(line == "WARC/1.1\r");
  while (std::getline(header, line)) {
    const std::size_t colon = line.find(": ");
    record.fields[line.substr(0, colon)] = line.substr(colon + 2, line.size() - colon - 3);
  }
  record.block = text.substr(block, std::stoul(record.fields["Content-Length"]));
  REQUIRE(text.substr(block + record.block.size()) == "\r\n\r\n");
  return record;
}

// Fails the test unless the file is a run of whole gzip members, each one record.
inline std::vector<Record> records_in(const std::filesystem::path& path) {
  std::string bytes = read_file(path);
  std::vector<Record> records;
  std::string text(1 << 20, '\0');
  for (std::size_t offset = 0; offset < bytes.size(); offset += records.back().length) {
    z_stream stream{};
    inflateInit2(&stream, 31);
    stream.next_in = reinterpret_cast<Bytef*>(&bytes[offset]);
    stream.avail_in = static_cast<uInt>(bytes.size() - offset);
    stream.next_out = reinterpret_cast<Bytef*>(text.data());
    stream.avail_out = static_cast<uInt>(text.size());
    const int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    REQUIRE(status == Z_STREAM_END);
    records.push_back(parse_record(text.substr(0, stream.total_out)));
    records.back().offset = offset;
    records.back().length = stream.total_in;
  }
  return records;
}

inline Names files_in(const std::filesystem::path& folder) {
  Names names;
  if (!exists(folder)) return names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

// The names of all pages, in the order of the files. Fails the test unless the folder holds only whole WARC
// files, each with a sorted index that names exactly its responses.
inline Names pages_in(const std::filesystem::path& folder) {
  Names pages, expected_files;
  for (const std::string& name : files_in(folder)) {
    if (!name.ends_with(".warc.gz")) continue;
    const std::string index_name = name.substr(0, name.find('.')) + ".cdxj";
    expected_files.insert(expected_files.end(), {index_name, name});
    const std::string index = read_file(folder / index_name);
    std::size_t responses = 0;
    for (Record& record : records_in(folder / name)) {
      if (record.fields["WARC-Type"] != "response" && record.fields["WARC-Type"] != "revisit") continue;
      ++responses;
      pages.push_back(record.fields["WARC-Target-URI"].substr(std::string_view("http://a.test/").size()));
      REQUIRE(index.find("\"length\": \"" + std::to_string(record.length) + "\", \"offset\": \"" +
                         std::to_string(record.offset) + "\", \"filename\": \"" + name + "\"}\n") !=
              std::string::npos);
    }
    Names lines;
    std::istringstream stream(index);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    REQUIRE(lines.size() == responses);
    REQUIRE(std::is_sorted(lines.begin(), lines.end()));
  }
  REQUIRE(files_in(folder) == expected_files);
  return pages;
}

}  // namespace seine::test
