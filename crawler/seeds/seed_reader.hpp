// Seed lists as people save them. docs/guides/seeds.md lists the forms.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace seine {

// The texts are valid only during the call. An exception from a handler ends the reading.
struct SeedHandlers {
  // A canonical URL. Repeats are not removed.
  std::function<void(std::string_view url)> seed;
  // `line` counts from 1. `text` is the start of the line, with any password hidden; it is not yet
  // `printable`.
  std::function<void(std::uint64_t line, std::string_view text, std::string_view why)> bad_line;
  // Optional. Called before `seed` for a URL that was written with "user:password@".
  std::function<void(std::string_view url, std::string_view user, std::string_view password)> credentials;
  // Optional. Called before `seed`, with the seed as the list has it. One with a password is given as its
  // URL.
  std::function<void(std::uint64_t line, std::string_view written)> seed_row;
};

// Streams a list in bounded memory; "-" is standard input. Throws UsageError, before any seed, for a file
// that is missing, is not text, or leaves open where its URLs are; and at the fault, for one that cannot be
// read on.
void read_seeds(const std::string& path, const SeedHandlers& handlers);
// The same for text that a person has just typed. It has no title, so a first line that is no seed is bad.
void read_pasted_seeds(std::string_view text, const SeedHandlers& handlers);

// The canonical URL of one seed as typed: a URL, or a host name with perhaps a port and a path. The latter
// gets https://, but http:// if it is an address, is localhost, or has a port other than 443 and 8443.
std::optional<std::string> seed_url(std::string_view typed);
// The same for one from the command line. Throws UsageError.
std::string typed_url(const std::string& typed);

}  // namespace seine
