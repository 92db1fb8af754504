// The byte form of records. A record lists its fields once, in `fields(io)`, for both directions.
//
// Numbers are varints, and strings, lists and inner records carry their length. Fields at the end
// that are zero or empty are left out, and read back as zero or empty: so a later release can add
// fields at the end of any record without a migration.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/time.hpp"
#include "storage/key.hpp"

namespace seine {

static_assert(std::endian::native == std::endian::little, "stored keys are little-endian");

template <class T>
concept Integer = std::is_integral_v<T> || std::is_enum_v<T>;
// Its default value is stored as one zero byte. A record can say so of itself, to be encoded faster.
template <class T>
concept Plain = Integer<T> || std::is_same_v<T, Duration> || std::is_same_v<T, Time> ||
    std::is_same_v<T, Key> || std::is_same_v<T, std::string> || T::defaults_to_zeros;

class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(out), needed_(out.size()) {}

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (field(fields), ...);
  }

  template <class Record>
  void record(const Record& value) {
    const_cast<Record&>(value).fields(*this);  // `fields` only reads when it is given an Encoder
    if (out_.size() > needed_) out_.resize(needed_);
  }

  // Appends a record behind its length.
  template <class Record>
  void framed(const Record& value) {
    const std::size_t start = out_.size();
    out_ += '\0';
    Encoder(out_).record(value);
    const std::size_t size = out_.size() - start - 1;
    if (size < 0x80) {
      out_[start] = static_cast<char>(size);
      return;
    }
    std::string length;
    Encoder(length).put(size);
    out_.replace(start, 1, length);
  }

 private:
  template <class Field>
  void field(const Field& value) {
    // Most fields are empty and at the end, so they are written only if something follows.
    if constexpr (Plain<Field>) {
      if (value == Field()) {
        ++unwritten_;
        return;
      }
    }
    for (; unwritten_ > 0; --unwritten_) out_ += '\0';
    const std::size_t start = out_.size();
    put(value);
    if (out_[start] != '\0') needed_ = out_.size();
  }

  template <Integer T>
  void put(T value) {
    auto rest = static_cast<std::uint64_t>(value);  // NOLINT(bugprone-signed-char-misuse): a priority
    for (; rest >= 0x80; rest >>= 7) out_ += static_cast<char>(rest | 0x80);
    out_ += static_cast<char>(rest);
  }
  void put(double value) { put(std::bit_cast<std::uint64_t>(value)); }
  void put(std::optional<std::uint32_t> value) { put(value ? std::uint64_t{*value} + 1 : 0); }
  void put(std::optional<Duration> value) { put(value ? value->count() + 1 : 0); }
  void put(Duration value) { put(value.count()); }
  void put(Time value) { put(value.time_since_epoch()); }
  void put(const std::string& value) { put_bytes(value); }
  void put(const Key& key) {
    put_bytes({reinterpret_cast<const char*>(&key), key == Key() ? 0 : sizeof key});
  }
  template <class T>
  void put(const std::vector<T>& list) {
    put_list(list);
  }
  template <class T, std::size_t size>
  void put(const std::array<T, size>& list) {
    put_list(list);
  }
  template <class Record>
  requires requires(Record r, Encoder e) { r.fields(e); }
  void put(const Record& value) { framed(value); }

  void put_bytes(std::string_view bytes) {
    put(bytes.size());
    out_ += bytes;
  }
  template <class List>
  void put_list(const List& list) {
    put(list.size());
    for (const auto& item : list) put(item);
  }

  std::string& out_;
  std::size_t needed_;  // the end of the last field that is not zero
  std::size_t unwritten_ = 0;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  std::size_t remaining() const { return rest_.size(); }

 private:
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; !rest_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      check(shift < 64);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }
  std::size_t length() {
    const std::uint64_t size = number();
    check(size <= rest_.size());
    return size;
  }
  std::string_view bytes() {
    const std::size_t size = length();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <Integer T>
  void get(T& value) {
    value = static_cast<T>(number());
  }
  void get(double& value) { value = std::bit_cast<double>(number()); }
  template <class T>
  void get(std::optional<T>& value) {
    value.reset();
    if (const std::uint64_t stored = number(); stored != 0) value = static_cast<T>(stored - 1);
  }
  void get(Duration& value) { value = Duration(number()); }
  void get(Time& value) { value = Time(Duration(number())); }
  void get(std::string& value) { value = bytes(); }
  void get(Key& key) {
    const std::string_view stored = bytes();
    check(stored.empty() || stored.size() == sizeof key);
    key = {};
    if (!stored.empty()) std::memcpy(static_cast<void*>(&key), stored.data(), sizeof key);
  }
  template <class T>
  void get(std::vector<T>& list) {
    list.resize(length());
    for (T& item : list) get(item);
  }
  template <class T, std::size_t size>
  void get(std::array<T, size>& list) {
    const std::size_t stored = length();
    check(stored <= size);
    list = {};
    for (std::size_t i = 0; i < stored; ++i) get(list[i]);
  }
  template <class Record>
  requires requires(Record r, Decoder d) { r.fields(d); }
  void get(Record& value) {
    Decoder inner(bytes());
    value.fields(inner);
  }

  static void check(bool sound) {
    if (!sound) throw std::runtime_error("a record in the crawl's store is damaged");
  }

  std::string_view rest_;
};

template <class Record>
std::string encode(const Record& record) {
  // A string that grew from nothing would be allocated several times, and end up to twice too large.
  constexpr std::size_t most_bytes_kept = 16 << 10;
  thread_local std::string bytes;
  bytes.clear();
  Encoder(bytes).record(record);
  return bytes.capacity() <= most_bytes_kept ? bytes : std::exchange(bytes, {});
}

template <class Record>
Record decode(std::string_view bytes) {
  Record record;
  Decoder decoder(bytes);
  record.fields(decoder);
  return record;
}

}  // namespace seine
