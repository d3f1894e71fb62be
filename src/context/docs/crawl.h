// Reads the pages of a documentation site.
//
// Invariant: but for /robots.txt, every request goes to the origin of the first address and to a
// path under its folder, whatever links and redirects say. Held by tests/e2e/test_docs.py.
#pragma once

#include <stop_token>
#include <string>

#include "base/progress.h"
#include "context/docs/page.h"

namespace caret {

inline constexpr int kDefaultDocsPages = 500;

// Breadth first and one request at a time, as robots.txt allows. `progress` hears what was left
// out. Throws if the first page cannot be had, or if the site stops answering.
void CrawlSite(const std::string& address, int max_pages, const OnDocsPage& on_page,
               Progress& progress, const std::stop_token& stop);

}  // namespace caret
