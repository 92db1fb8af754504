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
  // Nothing at the end of the list.
  std::optional<RawSeedRow> next();
  // The row's seed, or why it has none. Nothing for a title, a header, a comment or an empty row.
  // Any thread may call it, also during `next`.
  std::optional<SeedRow> parse(const RawSeedRow&) const;

 private:
  TextFile file_;
  SeedLayout layout_;
  std::uint64_t next_line_ = 1;
};

}  // namespace seine
