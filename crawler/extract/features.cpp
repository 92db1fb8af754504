#include "crawler/extract/features.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/ascii.hpp"
#include "crawler/parse/html/plain_text.hpp"

namespace seine::extract {
namespace {

constexpr auto role_count = static_cast<std::size_t>(Role::count);

// Words that say what a short block or a heading is about. No feature counts against a block for lacking
// English words, so that other languages fare as well.
constexpr std::array<std::string_view, 9> topics = {
    "cookie cookies consent privacy gdpr",
    "subscribe newsletter inbox signup unsubscribe email login register password account",
    "copyright reserved trademark trademarks affiliate disclaimer disclosure commission",
    "share facebook twitter linkedin pinterest instagram whatsapp tweet follow",
    "related recommended popular latest recent trending similar also more next previous posts articles",
    "comment comments reply replies review reviews responses",
    "contact call book demo trial today started touch schedule us",
    "cart buy checkout shipping stock sale price wishlist",
    "author posted published updated written min ago read photo image credit getty",
};

std::uint64_t hash_of_word(std::string_view word) {
  std::uint64_t hash = 0;
  for (const char c : word) hash = (hash ^ static_cast<unsigned char>(ascii::lower(c))) * 0x100000001B3;
  return hash;
}

using WordSet = boost::unordered_flat_set<std::uint64_t>;

WordSet words_in(std::string_view text) {
  WordSet words;
  for_each_word(text, [&](std::string_view word) { words.insert(hash_of_word(word)); });
  return words;
}

// The element of a block, and then each one around it that has half as many words again as the last.
std::array<NodeId, 5> surroundings_of(const Layout& layout, const Block& block) {
  std::array<NodeId, 5> around{block.element};
  NodeId id = block.element;
  std::uint32_t words = block.words;
  for (std::size_t level = 1; level < around.size(); ++level) {
    const std::uint32_t wanted = level == 1 ? words + 1 : words + words / 2 + 1;
    while (id != 0 && layout.regions[id].words < wanted) id = layout.document[id].parent;
    around[level] = id;
    words = layout.regions[id].words;
  }
  return around;
}

struct Wording {
  std::array<float, topics.size()> topic_words{};
  float title_words = 0;
  float description_words = 0;
  float capitalised = 0;
  float numbers = 0;
  float commas = 0;
  float stops = 0;
  bool ends_a_sentence = false;
  bool has_price = false;
  std::uint32_t copies_before = 0;
  std::uint64_t hash = 0;
};

// What a node has from the elements around it.
struct Inheritance {
  std::array<float, role_count> role_shares;  // the smallest share of the page's words that has the role
  std::array<float, 4> declared_shares;       // the same for nav, footer, aside and main
  float hidden_share = 2;
  bool in_noscript = false;
  NodeId item = 0;  // the nearest that has two or more siblings like itself
};

class FeatureReader {
 public:
  FeatureReader(const Layout& layout, const Metadata& metadata)
      : layout_(layout), document_(layout.document), page_(layout.regions[0]), metadata_(metadata) {}

  Features run() && {
    read_words();
    count_like_siblings();
    find_landmarks();
    Inheritance top;
    top.role_shares.fill(2);
    top.declared_shares.fill(2);
    inherited_.assign(1, {0, top});
    for (std::size_t row = 0; row < features_.blocks.size(); ++row) {
      row_ = &features_.rows.emplace_back();
      row_->reserve(256);
      add_own(row);
      add_inherited(row);
      add_surroundings(row);
      add_neighbours(row);
      add_place(row);
      row_->insert(row_->end(), page_features_.begin(), page_features_.end());
    }
    return std::move(features_);
  }

 private:
  const Block& block(std::size_t row) const { return layout_.blocks[features_.blocks[row]]; }
  void add(auto... values) { (row_->push_back(static_cast<float>(values)), ...); }

  void read_words() {
    static const auto topic_of = [] {
      boost::unordered_flat_map<std::uint64_t, std::size_t> map;
      for (std::size_t topic = 0; topic < topics.size(); ++topic)
        for_each_word(topics[topic], [&](std::string_view word) { map[hash_of_word(word)] = topic; });
      return map;
    }();
    const WordSet title = words_in(metadata_.title);
    const WordSet description = words_in(metadata_.description);
    for (std::uint32_t index = 0; index < layout_.blocks.size(); ++index) {
      const std::string& text = layout_.blocks[index].text;
      if (layout_.blocks[index].words == 0) continue;
      features_.blocks.push_back(index);
      Wording& wording = wordings_.emplace_back();
      for_each_word(text, [&](std::string_view word) {
        const std::uint64_t hash = hash_of_word(word);
        if (const auto found = topic_of.find(hash); found != topic_of.end())
          ++wording.topic_words[found->second];
        wording.title_words += word.size() > 3 && title.contains(hash) ? 1 : 0;
        wording.description_words += description.contains(hash) ? 1 : 0;
        wording.capitalised += ascii::lower(word[0]) != word[0] ? 1 : 0;
        wording.numbers += ascii::is_digit(word[0]) ? 1 : 0;
      });
      read_punctuation(text, wording);
      wording.hash = std::hash<std::string>()(text);
      wording.copies_before = copies_[wording.hash]++;
    }
  }

  static void read_punctuation(std::string_view text, Wording& wording) {
    const auto count = [&](std::string_view mark) {
      float found = 0;
      for (std::size_t at = text.find(mark); at != ascii::npos; at = text.find(mark, at + 1)) ++found;
      return found;
    };
    wording.commas = count(",") + count("，") + count("、") + count("،");
    wording.stops = count(". ") + count("。") + count("।");
    for (const std::string_view mark : {".", "!", "?", "。", "！", "？", "।", ".”", ".\"", ".)"})
      wording.ends_a_sentence |= text.ends_with(mark) && !text.ends_with("...");
    wording.has_price = wording.numbers > 0 && count("$") + count("€") + count("£") + count("¥") > 0;
  }

  std::uint64_t likeness_of(NodeId id) const {
    const std::string_view classes = ascii::trim(document_.attribute(id, "class"));
    return hash_of_word(document_[id].text) * 31 + hash_of_word(classes.substr(0, classes.find(' '))) +
           document_[id].parent * 0x9E3779B97F4A7C15;
  }

  void count_like_siblings() {
    siblings_before_.resize(document_.size());
    for (NodeId id = 1; id < document_.size(); ++id) {
      if (layout_.regions[id].blocks > 1) siblings_before_[id] = like_siblings_[likeness_of(id)]++;
    }
  }

  std::uint32_t like_siblings_of(NodeId id) const {
    const auto found =
        layout_.regions[id].blocks > 1 ? like_siblings_.find(likeness_of(id)) : like_siblings_.end();
    return found == like_siblings_.end() ? 0 : found->second;
  }

  // The title, and the element whose children and grandchildren have the most prose.
  void find_landmarks() {
    std::vector<float> prose(document_.size());
    float prices = 0;
    float best_title = -1;
    for (std::size_t row = 0; row < wordings_.size(); ++row) {
      const Block& one = block(row);
      const std::array<NodeId, 5> around = surroundings_of(layout_, one);
      prose[around[1]] += static_cast<float>(one.prose_words());
      prose[around[2]] += static_cast<float>(one.prose_words()) / 3;
      prices += wordings_[row].has_price ? 1 : 0;
      const float likeness = wordings_[row].title_words + (one.kind == Tag::h1 ? 4.0F : 0);
      if (is_heading(one.kind) && likeness > best_title) {
        best_title = likeness;
        title_row_ = row;
      }
    }
    densest_ = static_cast<NodeId>(std::ranges::max_element(prose) - prose.begin());

    const auto is = [&](std::initializer_list<std::string_view> types) {
      return std::ranges::any_of(types, [&](auto type) { return metadata_.types.find(type) != ascii::npos; });
    };
    float messages = 0;
    for (const Region& region : layout_.regions) messages += region.hinted.has(Role::message) ? 1 : 0;
    row_ = &page_features_;
    add(page_.words, share(page_.prose_words, page_.words), share(prices, page_.blocks), messages,
        share(layout_.regions[densest_].prose_words, page_.prose_words), layout_.regions[densest_].words,
        is({"article", "blogposting"}), is({"product"}), is({"forum", "qapage"}),
        is({"collection", "itemlist"}));
  }

  void add_own(std::size_t row) {
    const Block& own = block(row);
    const Wording& wording = wordings_[row];
    add(own.words, share(own.link_words, own.words), own.links, own.page_links,
        share(own.strong_words, own.words), own.images, wording.commas, wording.stops,
        wording.ends_a_sentence, own.text.ends_with(':'),
        own.text.ends_with("...") || own.text.ends_with("…"), wording.has_price,
        share(wording.capitalised, own.words), share(wording.numbers, own.words),
        share(wording.title_words, own.words), share(wording.description_words, own.words),
        wording.copies_before, copies_.at(wording.hash));
    for (const float count : wording.topic_words) add(share(count, own.words));
    add(is_heading(own.kind) ? static_cast<int>(own.kind) - static_cast<int>(Tag::h1) + 1 : 0,
        !document_.attribute(own.element, "class").empty());
    for (const Tag kind : {Tag::p, Tag::li, Tag::div, Tag::pre, Tag::table, Tag::td, Tag::blockquote,
                           Tag::button, Tag::caption})
      add(own.kind == kind);
  }

  // The stack holds the path to the last block, most of which the next one shares.
  const Inheritance& inheritance_of(NodeId element) {
    while (!document_.contains(inherited_.back().first, element)) inherited_.pop_back();
    std::vector<NodeId> path;
    for (NodeId id = element; id != inherited_.back().first; id = document_[id].parent) path.push_back(id);
    for (; !path.empty(); path.pop_back()) {
      const NodeId id = path.back();
      const Region& region = layout_.regions[id];
      const float size = share(region.words, page_.words);
      Inheritance next = inherited_.back().second;
      for (std::size_t role = 0; role < role_count; ++role) {
        if (region.hinted.has(static_cast<Role>(role))) next.role_shares[role] = size;
      }
      constexpr std::array declared = {Role::navigation, Role::footer, Role::sidebar, Role::main};
      for (std::size_t i = 0; i < declared.size(); ++i) {
        if (region.declared.has(declared[i])) next.declared_shares[i] = size;
      }
      if (region.is_hidden) next.hidden_share = size;
      next.in_noscript |= document_[id].tag == Tag::noscript;
      if (like_siblings_of(id) >= 3) next.item = id;
      inherited_.emplace_back(id, next);
    }
    return inherited_.back().second;
  }

  void add_inherited(std::size_t row) {
    const Block& own = block(row);
    const Inheritance& has = inheritance_of(own.element);
    for (std::size_t role = 0; role < role_count; ++role)
      add(own.inline_roles.has(static_cast<Role>(role)) ? 0 : has.role_shares[role]);
    for (const float size : has.declared_shares) add(size);
    const Region& item = layout_.regions[has.item];
    add(has.hidden_share, has.in_noscript);
    if (has.item == 0) return add(0, -1, -1, -1, -1, -1);
    add(like_siblings_of(has.item), siblings_before_[has.item], item.words,
        share(item.link_words, item.words), item.images,
        share(layout_.regions[document_[has.item].parent].words, page_.words));
  }

  void add_surroundings(std::size_t row) {
    const std::array<NodeId, 5> around = surroundings_of(layout_, block(row));
    for (std::size_t level = 1; level < around.size(); ++level) {
      const Region& region = layout_.regions[around[level]];
      add(region.words, share(region.link_words, region.words), share(region.words, region.blocks),
          share(region.prose_words, page_.prose_words), share(region.images, region.blocks),
          share(region.headings, region.blocks), region.has_title,
          document_[block(row).element].depth - document_[around[level]].depth);
    }
  }

  void add_neighbours(std::size_t row) {
    for (const int step : {-2, -1, 1, 2}) {
      const std::size_t other = row + step;
      if (other >= wordings_.size()) {
        add(-1, -1, -1, -1);
        continue;
      }
      const Block& near = block(other);
      const NodeId common = common_ancestor(block(row).element, near.element);
      add(near.words, share(near.link_words, near.words), is_heading(near.kind),
          document_[block(row).element].depth - document_[common].depth);
    }
    if (is_heading(block(row).kind)) heading_row_ = row;
    add(row - heading_row_, share(block(heading_row_).link_words, block(heading_row_).words),
        wordings_[heading_row_].title_words);
    for (const float count : wordings_[heading_row_].topic_words)
      add(share(count, block(heading_row_).words));
  }

  void add_place(std::size_t row) {
    const Block& own = block(row);
    const Region& with_title = layout_.regions[common_ancestor(own.element, block(title_row_).element)];
    const NodeId with_densest = common_ancestor(own.element, densest_);
    add(share(words_before_, page_.words), share(prose_before_, page_.prose_words),
        static_cast<double>(row) - static_cast<double>(title_row_), share(with_title.words, page_.words),
        share(with_title.link_words, with_title.words), own.element < densest_,
        document_[densest_].depth - document_[with_densest].depth,
        document_[own.element].depth - document_[with_densest].depth,
        share(layout_.regions[densest_].words, layout_.regions[with_densest].words));
    words_before_ += own.words;
    prose_before_ += own.prose_words();
  }

  NodeId common_ancestor(NodeId one, NodeId other) const {
    while (!document_.contains(one, other)) one = document_[one].parent;
    return one;
  }

  const Layout& layout_;
  const Document& document_;
  const Region& page_;
  const Metadata& metadata_;
  Features features_;
  std::vector<float>* row_ = nullptr;
  std::vector<float> page_features_;
  std::vector<Wording> wordings_;                                   // by row
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> copies_;  // of each text
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> like_siblings_;
  std::vector<std::uint32_t> siblings_before_;  // by node
  std::vector<std::pair<NodeId, Inheritance>> inherited_;
  std::size_t title_row_ = 0;
  std::size_t heading_row_ = 0;
  NodeId densest_ = 0;
  std::uint32_t words_before_ = 0;
  std::uint32_t prose_before_ = 0;
};

}  // namespace

Features features_of(const Layout& layout, const Metadata& metadata) {
  return FeatureReader(layout, metadata).run();
}

}  // namespace seine::extract
