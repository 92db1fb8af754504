// Seed lists as people save them. docs/guides/seeds.md lists the forms.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text_file.hpp"
#include "crawler/seeds/seed_layout.hpp"
#include "crawler/seeds/seed_rows.hpp"
#include "crawler/seeds/seed_text.hpp"

namespace seine {

// A row as the list has it. It may hold a password.
struct RawSeedRow {
  std::uint64_t line = 0;  // from 1
  std::string text;
};

// Streams a list in bounded memory. Every failure throws UsageError.
class SeedReader {
 public:
  // "-" is standard input. Throws for a file that is missing, is not text, or is ambiguous.
  explicit SeedReader(const std::string& path);
  // Text that a person has just typed. It has no title, so a first line without a seed is an error.
  explicit SeedReader(TextFile::Pasted);

  const std::string& name() const { return file_.name(); }
  // These two overwrite a row, so that a long list can use the same memory again and again.
  // False at the end of the list.
  bool next(RawSeedRow&);
  // Gives the row's seed, or why it has none. False for a title, a header, a comment or an empty row.
  // Any thread may call it, also during `next`.
  bool parse(const RawSeedRow&, SeedRow&) const;

 private:
  TextFile file_;
  SeedLayout layout_;
  std::uint64_t next_line_ = 1;
};

}  // namespace seine
