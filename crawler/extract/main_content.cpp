#include "crawler/extract/main_content.hpp"

#include <utility>

#include "base/ascii.hpp"
#include "crawler/extract/features.hpp"

namespace seine::extract {
namespace {

constexpr std::uint32_t short_page_words = 150;
constexpr std::uint32_t longest_banner_words = 150;

constexpr Roles doubtful_roles =
    Roles::of({Role::advert, Role::breadcrumb, Role::button, Role::comments, Role::consent, Role::dialog,
               Role::footer, Role::form, Role::header, Role::invisible, Role::navigation, Role::pagination,
               Role::promotion, Role::related, Role::share, Role::sidebar, Role::toc, Role::widget});

// What the elements around a node say of it.
struct Standing {
  bool is_hidden = false;
  bool is_furniture = false;  // a menu, the page's footer, a banner or an advert
  bool is_doubtful = false;
  bool in_content = false;  // a main or an article element
  bool in_panel = false;
};

bool is_furniture(const Region& region, const Standing& outer, const Region& page, const Node& node) {
  // Such an element was never closed, or its class describes the page.
  if (region.has_title && region.prose_words > page.prose_words / 2) return false;
  if (region.prose_words > longest_banner_words && region.prose_words > page.prose_words / 2) return false;
  if (region.declared.has(Role::navigation)) return true;
  if (region.declared.has(Role::footer) && !outer.in_content) return true;
  return is_block(node.tag) && !region.has_title && !region.declared.has(Role::article) &&
         region.words <= longest_banner_words &&
         region.named.has_any(Roles::of({Role::advert, Role::consent}));
}

// The nearest element around a block that has other words, and is not just a list or a quote.
NodeId flow_around(const Layout& layout, const Block& block) {
  NodeId id = block.element;
  for (; id != 0; id = layout.document[id].parent) {
    const Node& node = layout.document[id];
    const bool is_flow =
        (node.tag == Tag::div && node.text != "dl" && node.text != "figure") || node.tag == Tag::td;
    if (is_flow && layout.regions[id].words > block.words) break;
  }
  return id;
}

// By node: the notices that only their words give away. Most languages have borrowed the word "cookie".
std::vector<bool> notices_in(const Layout& layout) {
  constexpr std::uint32_t longest_copyright_words = 30;
  std::vector<bool> notices(layout.document.size());
  for (std::size_t i = 0; i < layout.blocks.size(); ++i) {
    const Block& block = layout.blocks[i];
    if (block.words > longest_banner_words || is_heading(block.kind) || block.kind == Tag::pre) continue;
    const std::string text = ascii::lower(block.text);
    const bool is_alone = layout.regions[block.element].words == block.words;
    const bool is_copyright = block.words <= longest_copyright_words && block.kind != Tag::caption &&
                              (text.starts_with("©") || text.starts_with("copyright ©"));
    if (is_alone && is_copyright) notices[block.element] = true;
    const bool has_button = i + 1 < layout.blocks.size() && layout.blocks[i + 1].kind == Tag::button;
    if (!has_button || text.find("cookie") == std::string::npos) continue;
    const NodeId banner = flow_around(layout, block);
    const Region& region = layout.regions[banner];
    if (region.words <= longest_banner_words && !region.has_title && region.words < layout.regions[0].words)
      notices[banner] = true;
  }
  return notices;
}

std::vector<Standing> standings_in(const Layout& layout) {
  const std::vector<bool> notices = notices_in(layout);
  const Region& page = layout.regions[0];
  std::vector<Standing> standings(layout.document.size());
  for (NodeId id = 1; id < layout.document.size(); ++id) {
    const Node& node = layout.document[id];
    const Region& region = layout.regions[id];
    Standing& own = standings[id] = standings[node.parent];
    if (region.words == 0 && region.images == 0) continue;
    const bool is_most_of_the_page = region.words > page.words / 2;
    const bool holds_content = region.declared.has_any(Roles::of({Role::main, Role::article}));
    own.in_panel |= region.hinted.has(Role::panel) && !is_most_of_the_page;
    // A script shows a closed panel on a click, and a long text once the page has loaded.
    own.is_hidden |= region.is_hidden && !own.in_panel && region.prose_words <= longest_banner_words;
    own.is_furniture |=
        is_furniture(region, own, page, node) || (notices[id] && !own.in_content && !holds_content);
    const bool heads_content = own.in_content && region.declared.has(Role::header);
    const bool wraps_content =
        holds_content || (region.has_title && region.prose_words > page.prose_words / 2);
    own.is_doubtful |= region.named.has_any(doubtful_roles) && !heads_content && !wraps_content;
    own.in_content |= holds_content;
  }
  return standings;
}

// Keeping the blocks from this score up gives the best F1 that the scores let one expect. It is near a half
// where the model is sure of the page, and lower where it is not.
float least_score_among(const std::vector<Block>& blocks, std::span<const float> scores) {
  std::vector<std::pair<float, std::uint32_t>> ranked;
  double all_content = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    ranked.emplace_back(scores[i], blocks[i].words);
    all_content += static_cast<double>(scores[i]) * blocks[i].words;
  }
  std::ranges::sort(ranked, std::greater());
  double content = 0;
  double words = 0;
  float best = 0;
  for (const auto& [score, its_words] : ranked) {
    content += static_cast<double>(score) * its_words;
    words += its_words;
    best = std::max(best, share(2 * content, words + all_content));
  }
  return best / 2;
}

class ContentChooser {
 public:
  ContentChooser(const Layout& layout, std::span<const float> scores)
      : layout_(layout), blocks_(layout.blocks), scores_(scores), standings_(standings_in(layout)) {}

  KeptBlocks run() && {
    const float least_score = least_score_among(blocks_, scores_);
    for (std::size_t i = 0; i < blocks_.size(); ++i) kept_[i] = scores_[i] > least_score && may_keep(i);
    keep_short_page();
    count_kept_words();
    keep_running_text();
    keep_documentation();
    keep_headings();
    count_kept_words();
    keep_images();
    return std::move(kept_);
  }

 private:
  const Standing& standing(std::size_t i) const { return standings_[blocks_[i].element]; }
  bool may_keep(std::size_t i) const { return !standing(i).is_hidden && !standing(i).is_furniture; }
  bool is_plain(std::size_t i) const {
    return may_keep(i) && !standing(i).is_doubtful && !blocks_[i].inline_roles.has_any(doubtful_roles) &&
           blocks_[i].kind != Tag::button;
  }

  // The model has seen few pages with hardly any text, and a page of links has nothing else to give.
  void keep_short_page() {
    std::uint32_t plain_words = 0;
    std::uint32_t kept_words = 0;
    bool has_content_element = false;
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      plain_words += is_plain(i) ? blocks_[i].words : 0;
      kept_words += kept_[i] ? blocks_[i].words : 0;
      has_content_element |= is_plain(i) && standing(i).in_content;
    }
    if (plain_words > short_page_words && kept_words >= 10) return;
    const bool has_main =
        has_content_element && std::ranges::any_of(layout_.regions, [](const Region& region) {
          return region.declared.has(Role::main) && region.has_title;
        });
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Block& block = blocks_[i];
      const bool is_menu = block.links > 1 && block.link_words == block.words && block.kind == Tag::div;
      if (is_plain(i) && (has_content_element ? standing(i).in_content : !is_menu)) kept_[i] = true;
      if (has_main && !standing(i).in_content) kept_[i] = false;
    }
  }

  void count_kept_words() {
    kept_in_.assign(layout_.document.size(), 0);
    for (std::size_t i = 0; i < blocks_.size(); ++i)
      kept_in_[blocks_[i].element] += kept_[i] ? blocks_[i].words : 0;
    for (NodeId id = layout_.document.size() - 1; id > 0; --id)
      kept_in_[layout_.document[id].parent] += kept_in_[id];
  }

  bool is_mostly_kept(NodeId id) const { return 2 * kept_in_[id] > layout_.regions[id].words; }

  // Lists, tables, code and quotes belong to the text that they stand in, however few words they have.
  void keep_running_text() {
    const auto first = std::ranges::find(kept_, true) - kept_.begin();
    const auto end = kept_.rend() - std::find(kept_.rbegin(), kept_.rend(), true);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Block& block = blocks_[i];
      if (kept_[i] || !is_plain(i)) continue;
      const bool is_within = std::cmp_greater(i, first) && std::cmp_less(i, end);
      const bool follows = i > 0 && kept_[i - 1];
      const bool is_structure =
          block.kind == Tag::pre || block.kind == Tag::table || block.kind == Tag::blockquote;
      const bool is_text =
          block.kind == Tag::li || block.kind == Tag::p || block.kind == Tag::dt || block.kind == Tag::dd;
      const bool is_short_page = layout_.regions[0].words <= 4 * short_page_words;
      const bool belongs =
          is_structure ? is_within || follows : is_text && (is_within || (follows && is_short_page));
      if (belongs && (is_structure || block.page_links == 0 || block.link_words < block.words) &&
          is_mostly_kept(flow_around(layout_, block)))
        kept_[i] = true;
    }
  }

  // The model doubts the end of a long page, where articles have their extras. A text with code has none
  // within its own element.
  void keep_documentation() {
    NodeId body = 0;
    for (NodeId id = 1; id < layout_.document.size(); ++id) {
      if (kept_in_[id] > 0 && kept_in_[id] >= kept_in_[0] - kept_in_[0] / 20 &&
          layout_.regions[id].blocks > 1)
        body = id;
    }
    const auto is_inside = [&](const Block& block) { return layout_.document.contains(body, block.element); };
    std::size_t listings = 0;
    std::size_t code_spans = 0;
    for (NodeId id = body; id < layout_.document[body].end; ++id) {
      listings += layout_.document[id].tag == Tag::pre ? 1 : 0;
      code_spans += layout_.document[id].tag == Tag::code ? 1 : 0;
    }
    const bool has_code = listings > 0 || code_spans >= 3;
    const bool is_marked = standings_[body].in_content || layout_.regions[body].hinted.has(Role::content);
    if (!has_code || !is_marked || 3 * kept_in_[body] < layout_.regions[body].words) return;
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Block& block = blocks_[i];
      const bool is_menu =
          block.link_words == block.words && (block.page_links > 0 || block.kind == Tag::div);
      if (is_inside(block) && is_plain(i) && !is_menu) kept_[i] = true;
    }
  }

  // A heading goes with what follows it, and the page's title is kept wherever it stands above the text.
  void keep_headings() {
    bool next_is_kept = false;
    for (std::size_t i = blocks_.size(); i-- > 0;) {
      if (blocks_[i].words == 0) continue;
      if (is_heading(blocks_[i].kind) && next_is_kept && is_plain(i)) kept_[i] = true;
      next_is_kept = kept_[i];
    }
    std::optional<std::size_t> title;
    std::uint32_t words_before = 0;
    for (std::size_t i = 0; i < blocks_.size() && words_before < 50; ++i) {
      const Block& block = blocks_[i];
      const bool is_logo = block.link_words > 0 && standing(i).is_doubtful;
      if (block.kind == Tag::h1 && block.words > 0 && may_keep(i) && !is_logo) title = i;
      if (title == i && kept_[i]) return;
      words_before += kept_[i] ? block.words : 0;
    }
    if (title) kept_[*title] = true;
  }

  void keep_images() {
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Block& block = blocks_[i];
      const bool is_caption =
          block.kind == Tag::caption && i > 0 && kept_[i - 1] && blocks_[i - 1].images > 0;
      if (kept_[i] || !is_plain(i) || (block.words > 0 && !is_caption)) continue;
      NodeId around = flow_around(layout_, block);
      // A figure may have no words but its caption's.
      while (around != 0 && layout_.regions[around].blocks < 2) around = layout_.document[around].parent;
      kept_[i] = is_caption || (is_mostly_kept(around) && (block.images > 0 || (i > 0 && kept_[i - 1])));
    }
  }

  const Layout& layout_;
  const std::vector<Block>& blocks_;
  std::span<const float> scores_;
  std::vector<Standing> standings_;  // by node
  KeptBlocks kept_ = KeptBlocks(blocks_.size());
  std::vector<std::uint32_t> kept_in_;  // words, by node
};

}  // namespace

KeptBlocks main_content(const Layout& layout, std::span<const float> scores) {
  return ContentChooser(layout, scores).run();
}

KeptBlocks whole_page(const Layout& layout) {
  const std::vector<Standing> standings = standings_in(layout);
  KeptBlocks kept;
  for (const Block& block : layout.blocks) kept.push_back(!standings[block.element].is_hidden);
  return kept;
}

}  // namespace seine::extract
