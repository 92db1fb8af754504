// Which answer stands for a page that has been visited more than once.
#pragma once

#include "frontier/model/lease.hpp"

namespace seine {

// Call before the outcome of a later visit goes into the record. A good answer is set aside where the new
// one is worse, and what was set aside is dropped where the new one is as good.
void keep_last_good(UrlRecord&, const Outcome&, bool unchanged);

// The page was good, and the server has since said that it is gone or has moved.
bool is_gone(const UrlRecord&);
// The page was good, and its last visit has failed in a way that says nothing about the page.
bool revisit_has_failed(const UrlRecord&);

// Where its last good copy lies, or else its last answer.
const ArchivePlace& best_copy(const UrlRecord&);

}  // namespace seine
