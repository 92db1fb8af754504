#include "frontier/admission/blocklist/blocklist.hpp"

#include <array>
#include <seine/static_filter.hpp>

#include "base/text_file.hpp"
#include "frontier/admission/blocklist/checksum.hpp"
#include "frontier/admission/blocklist/key_file.hpp"
#include "frontier/admission/blocklist/list_syntax.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;
using namespace blocklist;

// A wrong "maybe" costs only a read, so a tighter rate would buy little with its memory.
constexpr double filter_error_rate = 1e-3;
constexpr std::uint64_t progress_step = 1 << 20;
constexpr std::size_t shown_bytes = 200;
constexpr std::string_view byte_order_mark = "\uFEFF";

// Of the bytes, not of times and sizes: a list that is downloaded again unchanged keeps its index.
Hash128 checksum_of(const std::vector<fs::path>& lists) {
  Checksum checksum;
  std::string piece;
  for (const fs::path& list : lists) {
    if (fs::exists(list) && !fs::is_regular_file(list)) {
      throw std::runtime_error("the blocklist " + list.string() +
                               " must be a file, not a directory or a pipe");
    }
    const File file(list);
    const std::uint64_t size = fs::file_size(list);
    checksum.add(std::to_string(size) + "\n");
    for (std::uint64_t at = 0; at < size; at += piece.size()) {
      piece.resize(std::min<std::uint64_t>(1 << 18, size - at));
      file.read(at, piece.data(), piece.size());
      checksum.add(piece);
    }
  }
  return checksum.value();
}

class KeyFileBuilder {
 public:
  KeyFileBuilder(const fs::path& scratch, const Blocklist::Handlers& handlers)
      : sorter_(scratch), handlers_(handlers) {}

  void read(const fs::path& list) {
    bool any_entry = false;
    const std::function<void(const Entry&)> take = [&](const Entry& entry) {
      any_entry = true;
      shapes_ |= entry.shape();
      sorter_.add(entry.key());
    };
    std::string first_fault;
    TextFile file(list, "the blocklist");
    if (file.looks_binary()) {
      throw std::runtime_error("the blocklist " + list.string() +
                               " is not text; unpack it, or save it as UTF-8");
    }
    for (std::uint64_t number = 1; !file.window().empty(); ++number, file.skip_line()) {
      if (++lines_ % progress_step == 0) show_progress();
      std::string_view line = file.window().substr(0, file.window().find('\n'));
      const bool whole = line.size() < TextFile::lookahead;
      // Files that were joined have a mark at the start of each.
      if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
      const std::string_view fault = whole ? parse_line(line, take) : "the line is longer than 256 KiB";
      if (fault.empty()) continue;
      if (first_fault.empty()) first_fault = ("line " + std::to_string(number) + ": ").append(fault);
      if (handlers_.bad_line) handlers_.bad_line({list, number, line.substr(0, shown_bytes), fault});
    }
    if (!any_entry && !first_fault.empty()) {
      throw std::invalid_argument("the blocklist " + list.string() + " has no line that can be used (" +
                                  first_fault + ")");
    }
  }

  void write(const fs::path& path, const Hash128& source) {
    KeyFile::write(path, {source, shapes_}, [&](const KeySink& sink) {
      std::uint64_t written = 0;
      sorter_.merge([&](std::span<const Hash128> keys) {
        sink(keys);
        written += keys.size();
        if (written % progress_step < keys.size() && written >= progress_step) show_progress();
      });
    });
  }

 private:
  void show_progress() const {
    if (handlers_.progress) handlers_.progress(lines_);
  }

  KeySorter sorter_;
  const Blocklist::Handlers& handlers_;
  std::uint64_t shapes_ = 0;
  std::uint64_t lines_ = 0;
};

// The keys come hashed, so the filter has no use for its seed. That names the key file it was made of.
StaticFilter filter_of(const KeyFile& keys, const fs::path& path) {
  const std::uint64_t mark = keys.checksum().low;
  try {
    if (fs::exists(path)) {
      StaticFilter saved = StaticFilter::load(path);
      if (saved.options().seed == mark) return saved;
    }
  } catch (const BadFilterFile&) {
    fs::remove(path);
  }
  StaticFilter filter(
      {.capacity = std::max<std::uint64_t>(keys.size(), 1), .error_rate = filter_error_rate, .seed = mark},
      [&](const KeySink& take) { keys.scan(take); });
  filter.save(path);
  return filter;
}

}  // namespace

struct Blocklist::Index {
  // The filter is asked about all candidates at once, so that their cache misses overlap.
  std::optional<Entry> find(UrlView url) const {
    std::array<Hash128, max_candidates> candidates;
    std::array<bool, max_candidates> maybe;
    std::size_t count = 0;
    for_each_candidate(url, keys->label().shapes,
                       [&](const Entry& entry) { candidates[count++] = entry.key(); });
    filter.contains_many({candidates.data(), count}, maybe);

    std::size_t place = 0;
    while (place < count && !(maybe[place] && keys->contains(candidates[place]))) ++place;
    if (place == count) return std::nullopt;
    std::optional<Entry> found;
    for_each_candidate(url, keys->label().shapes, [&](const Entry& entry) {
      if (place-- == 0) found = entry;
    });
    return found;
  }

  StaticFilter filter;
  std::unique_ptr<KeyFile> keys;
  bool reused;
};

Blocklist::Blocklist(const std::vector<fs::path>& lists, const fs::path& index_folder,
                     const Handlers& handlers) {
  const Hash128 source = checksum_of(lists);
  const fs::path path = index_folder / "keys";
  std::unique_ptr<KeyFile> keys = KeyFile::open(path, source);
  const bool found = keys != nullptr;
  if (!found) {
    fs::create_directories(index_folder);
    fs::remove(path);  // its room may be needed
    KeyFileBuilder builder(index_folder / "runs", handlers);
    for (const fs::path& list : lists) builder.read(list);
    builder.write(path, source);
    keys = KeyFile::open(path, source);
    if (!keys) throw std::runtime_error(path.string() + " does not read back as it was written");
  }
  StaticFilter filter = filter_of(*keys, index_folder / "filter");
  index_ = std::make_unique<Index>(Index{std::move(filter), std::move(keys), found});
}

Blocklist::~Blocklist() = default;

bool Blocklist::blocks(UrlView url) const { return index_->find(url).has_value(); }

std::optional<std::string> Blocklist::entry_that_blocks(UrlView url) const {
  const std::optional<Entry> entry = index_->find(url);
  if (!entry) return std::nullopt;
  std::string text(entry->text);
  return entry->reach == Reach::port ? text + ":" + std::to_string(entry->port) : text;
}

std::uint64_t Blocklist::entries() const { return index_->keys->size(); }
std::uint64_t Blocklist::digest() const { return index_->keys->checksum().low; }
bool Blocklist::reused() const { return index_->reused; }

}  // namespace seine
