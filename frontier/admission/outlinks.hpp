// Which URLs each document linked at its last visit, so that a report can name a page that has a link now.
//
// A list holds the low half of each target's fingerprint. Links that the rules refused are not in it. A
// document of a cluster, or one that an earlier release fetched, has no list.
#pragma once

#include <cstring>

#include "frontier/admission/rules.hpp"
#include "frontier/model/lease.hpp"
#include "storage/write_buffer.hpp"

namespace seine {

// Whether the answer has all the links that its URL has now. A 304, a failure and a cut body do not.
bool replaces_outlinks(const Outcome&);

void clear_outlinks(WriteBuffer&, Key document);
// Does nothing for a document that has no list.
void add_outlinks(WriteBuffer&, Key document, const Candidates&);

template <class Visitor>
void for_each_outlink(std::string_view list, Visitor visit) {
  for (std::uint64_t target = 0; list.size() >= sizeof target; list.remove_prefix(sizeof target)) {
    std::memcpy(&target, list.data(), sizeof target);
    visit(target);
  }
}

}  // namespace seine
