#include "crawler/extract/document.hpp"

#include <modest/finder/finder.h>
#include <mycss/mycss.h>
#include <mycss/selectors/init.h>
#include <myhtml/myhtml.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "crawler/extract/shadow_roots.hpp"
#include "crawler/parse/html/decoded_text.hpp"
#include "crawler/parse/html/names.hpp"
#include "crawler/parse/html/plain_text.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/percent.hpp"

namespace seine::extract {
namespace {

using SteadyClock = std::chrono::steady_clock;

// Only markup that is made to be slow reaches these.
constexpr std::size_t max_text_memory = 8 * max_document_bytes;
constexpr std::chrono::seconds longest_parse(20);

constexpr html::NameTable<Tag> tag_names{
    {"a", Tag::a},
    {"br", Tag::br},
    {"code kbd samp tt", Tag::code},
    {"em i", Tag::em},
    {"img", Tag::img},
    {"b strong", Tag::strong},
    {"time", Tag::time},
    {"base", Tag::base},
    {"meta", Tag::meta},
    {"script", Tag::script},
    {"title", Tag::title},
    {"annotation annotation-xml audio canvas datalist head iframe noembed noframes rp rt select style svg "
     "template textarea video",
     Tag::unshown},
    {"address article aside body center details dialog div dl fieldset figure footer form header hgroup html "
     "main nav search section tbody tfoot thead",
     Tag::div},
    {"blockquote", Tag::blockquote},
    {"button", Tag::button},
    {"caption figcaption", Tag::caption},
    {"dd", Tag::dd},
    {"dt legend summary", Tag::dt},
    {"h1", Tag::h1},
    {"h2", Tag::h2},
    {"h3", Tag::h3},
    {"h4", Tag::h4},
    {"h5", Tag::h5},
    {"h6", Tag::h6},
    {"hr", Tag::hr},
    {"li", Tag::li},
    {"noscript", Tag::noscript},
    {"ol", Tag::ol},
    {"p", Tag::p},
    {"listing plaintext pre xmp", Tag::pre},
    {"table", Tag::table},
    {"td", Tag::td},
    {"th", Tag::th},
    {"tr", Tag::tr},
    {"dir menu ul", Tag::ul},
};

template <class Object>
Object* made(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

void require_memory(mystatus_t status) {
  if (status != MyCORE_STATUS_OK) throw std::bad_alloc();
}

// It takes longer to set up than a page takes to parse, so each thread keeps one between its pages.
struct Parser {
  Parser() {
    require_memory(myhtml_init(engine.get(), MyHTML_OPTIONS_PARSE_MODE_SINGLE, 1, 0));
    require_memory(myhtml_tree_init(tree.get(), engine.get()));
  }

  std::unique_ptr<myhtml_t, decltype(&myhtml_destroy)> engine{made(myhtml_create()), myhtml_destroy};
  std::unique_ptr<myhtml_tree_t, decltype(&myhtml_tree_destroy)> tree{made(myhtml_tree_create()),
                                                                      myhtml_tree_destroy};
};

thread_local std::unique_ptr<Parser> idle_parser;

std::string_view view_of(const char* text, std::size_t length) {
  return text == nullptr ? std::string_view() : std::string_view(text, length);
}

bool stands_in_a_sentence(myhtml_tree_node_t* element, const Node& parent) {
  if (parent.tag == Tag::div || element->prev == nullptr || element->prev->tag_id != MyHTML_TAG__TEXT)
    return false;
  std::size_t length = 0;
  const char* before = myhtml_node_text(element->prev, &length);
  return !ascii::trim(view_of(before, length)).empty();
}

// Empty for a comment, a DOCTYPE and the like.
std::optional<Node> node_for(myhtml_tree_node_t* source) {
  std::size_t length = 0;
  if (source->tag_id == MyHTML_TAG__TEXT) {
    const char* text = myhtml_node_text(source, &length);
    return Node{.tag = Tag::text, .text = view_of(text, length), .source = source};
  }
  if (source->tag_id <= MyHTML_TAG__DOCTYPE) return {};
  const char* name = myhtml_tag_name_by_id(source->tree, source->tag_id, &length);
  Node node{.tag = Tag::span, .text = view_of(name, length), .source = source};
  if (!node.text.empty()) node.tag = tag_names[node.text];
  if (node.tag == Tag::title && source->ns != MyHTML_NAMESPACE_HTML) node.tag = Tag::unshown;
  return node;
}

}  // namespace

struct Selector::Compiled {
  ~Compiled() {
    mycss_entry_destroy(entry, true);
    mycss_destroy(engine, true);
  }

  mycss_t* engine = nullptr;
  mycss_entry_t* entry = nullptr;
  mycss_selectors_list_t* list = nullptr;  // the entry owns its memory
};

Selector::Selector(std::string_view css) : compiled_(std::make_shared<Compiled>()) {
  constexpr std::size_t longest = 1000;
  if (css.size() > longest) throw std::invalid_argument("a selector may have at most 1,000 bytes");
  require_memory(mycss_init(compiled_->engine = made(mycss_create())));
  require_memory(mycss_entry_init(compiled_->engine, compiled_->entry = made(mycss_entry_create())));
  mystatus_t status = MyCORE_STATUS_OK;
  const mycss_selectors_list_t* list = compiled_->list = mycss_selectors_parse(
      mycss_entry_selectors(compiled_->entry), MyENCODING_UTF_8, css.data(), css.size(), &status);
  // The parser passes over a combinator that nothing follows.
  if (css.find_last_not_of(" >+~,") != css.size() - 1 || css.empty() || status != MyCORE_STATUS_OK ||
      list == nullptr || (list->flags & MyCSS_SELECTORS_FLAGS_SELECTOR_BAD) != 0 ||
      list->entries_list_length == 0)
    throw std::invalid_argument("it is not a CSS selector");
}

struct Document::Tree {
  Tree(std::string_view bytes, std::string_view content_type)
      : decoded(html::decode_page_text(bytes.substr(0, max_document_bytes), content_type)),
        is_cut_short(bytes.size() > max_document_bytes),
        parser(idle_parser ? std::move(idle_parser) : std::make_unique<Parser>()) {
    myhtml_tree_t* tree = parser->tree.get();
    myhtml_tree_parse_flags_set(tree, MyHTML_TREE_PARSE_FLAGS_CLEAN);
    myhtml_callback_tree_node_insert_set(tree, count_node, this);
    myhtml_callback_before_token_done_set(tree, check_limits, this);
    require_memory(myhtml_parse_single(tree, MyENCODING_UTF_8, decoded.text.data(), decoded.text.size()));
  }
  ~Tree() {
    // A parser keeps the memory of its largest page.
    constexpr std::size_t most_kept_nodes = 50'000;
    if (nodes < most_kept_nodes && text_memory < max_text_memory / 16 && !is_cut_short)
      idle_parser = std::move(parser);
  }

  static void count_node(myhtml_tree_t* tree, myhtml_tree_node_t*, void* context) {
    ++static_cast<Tree*>(context)->nodes;
    check_limits(tree, nullptr, context);
  }

  // The parser copies a text anew for each piece that joins it, and frees none of the copies.
  static void* check_limits(myhtml_tree_t* tree, myhtml_token_node_t*, void* context) {
    Tree& self = *static_cast<Tree*>(context);
    const mchar_async_chunk_t* chunk = tree->mchar->nodes[tree->mchar_node_id].chunk;
    if (std::exchange(self.last_chunk, chunk) != chunk) self.text_memory += chunk->size;
    if (self.nodes >= max_nodes || tree->open_elements->length >= max_open_elements ||
        self.text_memory > max_text_memory ||
        (++self.steps % 64 == 0 && SteadyClock::now() > self.deadline)) {
      self.is_cut_short = true;
      myhtml_tree_parse_flags_set(tree, MyHTML_TREE_PARSE_FLAGS_WITHOUT_PROCESS_TOKEN);
    }
    return context;
  }

  html::DecodedText decoded;
  bool is_cut_short;
  std::size_t nodes = 0;
  std::size_t steps = 0;
  std::size_t text_memory = 0;
  const mchar_async_chunk_t* last_chunk = nullptr;
  SteadyClock::time_point deadline = SteadyClock::now() + longest_parse;
  std::unique_ptr<Parser> parser;
};

Document::Document(std::string_view bytes, std::string_view content_type, UrlView url)
    : tree_(std::make_unique<Tree>(bytes, content_type)), base_(url.text()) {
  flatten();
  for (NodeId id = 0; id < size(); ++id) {
    const auto href = nodes_[id].tag == Tag::base ? find_attribute(id, "href") : std::nullopt;
    if (!href) continue;
    base_ = canonical_url(*href, &url).value_or(base_);
    break;
  }
}

Document::~Document() = default;

bool Document::is_cut_short() const { return tree_->is_cut_short; }

void Document::flatten() {
  myhtml_tree_node_t* root = myhtml_tree_get_document(tree_->parser->tree.get());
  if (tree_->decoded.text.find("shadowrootmode") != std::string::npos) fill_slots(root);
  nodes_.reserve(tree_->nodes + 1);
  nodes_.push_back({.source = root});
  std::vector<NodeId> parents = {0};  // for the children of each open element
  for (myhtml_tree_node_t* source = root->child; source != nullptr;) {
    NodeId parent_of_children = parents.back();
    if (std::optional<Node> node = node_for(source)) {
      const Node parent = nodes_[parents.back()];
      const NodeId id = size();
      node->parent = parents.back();
      node->depth = parent.depth + 1;
      node->end = id + 1;
      nodes_.push_back(*node);
      if (node->tag == Tag::button && stands_in_a_sentence(source, parent)) nodes_[id].tag = Tag::span;
      if (node->text == "template" && find_attribute(id, "shadowrootmode")) nodes_[id].tag = Tag::div;
      nodes_[id].is_shown = parent.is_shown && (nodes_[id].tag < Tag::base || is_block(nodes_[id].tag));
      if (node->depth < max_depth || nodes_[id].is_shown != parent.is_shown) parent_of_children = id;
    }
    if (source->child != nullptr) {
      parents.push_back(parent_of_children);
      source = source->child;
      continue;
    }
    for (; source->next == nullptr && parents.size() > 1; parents.pop_back()) source = source->parent;
    source = source->next;
  }
  for (NodeId id = size() - 1; id > 0; --id) {
    NodeId& end = nodes_[nodes_[id].parent].end;
    end = std::max(end, nodes_[id].end);
  }
  nodes_[0].end = size();
}

std::optional<std::string_view> Document::find_attribute(NodeId id, std::string_view name) const {
  const myhtml_token_node_t* token = static_cast<myhtml_tree_node_t*>(nodes_[id].source)->token;
  for (const auto* one = token != nullptr ? token->attr_first : nullptr; one != nullptr; one = one->next) {
    if (view_of(one->key.data, one->key.length) == name) return view_of(one->value.data, one->value.length);
  }
  return {};
}

bool Document::has_class(NodeId id, std::string_view name) const {
  for (std::string_view rest = attribute(id, "class"); !rest.empty();) {
    if (ascii::trim(ascii::take_until(rest, ' ')) == name) return true;
  }
  return false;
}

std::string Document::text_of(NodeId outer) const {
  std::string line;
  NodeId block_end = 0;
  for (NodeId id = outer; id < nodes_[outer].end; ++id) {
    const Node& node = nodes_[id];
    if (node.is_shown != nodes_[outer].is_shown) continue;
    if (is_block(node.tag) || node.tag == Tag::br || id == block_end) append_to_line(" ", line);
    if (is_block(node.tag)) block_end = node.end;
    if (node.tag == Tag::text) append_to_line(node.text, line);
  }
  return std::string(ascii::trim(line));
}

std::string Document::absolute_url(std::string_view reference) const {
  std::string written(ascii::trim(reference));
  const std::size_t mark = written.find('#');
  const std::string fragment = mark == std::string::npos ? "" : written.substr(mark);
  tree_->decoded.encode_query(written);
  const UrlView base(base_);
  std::string url = canonical_url(written, &base).value_or("");
  if (!url.empty() && fragment.size() > 1) url += '#' + percent::encode_fragment(fragment.substr(1));
  return url;
}

std::vector<NodeId> Document::select(const Selector& selector) const {
  const auto destroy = [](modest_finder_t* finder) { modest_finder_destroy(finder, true); };
  const std::unique_ptr<modest_finder_t, decltype(destroy)> finder(made(modest_finder_create_simple()));
  myhtml_collection_t* collection = nullptr;
  modest_finder_by_selectors_list(finder.get(), myhtml_tree_get_node_html(tree_->parser->tree.get()),
                                  selector.compiled_->list, &collection);
  if (collection == nullptr) return {};
  // It finds a node once for each way to it.
  std::vector<void*> found(collection->list, collection->list + collection->length);
  myhtml_collection_destroy(collection);
  std::ranges::sort(found);
  std::vector<NodeId> ids;
  for (NodeId id = 1; id < size(); ++id) {
    if (nodes_[id].tag != Tag::text && std::ranges::binary_search(found, nodes_[id].source))
      ids.push_back(id);
  }
  return ids;
}

}  // namespace seine::extract
