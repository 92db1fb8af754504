#pragma once

#include "server/http/page_list.hpp"
#include "storage/store.hpp"

namespace seine {

// The dashboard's table of pages, from the crawl's last commit and from the archive that `archive_id` marks.
// It looks at as many URLs as it can within the query's time.
PageList list_pages(const Store&, const std::filesystem::path& archive, std::uint32_t archive_id,
                    const PageQuery&);

}  // namespace seine
