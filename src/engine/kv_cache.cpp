#include "engine/kv_cache.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "kernels/kernels.h"

namespace caret {
namespace {

size_t SharedStart(std::span<const Token> a, std::span<const Token> b) {
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

}  // namespace

void HostPages::CopyPage(const std::byte* from, std::byte* to) {
  std::memmove(to, from, page_bytes_);
}

void KvCache::Match(Lease& lease, std::span<const Token> tokens) {
  CHECK(!lease.holds_pages());
  for (Page* parent = &roots_[lease.tenant_];;) {
    Page* best = nullptr;
    size_t shared = 0;
    for (Page* child : parent->children) {
      if (const size_t count = SharedStart(child->tokens, tokens); count > shared) {
        best = child;
        shared = count;
      }
    }
    if (best == nullptr) return;
    if (shared < kPagePositions) {
      // The rest of the page will be written, so take a copy. Should Reserve() forget `best` to
      // make room, its bytes are still there.
      if (!Reserve(lease, lease.length_ + 1)) return;
      store_->CopyPage(best->memory, lease.memory_.back());
      lease.length_ += static_cast<int>(shared);
      return;
    }
    Append(lease, best);
    lease.length_ += kPagePositions;
    tokens = tokens.subspan(kPagePositions);
    parent = best;
  }
}

bool KvCache::Reserve(Lease& lease, int length) {
  int missing =
      (length + kPagePositions - 1) / kPagePositions - static_cast<int>(lease.pages_.size());
  if (missing > max_pages_ - leased_pages()) return false;
  for (; missing > 0; --missing) Append(lease, Allocate());
  return true;
}

void KvCache::Commit(Lease& lease, std::span<const Token> tokens) {
  for (size_t index = lease.length_ / kPagePositions; index < tokens.size() / kPagePositions;
       ++index) {
    Publish(lease, index, tokens.subspan(index * kPagePositions, kPagePositions));
  }
  lease.length_ = static_cast<int>(tokens.size());
}

void KvCache::Release(Lease& lease, std::span<const Token> tokens) {
  if (const size_t rest = lease.length_ % kPagePositions; rest > 0) {
    Publish(lease, lease.length_ / kPagePositions, tokens.subspan(lease.length_ - rest, rest));
  }
  std::for_each(lease.pages_.rbegin(), lease.pages_.rend(), [this](Page* page) { Drop(page); });
  lease = Lease(lease.tenant_);
}

KvCache::Page* KvCache::Allocate() {
  if (free_.empty() && resident_pages() < max_pages_) {
    return &pages_.emplace_back(Page{.memory = store_->NewPage()});
  }
  if (free_.empty()) Forget(idle_.front());
  Page* page = free_.back();
  free_.pop_back();
  return page;
}

void KvCache::Append(Lease& lease, Page* page) {
  Hold(page);
  lease.pages_.push_back(page);
  lease.memory_.push_back(page->memory);
}

void KvCache::Hold(Page* page) {
  if (page->leases++ == 0 && page->parent != nullptr) idle_.erase(page->idle_place);
}

void KvCache::Drop(Page* page) {
  if (--page->leases > 0) return;
  if (page->parent == nullptr) {
    free_.push_back(page);
  } else {
    page->idle_place = idle_.insert(idle_.end(), page);
  }
}

void KvCache::Forget(Page* page) {
  CHECK(page->leases == 0 && page->children.empty());
  std::erase(page->parent->children, page);
  page->parent = nullptr;
  idle_.erase(page->idle_place);
  free_.push_back(page);
}

void KvCache::Publish(Lease& lease, size_t index, std::span<const Token> tokens) {
  Page* parent = index == 0 ? &roots_[lease.tenant_] : lease.pages_[index - 1];
  Page*& page = lease.pages_[index];
  for (Page* sibling : parent->children) {
    const size_t shared = SharedStart(sibling->tokens, tokens);
    if (shared == tokens.size()) {
      // The same tokens gave the same bits, so one copy serves both.
      Hold(sibling);
      Drop(std::exchange(page, sibling));
      lease.memory_[index] = sibling->memory;
      return;
    }
    if (shared == sibling->tokens.size()) {
      // No sibling starts another, so this is the only one that ours replaces.
      Forget(sibling);
      break;
    }
  }
  page->tokens.assign(tokens.begin(), tokens.end());
  page->parent = parent;
  parent->children.push_back(page);
}

}  // namespace caret
