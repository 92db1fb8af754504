#include "crawler/extract/model.hpp"

#include <cmath>
#include <stdexcept>

namespace seine::extract {
namespace {

constexpr std::size_t tree_depth = 5;
constexpr std::size_t tree_leaves = 1 << tree_depth;

// A complete binary tree, level by level. A row goes right where its feature is above the threshold.
struct DecisionTree {
  std::array<std::uint8_t, tree_leaves - 1> features;
  std::array<float, tree_leaves - 1> thresholds;
  std::array<float, tree_leaves> values;
};

#include "crawler/extract/model.inc"

float predict(const std::vector<float>& row) {
  if (row.size() != feature_count) throw std::logic_error("the model was trained on other features");
  float sum = 0;
  for (const DecisionTree& tree : trees) {
    std::size_t at = 0;
#pragma GCC unroll 5
    for (std::size_t level = 0; level < tree_depth; ++level)
      at = 2 * at + 1 + static_cast<std::size_t>(row[tree.features[at]] > tree.thresholds[at]);
    sum += tree.values[at - tree.features.size()];
  }
  return 1 / (1 + std::exp(-sum));
}

}  // namespace

std::vector<float> score_blocks(const Layout& layout, const Metadata& metadata) {
  // A row takes a kilobyte. A page with more blocks is a listing or a book, and the rules alone judge it.
  constexpr std::size_t most_scored_blocks = 50'000;
  std::vector<float> by_block(layout.blocks.size(), layout.blocks.size() > most_scored_blocks ? 1 : 0);
  if (layout.blocks.size() > most_scored_blocks) return by_block;
  const Features features = features_of(layout, metadata);
  for (std::size_t row = 0; row < features.rows.size(); ++row)
    by_block[features.blocks[row]] = predict(features.rows[row]);
  return by_block;
}

}  // namespace seine::extract
