// What an element is for, as far as its name, its class and its other attributes tell.
#pragma once

#include "crawler/extract/document.hpp"

namespace seine::extract {

// The model has a feature for each, so a change here needs a new model.
enum class Role : std::uint8_t {
  advert,
  article,
  breadcrumb,
  button,
  byline,
  caption,
  card,
  cart,
  comments,
  consent,
  content,
  description,
  dialog,
  filter,
  footer,
  form,
  header,
  hero,
  invisible,
  legal,
  main,
  message,
  navigation,
  pagination,
  panel,
  product,
  profile,
  promotion,
  related,
  review,
  share,
  sidebar,
  tags,
  toc,
  widget,
  count,
};

class Roles {
 public:
  bool has(Role role) const { return (bits_ & bit(role)) != 0; }
  bool has_any(Roles others) const { return (bits_ & others.bits_) != 0; }
  bool empty() const { return bits_ == 0; }
  constexpr Roles& add(Role role) {
    bits_ |= bit(role);
    return *this;
  }
  Roles& add(Roles others) {
    bits_ |= others.bits_;
    return *this;
  }
  static constexpr Roles of(std::initializer_list<Role> all) {
    Roles roles;
    for (const Role role : all) roles.add(role);
    return roles;
  }

 private:
  static constexpr std::uint64_t bit(Role role) { return std::uint64_t{1} << static_cast<unsigned>(role); }

  std::uint64_t bits_ = 0;
};

struct Purpose {
  Roles declared;  // by the element's name or its ARIA role
  Roles named;     // by those, its class, or an id that is not made from a heading
  Roles hinted;    // by anything
  bool is_hidden = false;
  // A part of the page's controls that looks like text: a heading's anchor, or the line numbers of code.
  bool is_ornament = false;
};

Purpose purpose_of(const Document&, NodeId element);

}  // namespace seine::extract
