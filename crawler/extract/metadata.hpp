// What a page says about itself, in meta elements, JSON-LD and microdata.
#pragma once

#include "crawler/extract/document.hpp"

namespace seine::extract {

// Each is empty where the page does not say.
struct Metadata {
  std::string title;     // without the site's name, where that can be told from it
  std::string language;  // such as "en-GB"
  std::string author;
  std::string published;  // "2026-05-01", or a time in RFC 3339
  std::string modified;
  std::string description;  // all that it gives, one after another
  std::string types;        // of Open Graph and schema.org, in lower case, with a space after each
};

Metadata metadata_of(const Document&);

}  // namespace seine::extract
