#include "index/grep/pattern/needs.h"

#include <algorithm>
#include <iterator>

namespace caret {
namespace {

using Kind = RegexNode::Kind;

// While needs are being joined, a match starts with the first run of a way of the first need, and
// ends with the last run of a way of the last. An empty run at either end says nothing of it.

constexpr size_t kMaxWays = 32;       // Of a product of two choices.
constexpr size_t kMaxCopied = 4096;   // Characters that one product may copy.
constexpr uint32_t kMaxRepeats = 32;  // Copies of a repeated part that are written out.

RegexNeeds Nothing() { return {.all = {RegexNeed{RegexWay(1)}}, .is_exact = true}; }
RegexNeeds Anything() { return {.all = {RegexNeed{RegexWay(2)}}}; }

size_t SizeOf(const RegexNeed& need) {
  size_t size = 0;
  for (const RegexWay& way : need) {
    for (const CharRun& run : way) size += run.size() + 1;
  }
  return size;
}

void Extend(RegexWay& way, const RegexWay& next) {
  way.back().insert(way.back().end(), next.front().begin(), next.front().end());
  way.insert(way.end(), next.begin() + 1, next.end());
}

// Whether `left` could be made the product of the two.
bool Multiply(RegexNeed& left, const RegexNeed& right) {
  if (left.size() > 1 && right.size() > 1 && left.size() * right.size() > kMaxWays) return false;
  if (left.size() > 1 && (left.size() - 1) * SizeOf(right) > kMaxCopied) return false;
  if (right.size() > 1 && (right.size() - 1) * (SizeOf(left) - 1) > kMaxCopied) return false;
  if (left.size() > kMaxWays && left.size() * left.front().back().size() > kMaxCopied) return false;
  RegexNeed product;
  for (RegexWay& way : left) {
    for (size_t i = 1; i < right.size(); ++i) Extend(product.emplace_back(way), right[i]);
    Extend(product.emplace_back(std::move(way)), right.front());
  }
  left = std::move(product);
  return true;
}

void Append(RegexNeeds& needs, RegexNeeds next) {
  needs.is_exact &= next.is_exact;
  if (Multiply(needs.all.back(), next.all.front())) {
    std::move(next.all.begin() + 1, next.all.end(), std::back_inserter(needs.all));
    return;
  }
  needs.is_exact = false;
  for (RegexWay& way : needs.all.back()) way.emplace_back();
  for (RegexWay& way : next.all.front()) way.emplace(way.begin());
  std::ranges::move(next.all, std::back_inserter(needs.all));
}

size_t LongestSureRun(const RegexNeed& need) {
  size_t sure = SIZE_MAX;
  for (const RegexWay& way : need) {
    sure = std::min(sure, std::ranges::max_element(way, {}, &CharRun::size)->size());
  }
  return sure;
}

// Of a branch's needs, only the strongest can be kept.
void AddBranch(RegexNeeds& choice, RegexNeeds branch) {
  choice.is_exact &= branch.is_exact;
  std::ranges::move(*std::ranges::max_element(branch.all, {}, LongestSureRun),
                    std::back_inserter(choice.all.front()));
}

RegexNeeds OfRepeat(const RegexNode& repeat) {
  if (repeat.least == 0 && repeat.most != 1) return Anything();
  RegexNeeds once = NeedsOf(repeat.children.front());
  if (repeat.least == 0) {
    RegexNeeds optional = Nothing();
    AddBranch(optional, std::move(once));
    return optional;
  }
  const bool is_small = once.all.size() == 1 && SizeOf(once.all.front()) <= 2 * kMaxWays;
  RegexNeeds needs = Nothing();
  if (!is_small) {
    Append(needs, std::move(once));
    Append(needs, Anything());
    return needs;
  }
  const uint32_t copies = std::min(repeat.least, kMaxRepeats);
  for (uint32_t i = 0; i < copies; ++i) Append(needs, once);
  if (copies != repeat.most) {
    Append(needs, Anything());
    Append(needs, std::move(once));
  }
  return needs;
}

}  // namespace

RegexNeeds NeedsOf(const RegexNode& regex) {
  RegexNeeds needs = Nothing();
  switch (regex.kind) {
    case Kind::kSequence:
      for (const RegexNode& child : regex.children) Append(needs, NeedsOf(child));
      break;
    case Kind::kChoice:
      needs.all.front().clear();
      for (const RegexNode& child : regex.children) AddBranch(needs, NeedsOf(child));
      break;
    case Kind::kRepeat:
      return OfRepeat(regex);
    case Kind::kChar:
      needs.all[0][0][0].push_back(&regex.set);
      break;
    case Kind::kByte:
      return Anything();
    case Kind::kAssertion:
      needs.is_exact = false;
      break;
  }
  return needs;
}

}  // namespace caret
