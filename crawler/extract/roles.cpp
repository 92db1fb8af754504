#include "crawler/extract/roles.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/ascii.hpp"
#include "crawler/parse/html/plain_text.hpp"

namespace seine::extract {
namespace {

using RoleWords = boost::unordered_flat_map<std::string_view, Role, std::hash<std::string_view>>;

RoleWords role_words(std::initializer_list<std::pair<Role, std::string_view>> rows) {
  RoleWords words;
  for (auto [role, rest] : rows) {
    while (!rest.empty()) words.emplace(ascii::take_until(rest, ' '), role);
  }
  return words;
}

const RoleWords& declaring_words() {
  static const RoleWords words = role_words({
      {Role::article, "article"},
      {Role::button, "button"},
      {Role::caption, "figure figcaption"},
      {Role::dialog, "dialog alertdialog"},
      {Role::footer, "footer contentinfo"},
      {Role::form, "form search label"},
      {Role::header, "header banner"},
      {Role::main, "main"},
      {Role::navigation, "nav navigation menu menubar"},
      {Role::panel, "details tabpanel"},
      {Role::sidebar, "aside complementary"},
  });
  return words;
}

const RoleWords& class_words() {
  static const RoleWords words = role_words({
      {Role::advert,
       "ad ads adsbygoogle adsense adslot adunit advert advertisement advertising adverts dfp "
       "outbrain sponsor sponsored taboola"},
      {Role::article, "article articlebody blog entry hentry post story"},
      {Role::breadcrumb, "breadcrumb breadcrumbs crumb crumbs"},
      {Role::button, "action actions btn button buttons controls toolbar"},
      {Role::byline, "author authors bio byline date meta metadata posted published timestamp"},
      {Role::caption, "caption carousel credit gallery slide slider swiper"},
      {Role::card, "card cards collection listing result results teaser tile"},
      {Role::cart, "basket cart checkout minicart quantity shipping swatch variant wishlist"},
      {Role::comments, "comment commentlist comments disqus respond"},
      {Role::consent, "consent cookie cookiebanner cookiebot cookieconsent cookies gdpr onetrust"},
      {Role::content, "body content editor markdown prose rich richtext rte wysiwyg"},
      {Role::description,
       "desc description detail details excerpt features intro overview spec "
       "specifications specs summary"},
      {Role::dialog, "dialog drawer flyout lightbox modal offcanvas overlay popover popup toast tooltip"},
      {Role::filter, "facet facets filter filters refine sort sorting"},
      {Role::footer, "colophon foot footer"},
      {Role::form, "contact form login register search signin"},
      {Role::header, "header masthead topbar"},
      {Role::hero, "hero jumbotron"},
      {Role::invisible, "hidden hide invisible mobile noprint reader skip sr visuallyhidden"},
      {Role::legal, "copyright disclaimer disclosure legal"},
      {Role::main, "main maincontent"},
      {Role::message, "answer bb cooked message postbody question reply thread topic"},
      {Role::navigation,
       "dropdown megamenu menu menubar nav navbar navbox navigation sidenav submenu subnav"},
      {Role::pagination, "next pager pagination paging prev previous"},
      {Role::panel, "accordion collapse collapsible faq faqs pane panel spoiler tab tabs toggle"},
      {Role::product, "pdp price pricing product products"},
      {Role::profile, "avatar member profile sig signature user username"},
      {Role::promotion,
       "announcement banner cta newsletter optin promo promotion signup subscribe "
       "subscription"},
      {Role::related,
       "latest more popular recent recommendation recommendations recommended related "
       "relatedposts similar suggested trending upsell"},
      {Role::review, "rating ratings review reviews stars testimonial testimonials"},
      {Role::share, "follow share sharedaddy sharing social socials"},
      {Role::sidebar, "aside rail side sidebar sphinxsidebar"},
      {Role::tags, "badge categories tags taxonomy terms"},
      {Role::toc, "contents toc"},
      {Role::widget, "widget widgets"},
  });
  return words;
}

// Splits "postBody post_meta" into its four words.
Roles roles_in(std::string_view names, const RoleWords& words) {
  Roles roles;
  std::string word;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!ascii::is_letter(names[i])) continue;
    word += ascii::lower(names[i]);
    const char next = i + 1 < names.size() ? names[i + 1] : ' ';
    const bool is_hump = ascii::lower(next) != next && ascii::lower(names[i]) == names[i];
    if (ascii::is_letter(next) && !is_hump) continue;
    // Generated class names have short runs of letters among their digits.
    const bool is_code = word.size() <= 3 && (ascii::is_digit(next) ||
                                              (i >= word.size() && ascii::is_digit(names[i - word.size()])));
    if (const auto found = words.find(word); found != words.end() && !is_code) roles.add(found->second);
    word.clear();
  }
  return roles;
}

bool style_hides(std::string_view style) {
  while (!style.empty()) {
    std::string_view value = ascii::take_until(style, ';');
    const std::string_view property = ascii::trim(ascii::take_until(value, ':'));
    value = ascii::trim(value);
    if ((ascii::same(property, "display") && ascii::starts_with(value, "none")) ||
        (ascii::same(property, "visibility") && ascii::starts_with(value, "hidden")))
      return true;
  }
  return false;
}

bool is_ornament(const Document& document, NodeId id) {
  const Node& node = document[id];
  constexpr NodeId most_nodes_in_an_anchor = 8;
  if (node.tag == Tag::a && node.end - id <= most_nodes_in_an_anchor &&
      document.attribute(id, "href").starts_with('#')) {
    const std::string sign = document.text_of(id);
    if (sign == "#" || sign == "¶" || sign == "§" || sign == "🔗") return true;
  }
  const std::string_view classes = document.attribute(id, "class");
  if (classes.empty()) return false;
  for (const std::string_view name : {"headerlink", "linenos", "lineno", "line-numbers-rows",
                                      "mw-editsection", "screen-reader-text", "sr-only", "visually-hidden"}) {
    if (classes.find(name) != std::string_view::npos && document.has_class(id, name))
      return !is_heading(node.tag) && node.tag != Tag::pre;
  }
  return false;
}

}  // namespace

Purpose purpose_of(const Document& document, NodeId id) {
  const Node& node = document[id];
  Purpose purpose;
  if (const auto found = declaring_words().find(node.text); found != declaring_words().end())
    purpose.declared.add(found->second);
  if (node.text == "footer" && document[node.parent].tag == Tag::blockquote)
    purpose.declared = {};  // its source
  purpose.declared.add(roles_in(document.attribute(id, "role"), declaring_words()));
  purpose.named.add(purpose.declared).add(roles_in(document.attribute(id, "class"), class_words()));

  const Roles of_id = roles_in(document.attribute(id, "id"), class_words());
  const bool may_be_an_anchor =
      node.tag != Tag::div || node.text == "section" || document.has_class(id, "section");
  if (!may_be_an_anchor) purpose.named.add(of_id);
  purpose.hinted.add(purpose.named);
  if (!is_heading(node.tag) && node.tag != Tag::dt) purpose.hinted.add(of_id);
  for (const std::string_view name : {"itemprop", "data-testid"})
    purpose.hinted.add(roles_in(document.attribute(id, name), class_words()));
  if (node.text.find('-') != std::string_view::npos) purpose.hinted.add(roles_in(node.text, class_words()));

  const auto hidden = document.find_attribute(id, "hidden");
  // The usual markup of an accordion's answer.
  if (hidden && document.attribute(id, "role") == "region") purpose.hinted.add(Role::panel);
  purpose.is_hidden = (hidden && *hidden != "until-found") || style_hides(document.attribute(id, "style")) ||
                      (node.text == "dialog" && !document.find_attribute(id, "open"));
  if (document.attribute(id, "aria-hidden") == "true") purpose.hinted.add(Role::invisible);
  purpose.is_ornament = is_ornament(document, id);
  return purpose;
}

}  // namespace seine::extract
