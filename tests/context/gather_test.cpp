#include "context_support.h"

namespace caret {
namespace {

// Gives the same answers to every question.
class ScriptedIndex : public Index {
 public:
  IndexStatus Update(const UpdateRequest&, Progress&, const std::stop_token&) override {
    return {};
  }
  IndexStatus Status(const EmbedderChoice&, const std::stop_token&) override { return {}; }
  SearchResult Search(const SearchQuery&, Progress&, const std::stop_token& stop) override {
    if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    return {hits};
  }
  std::vector<SymbolHit> Definitions(const SymbolQuery&, Progress&,
                                     const std::stop_token& stop) override {
    if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    return symbols;
  }
  std::optional<std::vector<std::string>> Candidates(const RegexQuery&, const FileScope&,
                                                     const std::stop_token&) override {
    return std::nullopt;
  }

  std::vector<SearchHit> hits;
  std::vector<SymbolHit> symbols;
};

struct Situation {
  std::string words;
  PiecePriority least = PiecePriority::kLikely;
  std::optional<GatherSources> sources;  // Else every file is nearby.
  SharedText buffer;
  std::stop_token stop;
};

std::string Gathered(const SampleProject& project, const std::string& path,
                     const Situation& situation = {}) {
  WorkspaceFiles files(project.workspace());
  if (situation.buffer) files.SetBuffer(situation.buffer);
  const SharedText file = files.Read(path, 1 << 20);
  const GatherSources sources =
      situation.sources.value_or(GatherSources{.nearby = files.List("", 99).paths});
  return Packed(GatherContext(files, {file, {file->all()}, situation.words}, sources,
                              situation.least, situation.stop));
}

constexpr std::string_view kShop = R"(
=== shop/checkout.py
from .money import (
    round_cents as cents,
)
def pay(cart, notify):
    total = cents(cart.due)
    notify(len(total))
=== shop/money.py
def round_cents(amount):
    return WANTED
def format_price(cents, currency):
    return NAMED
def total(): return LOCAL
def notify(): return PARAMETER
def len(): return BUILT_IN
=== old/money.py
def round_cents(amount): return NAMESAKE
=== web/money.js
function format_price() { return OTHER_LANGUAGE; }
)";

TEST(Gather, FindsWhatIsImportedAndUsedAndNothingElse) {
  EXPECT_EQ(
      Gathered(SampleProject(kShop), "shop/checkout.py"),
      "shop/money.py (in part):\n```python\ndef round_cents(amount):\n    return WANTED\n```\n\n");
}

TEST(Gather, FindsWhatTheUserNames) {
  const std::string text =
      Gathered(SampleProject(kShop), "shop/checkout.py", {"Show it with format_price"});
  EXPECT_THAT(text, HasSubstr("NAMED"));
  EXPECT_THAT(text, Not(HasSubstr("OTHER_LANGUAGE")));
}

TEST(Gather, FollowsImportsInEachLanguageWithNoIndexOrListing) {
  const SampleProject project(R"(
=== src/app/a.ts
import { fetchUser } from "../lib/api.js";
fetchUser(1);
=== src/app/b.js
const { fetchUser } = require('@/lib/api');
fetchUser(1);
=== src/lib/api.ts
export function fetchUser(id: number) { return WANTED; }
=== src/c/a.cpp
#include "util/ring.h"
int F() { return ring_size(0); }
=== include/util/ring.h
int ring_size(int WANTED);
=== src/main.rs
use crate::net::{open_port, Other};
fn main() { open_port(1); }
=== src/net/mod.rs
pub fn open_port(n: u16) { WANTED; }
=== src/com/x/A.java
import com.y.Money;
class A { Object f() { return new Money(); } }
=== src/com/y/Money.java
class Money { int WANTED; }
=== src/a.py
import pkg.tools
pkg.tools.slugify("x")
=== src/pkg/tools/__init__.py
def slugify(s): return WANTED
=== a.rb
require_relative "lib/tax"
tax_for(1)
=== lib/tax.rb
def tax_for(n) WANTED end
)");
  for (const char* path : {"src/app/a.ts", "src/app/b.js", "src/c/a.cpp", "src/main.rs",
                           "src/com/x/A.java", "src/a.py", "a.rb"}) {
    EXPECT_THAT(Gathered(project, path, {.sources = GatherSources()}), HasSubstr("WANTED")) << path;
  }
}

TEST(Gather, SkipsANameThatIsDefinedAllOverOrOnlyInTests) {
  const SampleProject project(R"(
=== a.py
setup_all(); make_fake(); only_one()
=== b.py
def setup_all(): pass
def only_one(): pass
=== c.py
def setup_all(): pass
=== d.py
def setup_all(): pass
=== tests/e.py
def make_fake(): pass
)");
  EXPECT_EQ(Gathered(project, "a.py", {.least = PiecePriority::kRecent}),
            "b.py (in part):\n```python\ndef only_one(): pass\n```\n\n");
}

TEST(Gather, TakesAnUnsavedBufferOverTheDisk) {
  const auto buffer =
      std::make_shared<ContextText>("shop/money.py", "\n\ndef round_cents(UNSAVED): pass");
  EXPECT_THAT(Gathered(SampleProject(kShop), "shop/checkout.py", {.buffer = buffer}),
              HasSubstr("UNSAVED"));
}

TEST(Gather, UsesTheIndexWhileItAnswersAndIsNotMisledByAStaleOne) {
  const SampleProject project(R"(
=== a.py
def save_user(db, user):
    db.put(user.id, far_away(user))
=== far/b.py
def far_away(x): return DEFINED
=== far/c.py
def save_order(db, user):
    db.put(user.id, SIMILAR)
def other(): return UNLIKE
=== far/d.py
def recent_one(): return RECENT
)");
  ScriptedIndex index;
  index.symbols = {{.path = "gone.py"}, {.path = "far/b.py", .start_line = 70, .end_line = 90}};
  index.hits = {{"far/c.py", 1, 2}, {"far/c.py", 3, 3}, {"far/c.py", 2, 50}, {"../x.py", 1, 1}};
  Situation situation{.least = PiecePriority::kRecent,
                      .sources = {{.index = &index, .recent = {"far/d.py"}}}};
  const std::string text = Gathered(project, "a.py", situation);
  for (const char* word : {"DEFINED", "SIMILAR", "RECENT"}) EXPECT_THAT(text, HasSubstr(word));
  EXPECT_THAT(text, Not(HasSubstr("UNLIKE")));

  const std::stop_source too_slow;
  too_slow.request_stop();
  situation.stop = too_slow.get_token();
  EXPECT_EQ(Gathered(project, "a.py", situation),
            "far/d.py:\n```python\ndef recent_one(): return RECENT\n```\n\n");
}

TEST(Privacy, NoSearchBringsInAPrivateIgnoredOrLinkedFile) {
  for (const std::string_view list : {"README", ".caretignore", ".cursorignore", ".gitignore"}) {
    const SampleProject project(fmt::format(R"(
=== .git/HEAD
=== {}
vault/
=== a.py
from vault.keys import get_key
from link import get_key
get_key()
=== vault/keys.py
def get_key(): return SECRET
)",
                                            list));
    std::filesystem::create_symlink("vault/keys.py", project.folder().path() / "link.py");
    ScriptedIndex index;
    index.symbols = {{.path = "vault/keys.py"}, {.path = "link.py"}};
    index.hits = {{"vault/keys.py", 1, 1}, {"link.py", 1, 1}};
    const GatherSources sources = {&index, {"link.py"}, {"vault/keys.py", "link.py"}};
    const std::string text =
        Gathered(project, "a.py", {.least = PiecePriority::kRecent, .sources = sources});
    EXPECT_EQ(text.find("SECRET") != std::string::npos, list == "README") << list;
  }
}

}  // namespace
}  // namespace caret
