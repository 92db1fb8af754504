#include "server/stats/rendering_text.hpp"

#include "base/quantities.hpp"

namespace seine {
namespace {

// In the order of RenderReason.
constexpr std::array<std::string_view, render_reason_names.size()> render_reason_words = {
    "",
    "without --render",
    "for lack of scripts",
    "because rendering added nothing to similar pages",
    "because of --render always",
    "for a screenshot",
    "for a route in the URL",
    "for looking like an empty shell",
    "as a sample",
    "because rendering added links or text to similar pages"};

constexpr std::string_view where_listed = "To list the pages, search crawl.jsonl for ";
constexpr std::string_view shell_advice = " To run the scripts in a browser, crawl again with --render auto.";

// ": 12 for this, 3 for that.", or " for this." if all have one reason.
std::string by_reason(const RenderStats& stats, std::uint64_t all, RenderReason first, RenderReason last) {
  std::string text;
  for (auto i = static_cast<std::size_t>(first); i <= static_cast<std::size_t>(last); ++i) {
    const std::uint64_t count = stats.pages.values[i];
    if (count == 0) continue;
    if (count < all) text.append(text.empty() ? ": " : ", ").append(show_count(count));
    text.append(" ").append(render_reason_words[i]);
  }
  return text + '.';
}

std::string links_found(std::uint64_t links, std::string_view whose) {
  return "Rendering found " + (links == 0 ? "no link" : show_counted(links, "link")) + " that " +
         std::string(whose) + " HTML lacks.";
}

std::string reason_text(RenderReason reason) {
  return std::string(render_reason_words[static_cast<std::size_t>(reason)]);
}

}  // namespace

std::string rendering_label(const Rendering& page) {
  if (!is_rendered(page.reason)) return {};
  return "Rendered " + reason_text(page.reason) + ": " + show_counted(page.links, "more link") +
         (page.refused > 0 ? ", " + show_counted(page.refused, "failed request") : "") +
         (page.stayed_empty      ? ", and it stayed empty"
          : page.problem.empty() ? ""
                                 : ", and it may be incomplete");
}

std::vector<std::string> rendering_sentences(const RenderStats& stats) {
  using enum RenderReason;
  std::vector<std::string> sentences;
  if (const std::uint64_t rendered = stats.rendered(); rendered > 0) {
    sentences.push_back(show_counted(rendered, "page was", "pages were") + " rendered" +
                        by_reason(stats, rendered, always, gain));
    sentences.push_back(links_found(stats.links, "the pages'"));
    if (stats.requests > 0)
      sentences.push_back(show_counted(stats.requests, "request was", "requests were") +
                          " sent for their scripts and data.");
    if (stats.refused > 0)
      sentences.push_back(show_counted(stats.refused, "request") +
                          " for scripts or data failed or could not be sent. " + std::string(where_listed) +
                          "first_refusal.");
    if (stats.stayed_empty > 0)
      sentences.push_back(show_counted(stats.stayed_empty, "page") + " stayed empty. " +
                          std::string(where_listed) + "stayed_empty.");
  }
  if (const std::uint64_t others = stats.pages[no_scripts] + stats.pages[no_gain]; others > 0)
    sentences.push_back(show_counted(others, "page was", "pages were") + " not rendered" +
                        by_reason(stats, others, no_scripts, no_gain));
  if (stats.scroll_limits > 0)
    sentences.push_back(show_counted(stats.scroll_limits, "page") +
                        " went on below the last scroll (--max-scrolls).");
  if (const std::uint64_t shells = stats.pages[shell_left_empty]; shells > 0) {
    sentences.push_back(
        show_counted(shells, "page looks like an empty shell", "pages look like empty shells") +
        " that scripts fill." + std::string(shell_advice));
  }
  return sentences;
}

std::vector<std::string> rendering_sentences(const Rendering& page) {
  if (page.reason == RenderReason::none) return {};
  if (page.reason == RenderReason::shell_left_empty)
    return {"It looks like an empty shell that scripts fill." + std::string(shell_advice)};
  const std::string why = reason_text(page.reason) + '.';
  if (!is_rendered(page.reason)) return {"It was not rendered, " + why};
  std::vector<std::string> sentences = {"It was rendered in a browser, " + why,
                                        links_found(page.links, "its")};
  if (!page.problem.empty()) sentences.push_back("It may be incomplete: " + page.problem + '.');
  if (page.stayed_empty) sentences.emplace_back("It stayed empty: its scripts added no text and no link.");
  if (page.scroll_limit) sentences.emplace_back("It went on below the last scroll (--max-scrolls).");
  if (page.refused > 0) {
    sentences.push_back(show_count(page.refused) +
                        (page.refused > 1 ? " of its requests failed or were refused"
                                          : " of its requests failed or was refused") +
                        (page.refused > 1 ? ", first " : ": ") + page.first_refusal + '.');
  }
  return sentences;
}

}  // namespace seine
