// A page as the tree that the HTML standard builds, laid out flat in document order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontier/url/url_view.hpp"

namespace seine::extract {

// What follows these limits in a page is not read. The parser's time grows with the square of the depth.
constexpr std::size_t max_document_bytes = 32 << 20;
constexpr std::size_t max_nodes = 1'000'000;
constexpr std::size_t max_open_elements = 2048;
// As in browsers, an element that lies deeper gives its children to its parent.
constexpr std::uint16_t max_depth = 512;

enum class Tag : std::uint8_t {
  span,  // or any other element that runs on in its line
  text,
  a,
  br,
  code,
  em,
  img,
  strong,
  time,
  // These are not shown.
  base,
  meta,
  script,
  title,
  unshown,
  // These begin a new line.
  div,  // or any other that does
  blockquote,
  button,
  caption,
  dd,
  dt,
  h1,
  h2,
  h3,
  h4,
  h5,
  h6,
  hr,
  li,
  noscript,
  ol,
  p,
  pre,
  table,
  td,
  th,
  tr,
  ul,
};

constexpr bool is_block(Tag tag) { return tag >= Tag::div; }
constexpr bool is_heading(Tag tag) { return tag >= Tag::h1 && tag <= Tag::h6; }
constexpr bool is_cell(Tag tag) { return tag == Tag::td || tag == Tag::th; }

using NodeId = std::uint32_t;

struct Node {
  Tag tag = Tag::div;
  bool is_shown = true;  // it is not in a script, a template, a drawing or the like
  std::uint16_t depth = 0;
  NodeId parent = 0;
  NodeId end = 0;         // the first node that is not inside it
  std::string_view text;  // of a text node, or else the element's name
  void* source = nullptr;
};

// CSS selectors, separated by commas. Any threads may use one at once.
class Selector {
 public:
  // Throws std::invalid_argument.
  explicit Selector(std::string_view css);

 private:
  friend class Document;
  struct Compiled;
  std::shared_ptr<Compiled> compiled_;
};

class Document {
 public:
  // Any bytes are a document. `content_type` is the whole header, and may be empty.
  Document(std::string_view bytes, std::string_view content_type, UrlView url);
  ~Document();

  // Node 0 is the root, and its own parent.
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  bool contains(NodeId outer, NodeId inner) const { return outer <= inner && inner < nodes_[outer].end; }
  bool is_cut_short() const;

  // `name` is in lower case.
  std::optional<std::string_view> find_attribute(NodeId, std::string_view name) const;
  std::string_view attribute(NodeId id, std::string_view name) const {
    return find_attribute(id, name).value_or("");
  }
  bool has_class(NodeId, std::string_view name) const;
  // All the text inside it, on one line. It takes in what is not shown only if the node itself is not.
  std::string text_of(NodeId) const;
  // With its fragment. Empty unless it leads to the web.
  std::string absolute_url(std::string_view reference) const;
  // In document order.
  std::vector<NodeId> select(const Selector&) const;

 private:
  struct Tree;
  void flatten();

  std::unique_ptr<Tree> tree_;
  std::vector<Node> nodes_;
  std::string base_;
};

}  // namespace seine::extract
