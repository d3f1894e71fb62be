#include "context/docs/crawl.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

#include "base/ascii.h"
#include "base/digest.h"
#include "base/http_client.h"
#include "base/units.h"
#include "context/docs/charset.h"
#include "context/docs/html.h"
#include "context/docs/robots.h"
#include "context/docs/url.h"
#include "edit/lines.h"
#include "edit/words.h"
#include "models/retry.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMaxLinkDepth = 10;
constexpr int kMaxRedirects = 5;
constexpr size_t kRequestsPerPage = 3;
constexpr std::chrono::milliseconds kRequestGap(100);
constexpr std::chrono::seconds kPageTime(60);
constexpr std::string_view kHtmlTypes = "text/html application/xhtml+xml";
constexpr std::string_view kTextTypes = "text/plain text/markdown text/x-markdown text/x-rst";
constexpr std::string_view kTextExtensions = "md mdx txt rst";
constexpr std::string_view kOtherExtensions =
    "png jpg jpeg gif svg ico webp pdf zip gz tgz bz2 xz epub woff woff2 ttf mp4 css whl exe dmg";

// Ends a transfer that is of no use.
struct Unwanted : std::exception {
  explicit Unwanted(std::string why) : reason(std::move(why)) {}
  std::string reason;
};

std::string ExtensionOf(std::string_view path) {
  return AsciiLower(path.substr(path.rfind('.') + 1));
}

// The folder of a page such as "intro.html", or the path itself. "3.12" is no page.
std::string ScopeOf(const std::string& path) {
  if (IsAmong(ExtensionOf(path), "html htm xhtml php aspx") ||
      IsAmong(ExtensionOf(path), kTextExtensions)) {
    return path.substr(0, path.rfind('/') + 1);
  }
  return path.ends_with('/') ? path : path + '/';
}

std::vector<std::string> MarkdownLinks(std::string_view text) {
  std::vector<std::string> links;
  for (size_t at = 0; (at = text.find("](", at)) < text.size();) {
    const size_t end = std::min(text.find_first_of(") \n", at += 2), text.size());
    links.emplace_back(text.substr(at, end - at));
    at = end;
  }
  return links;
}

class Crawler {
 public:
  Crawler(WebAddress start, int max_pages, const OnDocsPage& on_page, Progress& progress,
          std::stop_token stop)
      : start_(std::move(start)),
        scope_(ScopeOf(start_.path)),
        max_pages_(max_pages),
        on_page_(on_page),
        progress_(progress),
        stop_(std::move(stop)) {}

  void Run() {
    ReadRobots();
    seen_.insert(start_.text());
    if (const std::string problem = Visit({start_}); !problem.empty()) {
      throw Error(Code::kBadInput, "cannot add {}: {}", start_.text(), problem);
    }
    size_t left_out = 0;
    std::string example;
    for (; !queue_.empty() && pages_ < max_pages_ && bytes_ < kMaxDocsBytes; queue_.pop_front()) {
      const Link link = queue_.front();
      const std::string problem = Visit(link);
      if (!problem.empty() && left_out++ == 0) example = link.address.path + ": " + problem;
    }
    if (left_out > 0)
      progress_.Note(fmt::format("Left out {} of the links, such as {}.", left_out, example));
    if (!queue_.empty() || has_more_) {
      progress_.Note(
          fmt::format("Stopped at {} pages and {}, with links not followed. Add a deeper "
                      "address, or raise --max-pages.",
                      pages_, FormatBytes(bytes_)));
    }
  }

 private:
  struct Link {
    WebAddress address;
    int depth = 0;
  };
  struct Fetched {
    ClientResponse response;
    std::string body;
  };

  bool IsInScope(const WebAddress& address) const {
    return address.origin == start_.origin && (address.path + '/').starts_with(scope_);
  }

  void Pause() {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, stop_, next_request_at_, [] { return false; });
    const auto gap = IsLoopbackUrl(start_.origin) ? std::chrono::milliseconds(0) : kRequestGap;
    next_request_at_ = Clock::now() + std::max(gap, robots_.delay());
  }

  // Follows no redirect. Tries again while the server is busy or the connection breaks.
  Fetched Fetch(const WebAddress& address) {
    Fetched fetched;
    Retrier(progress_, stop_).Run([&] {
      Pause();
      fetched = {};
      const auto deadline = Clock::now() + kPageTime;
      const auto on_body = [&](const ClientResponse& /*response*/, std::string_view bytes) {
        fetched.body += bytes;
        bytes_ += bytes.size();
        if (fetched.body.size() > kMaxPageBytes)
          throw Unwanted("it is over " + FormatBytes(kMaxPageBytes));
        if (Clock::now() > deadline) throw Unwanted("it took over a minute");
      };
      try {
        fetched.response = client_.Get({.url = address.text(),
                                        .headers = {"Accept: text/html, text/markdown, text/plain"},
                                        .final_header = "location"},
                                       on_body, stop_);
      } catch (const ConnectError&) {
        throw;
      } catch (const Error& error) {
        if (error.code() != Code::kNetwork) throw;
        throw PassingFault(error.what());
      }
      if (const int status = fetched.response.status; status == 429 || status == 503) {
        throw PassingFault(fmt::format("{} is busy ({})", UrlHost(start_.origin), status),
                           AskedWaitSeconds(fetched.response, std::time(nullptr)));
      }
    });
    return fetched;
  }

  static bool IsRedirect(const ClientResponse& response) {
    return response.status / 100 == 3 && !response.header("location").empty();
  }

  void ReadRobots() {
    std::optional<WebAddress> address = WebAddress{start_.origin, "/robots.txt"};
    for (int hop = 0; hop <= kMaxRedirects && address && address->origin == start_.origin; ++hop) {
      Fetched fetched;
      try {
        fetched = Fetch(*address);
      } catch (const Unwanted& unwanted) {
        throw Error(Code::kNetwork, "cannot read {}: {}", address->text(), unwanted.reason);
      }
      if (fetched.response.status >= 500) {
        throw Error(Code::kNetwork, "{} answers {}, so what may be read is not known. Try later",
                    address->text(), fetched.response.status);
      }
      robots_ = RobotRules(fetched.body);
      if (!IsRedirect(fetched.response)) return;
      address = ResolveLink(*address, fetched.response.header("location"));
    }
  }

  // Its first page tells a broken page from a broken site, whose part must not replace the whole.
  void ThrowIfSiteIsDown() {
    try {
      Fetch(start_);
    } catch (const Unwanted& unwanted) {
      throw Error(Code::kNetwork, "cannot read {}: {}", start_.text(), unwanted.reason);
    }
  }

  // Returns why it gave no page, if that is worth telling.
  std::string Visit(Link link) {
    for (int hop = 0; hop <= kMaxRedirects; ++hop) {
      if (!robots_.Allows(link.address.path + link.address.query)) return "robots.txt forbids it";
      Fetched fetched;
      try {
        fetched = Fetch(link.address);
      } catch (const Unwanted& unwanted) {
        return unwanted.reason;
      } catch (const Error& error) {
        if (error.code() != Code::kNetwork || link.depth == 0) throw;
        ThrowIfSiteIsDown();
        return error.what();
      }
      if (fetched.response.ok()) return Take(link, fetched);
      if (!IsRedirect(fetched.response))
        return fmt::format("the server answers {}", fetched.response.status);
      const std::string_view location = fetched.response.header("location");
      const std::optional<WebAddress> target = ResolveLink(link.address, location);
      if (!target || !IsInScope(*target)) {
        return fmt::format("it redirects to {:.200}, which is not under {}{}",
                           target ? target->text() : std::string(location), start_.origin, scope_);
      }
      if (!seen_.insert(target->text()).second && link.depth > 0) return "";
      link.address = *target;
    }
    return "it redirects too often";
  }

  std::string Take(const Link& link, const Fetched& fetched) {
    const std::string_view header = fetched.response.header("content-type");
    const std::string type = AsciiLower(TrimAscii(header.substr(0, header.find(';'))));
    const bool is_html = IsAmong(type, kHtmlTypes);
    HtmlPage page{DecodePage(fetched.body, header)};
    if (!(is_html || IsAmong(type, kTextTypes) ||
          IsAmong(ExtensionOf(link.address.path), kTextExtensions)) ||
        page.text.find('\0') != std::string::npos) {
      return "it is neither HTML nor text";
    }
    if (is_html) {
      page = ReadHtml(page.text);
    } else {
      page.links = MarkdownLinks(page.text);
    }
    const WebAddress base = ResolveLink(link.address, page.base).value_or(link.address);
    for (const std::string& written : page.links) Offer(ResolveLink(base, written), link.depth + 1);
    if (page.is_cut) progress_.Note(NoteOfCutPage(link.address.text()));
    // A first page may be only frames or links.
    if (IsBlank(page.text)) return link.depth == 0 ? "" : "it has no text";
    if (digests_.insert(DigestOf(page.text)).second) {
      const std::string& path = link.address.path;
      on_page_({link.address.text(), path.substr(std::min(scope_.size(), path.size())),
                std::move(page.text)});
      if (++pages_ % 50 == 0) progress_.Note(fmt::format("Read {} pages.", pages_));
    }
    return "";
  }

  void Offer(std::optional<WebAddress> address, int depth) {
    if (!address || !IsInScope(*address) || IsAmong(ExtensionOf(address->path), kOtherExtensions))
      return;
    // On most sites a query only sorts or highlights, and there is no end to them.
    if (start_.query.empty()) address->query.clear();
    if (seen_.contains(address->text())) return;
    if (depth > kMaxLinkDepth || seen_.size() >= kRequestsPerPage * max_pages_) {
      has_more_ = true;
      return;
    }
    seen_.insert(address->text());
    queue_.push_back({std::move(*address), depth});
  }

  WebAddress start_;
  std::string scope_;
  int max_pages_;
  const OnDocsPage& on_page_;
  Progress& progress_;
  std::stop_token stop_;
  HttpClient client_;
  RobotRules robots_;
  Clock::time_point next_request_at_;
  std::deque<Link> queue_;
  std::set<std::string> seen_;
  std::set<Digest> digests_;
  int pages_ = 0;
  size_t bytes_ = 0;
  bool has_more_ = false;
};

}  // namespace

void CrawlSite(const std::string& address, int max_pages, const OnDocsPage& on_page,
               Progress& progress, const std::stop_token& stop) {
  std::optional<WebAddress> start = ParseWebAddress(address);
  if (!start) {
    throw Error(
        Code::kBadInput,
        "an address must start with http:// or https://, and hold no user name or password");
  }
  Crawler(std::move(*start), max_pages, on_page, progress, stop).Run();
}

}  // namespace caret
