#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "frontier/model/records.hpp"

namespace seine {

// The numbers are stored: add at the end.
enum class LinkKind : std::uint8_t {
  page,
  asset,     // an image, script, style sheet or the like, which the page needs to be shown
  redirect,  // a Location header or a meta refresh
  sitemap,
};

// What a document says, as hashes of its parts.
struct Content {
  std::vector<std::uint64_t> phrases;  // runs of words, and the addresses of pictures
  std::vector<std::uint64_t> numbers;
  std::vector<std::uint64_t> rows;  // runs of numbers
};
// Gives that of about so many bytes at its start, or of all.
using ContentReader = std::function<Content(std::size_t bytes)>;

// The links of one document, as it wrote them: neither resolved nor canonical yet.
// The texts share one buffer, so a list that is cleared and used again allocates nothing.
class LinkList {
 public:
  struct Link {
    std::string_view text;
    LinkKind kind;
    ReferrerPolicy referrer_policy;
  };

  // The canonical URL that the links are relative to. Empty: the document's own.
  std::string base;
  // The document asked that none of its links be followed.
  bool nofollow = false;
  // It is a web page, and no style sheet or picture.
  bool is_page = false;
  // For the links that have none of their own.
  ReferrerPolicy referrer_policy = ReferrerPolicy::unset;
  // Null where the client does not show the document. It is asked only if the links bring nothing new.
  ContentReader content;

  void add(std::string_view text, LinkKind kind, ReferrerPolicy own = ReferrerPolicy::unset) {
    spans_.push_back({texts_.size(), static_cast<std::uint32_t>(text.size()), kind, own});
    texts_.append(text);
  }
  void add(std::string_view text, LinkKind kind, UrlMetadata metadata) {
    metadata_.resize(spans_.size());
    metadata_.push_back(std::move(metadata));
    add(text, kind);
  }
  // The document says when the target of this link was last changed.
  void set_modified(std::size_t index, Time time) {
    modified_.resize(std::max(modified_.size(), index + 1));
    modified_[index] = time;
  }

  void clear() {
    base.clear();
    nofollow = is_page = false;
    referrer_policy = ReferrerPolicy::unset;
    content = nullptr;
    texts_.clear();
    spans_.clear();
    metadata_.clear();
    modified_.clear();
  }
  // Each link is resolved against the base, and queued with its document's URL. Where those are long, a
  // megabyte of short links would become gigabytes. Drops the links past 64 MiB, and returns whether it did.
  bool cut_to_resolved_limit(std::string_view document_url) {
    constexpr std::size_t most_bytes = 64 << 20;
    const std::size_t added = document_url.size() + (base.empty() ? document_url.size() : base.size());
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      bytes += spans_[i].length + added;
      if (bytes <= most_bytes) continue;
      spans_.resize(i);
      if (metadata_.size() > i) metadata_.resize(i);
      return true;
    }
    return false;
  }
  std::size_t size() const { return spans_.size(); }
  bool empty() const { return spans_.empty(); }
  Link operator[](std::size_t index) const {
    const Span& span = spans_[index];
    return {{texts_.data() + span.start, span.length},
            span.kind,
            span.referrer_policy == ReferrerPolicy::unset ? referrer_policy : span.referrer_policy};
  }
  const UrlMetadata* metadata(std::size_t index) const {
    return index < metadata_.size() ? &metadata_[index] : nullptr;
  }

  // Zero if the document does not say.
  Time modified(std::size_t index) const { return index < modified_.size() ? modified_[index] : Time(); }

 private:
  struct Span {
    std::size_t start;
    std::uint32_t length;
    LinkKind kind;
    ReferrerPolicy referrer_policy;
  };
  std::string texts_;
  std::vector<Span> spans_;
  std::vector<UrlMetadata> metadata_;  // these two up to the last link that has one
  std::vector<Time> modified_;
};

}  // namespace seine
