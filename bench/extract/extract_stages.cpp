// Runs the extractor up to one of its stages, for train.py and extract_bench.py.
//
//   extract_stages features FOLDER        the blocks' features, and in FOLDER/texts their texts
//   extract_stages text FOLDER SCORES     in FOLDER/texts each page's text, given the blocks' scores
//   extract_stages time FOLDER            the seconds that it takes to turn all pages into Markdown
//
// FOLDER has 0.html, 1.html and so on. Features and scores are files of floats, and each text ends with a
// null.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "crawler/extract/page.hpp"

namespace {

using namespace seine::extract;

constexpr std::string_view content_type = "text/html; charset=utf-8";
constexpr std::string_view url = "https://example.org/";

std::vector<std::string> pages_in(const std::filesystem::path& folder) {
  std::vector<std::string> pages;
  while (const std::ifstream file{folder / (std::to_string(pages.size()) + ".html")}) {
    std::ostringstream bytes;
    bytes << file.rdbuf();
    pages.push_back(bytes.str());
  }
  return pages;
}

void run_stage(std::string_view stage, const std::string& page, std::istream& scores_in,
               std::ostream& texts) {
  const Document document(page, content_type, seine::UrlView(url));
  const Layout layout(document);
  const Features features = features_of(layout, metadata_of(document));
  std::vector<float> scores(features.rows.size());
  scores_in.read(reinterpret_cast<char*>(scores.data()),
                 static_cast<std::streamsize>(scores.size() * sizeof(float)));
  if (stage == "text") {
    std::vector<float> by_block(layout.blocks.size());
    for (std::size_t row = 0; row < scores.size(); ++row) by_block[features.blocks[row]] = scores[row];
    texts << write_blocks(layout, main_content(layout, by_block), TextFormat::plain) << '\0';
    return;
  }
  for (const std::uint32_t block : features.blocks) texts << layout.blocks[block].text << '\n';
  texts << '\0';
  for (const std::vector<float>& row : features.rows)
    std::cout.write(reinterpret_cast<const char*>(row.data()),
                    static_cast<std::streamsize>(row.size() * sizeof(float)));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: extract_stages features|text|time FOLDER [SCORES]");
  const std::string_view stage = argv[1];
  const std::vector<std::string> pages = pages_in(argv[2]);
  if (stage == "time") {
    const auto start = std::chrono::steady_clock::now();
    std::size_t bytes = 0;
    for (const std::string& page : pages)
      bytes += Page(page, content_type, seine::UrlView(url), false).write(TextFormat::markdown).size();
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << ' '
              << bytes << '\n';
    return 0;
  }
  std::ifstream scores(argc > 3 ? argv[3] : "", std::ios::binary);
  std::ofstream texts(std::filesystem::path(argv[2]) / "texts", std::ios::binary);
  for (const std::string& page : pages) run_stage(stage, page, scores, texts);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
