// Attention state, in pages of 32 positions under a memory budget.
//
// Pages form a tree by the tokens that they hold, and stay in it after their request ends. Two
// keystrokes in a row share nearly their whole prompt, so the second computes only what follows
// the longest match. A hit changes how fast we answer, never what we answer. Speed would still tell
// one tenant what another has asked, so each has a tree of their own.
//
// Engine thread only. A page stays put while a Lease refers to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/aligned_array.h"
#include "engine/token.h"

namespace caret {

// Where pages are kept. The cache never looks inside one, so they may be on a GPU.
class PageStore {
 public:
  virtual ~PageStore() = default;

  // Stays good as long as the store.
  virtual std::byte* NewPage() = 0;
  // The two may be one page.
  virtual void CopyPage(const std::byte* from, std::byte* to) = 0;
};

// Memory is taken a page at a time, as it is needed.
class HostPages : public PageStore {
 public:
  explicit HostPages(size_t page_bytes) : page_bytes_(page_bytes) {}

  std::byte* NewPage() override { return pages_.emplace_back(page_bytes_).data(); }
  void CopyPage(const std::byte* from, std::byte* to) override;

 private:
  size_t page_bytes_;
  std::vector<AlignedArray<std::byte>> pages_;
};

class KvCache {
  struct Page;

 public:
  // One sequence's pages. It must be given back with Release().
  class Lease {
   public:
    Lease() = default;
    explicit Lease(uint64_t tenant) : tenant_(tenant) {}

    int length() const { return length_; }  // Positions that hold state.
    bool holds_pages() const { return !pages_.empty(); }
    std::span<std::byte* const> memory() const { return memory_; }

   private:
    friend KvCache;
    uint64_t tenant_ = 0;
    int length_ = 0;
    std::vector<Page*> pages_;
    std::vector<std::byte*> memory_;
  };

  KvCache(std::unique_ptr<PageStore> store, int max_pages)
      : store_(std::move(store)), max_pages_(max_pages) {}
  KvCache(size_t page_bytes, int max_pages)
      : KvCache(std::make_unique<HostPages>(page_bytes), max_pages) {}

  // Gives an empty lease the longest start of `tokens` that is known, to the token.
  void Match(Lease& lease, std::span<const Token> tokens);

  // Makes room for `length` positions, forgetting the least recently used pages if need be.
  // False, with nothing changed, if other leases hold too much.
  bool Reserve(Lease& lease, int length);

  // The lease now holds the state of all `tokens`. Its full pages can be matched from here on.
  void Commit(Lease& lease, std::span<const Token> tokens);

  // Empties the lease, and keeps its pages for later matches. `tokens` starts with its tokens.
  void Release(Lease& lease, std::span<const Token> tokens);

  int leased_pages() const {
    return resident_pages() - static_cast<int>(free_.size() + idle_.size());
  }
  int resident_pages() const { return static_cast<int>(pages_.size()); }

 private:
  // Private to one lease while it is written; in the tree, and never written again, afterwards.
  // A lease on a page holds its ancestors too, so they leave `idle_` after it.
  struct Page {
    std::byte* memory = nullptr;
    std::vector<Token> tokens;
    Page* parent = nullptr;  // Null outside the tree.
    std::vector<Page*> children;
    int leases = 0;
    std::list<Page*>::iterator idle_place;
  };

  Page* Allocate();
  void Append(Lease& lease, Page* page);
  void Hold(Page* page);
  void Drop(Page* page);
  void Forget(Page* page);
  void Publish(Lease& lease, size_t index, std::span<const Token> tokens);

  std::unique_ptr<PageStore> store_;
  int max_pages_;
  std::map<uint64_t, Page> roots_;  // By tenant.
  std::deque<Page> pages_;
  std::vector<Page*> free_;
  std::list<Page*> idle_;  // In the tree and in no lease; the least recently used first.
};

}  // namespace caret
