#include "app/check/report_formats.hpp"

#include <spdlog/fmt/ranges.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "app/export/table_writer.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

namespace json = boost::json;

std::string reason_text(const LinkFinding& finding) {
  if (finding.chain.empty()) return finding.reason;
  const std::string way = fmt::format("redirects to {}", fmt::join(finding.chain, ", then to "));
  return finding.reason.empty() ? way : way + ": " + finding.reason;
}

// In the form that editors and CI systems take for a place in a file.
std::string source_text(const LinkSource& source) {
  return source.page + (source.line > 0 ? ':' + std::to_string(source.line) : "") +
         (source.text.empty() ? "" : "  \"" + source.text + '"');
}

void write_text(const LinkReport& report, std::ostream& out) {
  const auto list = [&](const char* title, const LinkFindings& findings, std::size_t most_sources) {
    if (!findings.empty()) out << title << '\n';
    for (const auto& [url, finding] : findings) {
      out << "  " << url << "  (" << reason_text(finding) << ")\n";
      std::size_t shown = 0;
      for (const LinkSource& source : finding.sources) {
        if (++shown <= most_sources) out << "      " << source_text(source) << '\n';
      }
      if (shown > most_sources) out << "      and " << show_count(shown - most_sources) << " more\n";
    }
    if (!findings.empty()) out << '\n';
  };
  // What matters most comes last, where a terminal and a CI log end.
  if (!report.duplicates.empty()) out << "Duplicate pages\n";
  for (const std::set<std::string>& pages : report.duplicates)
    out << fmt::format("  {}\n\n", fmt::join(pages, "\n  "));
  if (!report.sitemap_only.empty())
    out << fmt::format("Pages that only a sitemap names\n  {}\n\n", fmt::join(report.sitemap_only, "\n  "));
  list("Redirects", report.redirects, 3);
  list("Could not tell", report.uncertain, 3);
  list("Broken", report.broken, SIZE_MAX);
  out << summary_of(report) << '\n';
}

void write_csv(const LinkReport& report, std::ostream& out) {
  using Cell = TableWriter::Cell;
  TableWriter table(out, TableWriter::Format::csv,
                    {"result", "url", "status", "error", "reason", "page", "line", "text", "location"});
  const auto number = [](std::uint64_t value) { return value > 0 ? Cell(value) : Cell(); };
  const auto list = [&](const char* result, const LinkFindings& findings) {
    for (const auto& [url, finding] : findings) {
      for (const LinkSource& source : finding.sources) {
        table.write(table.format(std::array<Cell, 9>{
            result, url, number(finding.status), finding.error, reason_text(finding), source.page,
            number(source.line), source.text, finding.chain.empty() ? "" : finding.chain.back()}));
      }
    }
  };
  list("broken", report.broken);
  list("uncertain", report.uncertain);
  list("redirect", report.redirects);
  for (const std::string& page : report.sitemap_only)
    table.write(table.format(std::array<Cell, 9>{"sitemap_only", page}));
  for (const std::set<std::string>& pages : report.duplicates) {
    for (auto page = std::next(pages.begin()); page != pages.end(); ++page)
      table.write(
          table.format(std::array<Cell, 9>{"duplicate", *page, "", "", "", "", "", "", *pages.begin()}));
  }
}

json::array findings_json(const LinkFindings& findings) {
  const auto number = [](std::uint64_t value) { return value > 0 ? json::value(value) : json::value(); };
  json::array rows;
  for (const auto& [url, finding] : findings) {
    json::array sources;
    for (const LinkSource& source : finding.sources)
      sources.push_back(
          json::object{{"page", source.page}, {"text", source.text}, {"line", number(source.line)}});
    json::object& row = rows.emplace_back(json::object()).get_object();
    row["url"] = url;
    row["status"] = number(finding.status);
    row["error"] = text_or_null(finding.error);
    row["reason"] = reason_text(finding);
    row["chain"] = json::array(finding.chain.begin(), finding.chain.end());
    row["sources"] = std::move(sources);
  }
  return rows;
}

void write_json(const LinkReport& report, std::ostream& out) {
  json::object all;
  all["broken"] = findings_json(report.broken);
  all["uncertain"] = findings_json(report.uncertain);
  all["redirects"] = findings_json(report.redirects);
  all["sitemap_only"] = json::array(report.sitemap_only.begin(), report.sitemap_only.end());
  json::array& duplicates = all["duplicates"].emplace_array();
  for (const std::set<std::string>& pages : report.duplicates)
    duplicates.push_back(json::array(pages.begin(), pages.end()));
  all["pages"] = report.pages;
  all["links"] = report.links;
  all["unchecked_links"] = report.unchecked_links;
  all["unread_pages"] = report.unread_pages;
  all["empty_pages"] = report.empty_pages;
  out << all << '\n';
}

std::string as_xml(std::string_view text) {
  std::string xml;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (const std::string_view rest = text.substr(i);
        rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {
      i += 2;  // XML allows neither
    } else {
      xml += c == '<' || c == '>' || c == '&' || c == '"' ? fmt::format("&#{};", static_cast<int>(c))
                                                          : std::string(1, c);
    }
  }
  return xml;
}

void write_junit(const LinkReport& report, std::ostream& out) {
  const bool is_whole = report.unread_pages == 0;
  out << fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"seine check\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n"
      "<testcase classname=\"site\" name=\"Every page was read\">{}<system-out>{}</system-out></testcase>\n",
      1 + report.broken.size() + report.uncertain.size(), report.broken.size(), is_whole ? 0 : 1,
      report.uncertain.size(), is_whole ? "" : "<error message=\"The check is incomplete\"/>",
      as_xml(summary_of(report)));
  const auto list = [&](const char* element, const LinkFindings& findings) {
    for (const auto& [url, finding] : findings) {
      out << fmt::format(R"(<testcase classname="links" name="{}"><{} message="{}">)", as_xml(url), element,
                         as_xml(reason_text(finding)));
      for (const LinkSource& source : finding.sources) out << as_xml(source_text(source)) << '\n';
      out << "</" << element << "></testcase>\n";
    }
  };
  list("failure", report.broken);
  list("skipped", report.uncertain);
  out << "</testsuite>\n</testsuites>\n";
}

}  // namespace

std::string summary_of(const LinkReport& report) {
  std::string text = fmt::format("Found {} on {}. URLs: {} broken, {} uncertain, {} redirected.",
                                 show_counted(report.links, "link"), show_counted(report.pages, "page"),
                                 show_count(report.broken.size()), show_count(report.uncertain.size()),
                                 show_count(report.redirects.size()));
  if (report.unchecked_links > 0)
    text +=
        " Not checked, being excluded or out of scope: " + show_counted(report.unchecked_links, "link") + '.';
  if (report.unread_pages > 0)
    text += " The check is incomplete: " + show_counted(report.unread_pages, "URL", "URLs") +
            " of the site could not be read in full.";
  if (report.empty_pages > 0)
    text += ' ' + show_counted(report.empty_pages, "page has", "pages have") +
            " scripts and no content. Links that scripts make are checked only with --render, and only if "
            "the scripts work.";
  return text;
}

void write_report(const LinkReport& report, CheckFormat format, std::ostream& out) {
  constexpr std::array writers = {write_text, write_csv, write_json, write_junit};
  writers[static_cast<std::size_t>(format)](report, out);
  if (!out.flush()) throw std::runtime_error("cannot write the report");
}

}  // namespace seine
