#include "context/pack.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "base/utf8.h"

namespace caret {
namespace {

constexpr size_t kMostBytesInToken = 32;
constexpr size_t kMaxTitleBytes = 500;

using Ranges = std::vector<LineRange>;

// In order, apart, and within `line_count`.
Ranges Merged(Ranges ranges, size_t line_count) {
  std::ranges::sort(ranges, {}, &LineRange::begin);
  Ranges merged;
  for (LineRange range : ranges) {
    range.end = std::min(range.end, line_count);
    if (range.begin >= range.end) continue;
    if (merged.empty() || merged.back().end < range.begin) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  return merged;
}

// Both are merged.
Ranges Without(const Ranges& ranges, const Ranges& holes) {
  Ranges rest;
  for (LineRange range : ranges) {
    for (const LineRange hole : holes) {
      if (!hole.Overlaps(range)) continue;
      if (hole.begin > range.begin) rest.push_back({range.begin, hole.begin});
      range.begin = std::min(hole.end, range.end);
    }
    if (!range.empty()) rest.push_back(range);
  }
  return rest;
}

std::string_view TextOf(const ContextText& source, LineRange range) {
  if (range.empty()) return {};
  return {source.lines()[range.begin].begin(), source.lines()[range.end - 1].end()};
}

std::string Excerpts(const ContextText& source, const Ranges& ranges) {
  std::string text;
  size_t end = ranges.front().begin;
  for (const LineRange range : ranges) {
    const std::string_view gap = TextOf(source, {end, range.begin});
    if (!gap.empty()) text += IsBlank(gap) ? "\n" : "...\n";
    text += TextOf(source, range);
    end = range.end;
  }
  return text;
}

// A name can neither start a line of its own nor open a fence.
std::string SafeTitle(std::string_view title) {
  std::string safe = ReplaceInvalidUtf8(title.substr(0, kMaxTitleBytes));
  std::ranges::replace_if(
      safe, [](unsigned char byte) { return byte < ' ' || byte == '`' || byte == 0x7f; }, '?');
  return safe.starts_with('~') ? "./" + safe : safe;
}

// It has no line numbers, which an edit further up would change.
std::string Fenced(const ContextText& source, const Ranges& ranges) {
  if (ranges.empty()) return "";
  const std::string text = Excerpts(source, ranges);
  return fmt::format("{0}{1}:\n{2}{3}\n{4}{2}\n\n", SafeTitle(source.title()),
                     ranges.front() == source.all() ? "" : " (in part)", FenceAround(text),
                     source.fence_label(), text);
}

class Packer {
 public:
  Packer(std::span<const ContextPiece> pieces, const ShownLines& shown, const TokenCounter& count)
      : pieces_(pieces), count_(count), choices_(pieces.size()) {
    for (size_t i = 0; i < pieces.size(); ++i) {
      const ContextText& source = *pieces[i].source;
      TextBlock& block = blocks_[source.title()];
      block.source = &source;
      block.pieces.push_back(i);
      if (source.title() == shown.path) block.shown = Merged(shown.lines, source.lines().size());
    }
  }

  PackedContext Run(ContextBudget budget) {
    std::map<PiecePriority, std::vector<size_t>, std::greater<>> tiers;
    for (size_t i = 0; i < pieces_.size(); ++i) tiers[pieces_[i].priority].push_back(i);
    int asked_tokens = 0;
    for (const auto& [priority, tier] : tiers) {
      const bool asked = !IsAutomatic(priority);
      Fill(tier,
           asked ? budget.tokens
                 : asked_tokens + std::min(budget.tokens - asked_tokens, budget.automatic_tokens));
      if (asked) asked_tokens = used_;
    }
    return Result();
  }

  int used() const { return used_; }

 private:
  struct TextBlock {
    const ContextText* source = nullptr;
    std::vector<size_t> pieces;
    Ranges shown;
    int tokens = 0;
  };
  struct Choice {
    Ranges lines;
    PieceFate fate;
  };

  void Fill(const std::vector<size_t>& tier, int limit) {
    std::vector<size_t> by_size = tier;
    std::ranges::stable_sort(by_size, {}, [&](size_t i) { return pieces_[i].whole.size(); });
    auto waiting = static_cast<int>(tier.size());
    for (const size_t i : by_size) Improve(i, used_ + (limit - used_) / waiting--);
    for (const size_t i : tier) {
      if (choices_[i].fate.form == PieceForm::kDropped) {
        Try(i, PieceForm::kOutline, pieces_[i].outline, limit);
      }
    }
    for (const size_t i : tier) Improve(i, limit);
  }

  void Improve(size_t i, int limit) {
    const ContextPiece& piece = pieces_[i];
    const Choice& choice = choices_[i];
    if (choice.fate.form == PieceForm::kWhole || choice.fate.form == PieceForm::kAlreadyShown) {
      return;
    }
    const TextBlock& block = blocks_[piece.source->title()];
    if (Without(Merged({piece.whole}, block.source->lines().size()), block.shown).empty()) {
      choices_[i].fate.form = PieceForm::kAlreadyShown;
      return;
    }
    if ((!piece.outline_at_most && Try(i, PieceForm::kWhole, {piece.whole}, limit)) ||
        choice.fate.form == PieceForm::kOutline ||
        Try(i, PieceForm::kOutline, piece.outline, limit) || !piece.may_cut) {
      return;
    }
    size_t fits = choice.lines.empty() ? piece.whole.begin : choice.lines[0].end;
    for (size_t too_long = piece.whole.end; fits + 1 < too_long;) {
      const size_t end = std::midpoint(fits, too_long);
      (Try(i, PieceForm::kHead, {{piece.whole.begin, end}}, limit) ? fits : too_long) = end;
    }
  }

  // Gives the piece these lines, if then no more than `limit` tokens are in use.
  bool Try(size_t i, PieceForm form, Ranges lines, int limit) {
    if (lines.empty() || limit <= 0) return false;
    TextBlock& block = blocks_[pieces_[i].source->title()];
    const int room = limit - (used_ - block.tokens);
    std::swap(choices_[i].lines, lines);
    const Ranges ranges = RangesOf(block);
    size_t bytes = 0;
    for (const LineRange range : ranges) bytes += TextOf(*block.source, range).size();
    if (room > 0 && bytes / kMostBytesInToken <= static_cast<size_t>(room)) {
      if (const int tokens = count_(Fenced(*block.source, ranges)); tokens <= room) {
        choices_[i].fate = {form, choices_[i].fate.tokens + tokens - block.tokens};
        used_ += tokens - block.tokens;
        block.tokens = tokens;
        return true;
      }
    }
    std::swap(choices_[i].lines, lines);
    return false;
  }

  Ranges RangesOf(const TextBlock& block) const {
    Ranges all;
    for (const size_t i : block.pieces) {
      all.insert(all.end(), choices_[i].lines.begin(), choices_[i].lines.end());
    }
    return Without(Merged(std::move(all), block.source->lines().size()), block.shown);
  }

  PackedContext Result() const {
    std::multimap<PieceChange, const TextBlock*> ordered;  // And then by title.
    for (const auto& [title, block] : blocks_) {
      PieceChange change = PieceChange::kWithEachEdit;
      for (const size_t i : block.pieces) {
        if (!choices_[i].lines.empty()) change = std::min(change, pieces_[i].change);
      }
      ordered.emplace(change, &block);
    }
    PackedContext packed;
    for (const auto& [change, block] : ordered) {
      const Ranges ranges = RangesOf(*block);
      if (ranges.empty()) continue;
      packed.text += Fenced(*block->source, ranges);
      packed.blocks.push_back(
          {SafeTitle(block->source->title()), Excerpts(*block->source, ranges)});
    }
    packed.tokens = packed.text.empty() ? 0 : count_(packed.text);
    for (const Choice& choice : choices_) packed.fates.push_back(choice.fate);
    return packed;
  }

  std::span<const ContextPiece> pieces_;
  const TokenCounter& count_;
  std::vector<Choice> choices_;
  std::map<std::string_view, TextBlock> blocks_;
  int used_ = 0;
};

}  // namespace

PackedContext PackContext(std::span<const ContextPiece> pieces, const ContextBudget& budget,
                          const ShownLines& shown, const TokenCounter& count) {
  const bool any_asked = !std::ranges::all_of(pieces, IsAutomatic, &ContextPiece::priority);
  const int most =
      std::max(0, any_asked ? budget.tokens : std::min(budget.tokens, budget.automatic_tokens));
  // Blocks are counted one by one, and together they may take a few tokens more.
  for (ContextBudget aim = {most, budget.automatic_tokens};;) {
    Packer packer(pieces, shown, count);
    PackedContext packed = packer.Run(aim);
    if (packed.tokens <= most) return packed;
    aim.tokens = std::min(aim.tokens, packer.used()) - (packed.tokens - most);
  }
}

std::string FenceAround(std::string_view text, size_t least_backticks) {
  std::string fence(least_backticks, '`');
  size_t run = 0;
  for (const char byte : text) {
    run = byte == '`' ? run + 1 : 0;
    if (run >= fence.size()) fence += '`';
  }
  return fence;
}

std::string_view FormName(PieceForm form) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"whole", "outline", "head", "shown", "dropped"});
  return kNames[static_cast<size_t>(form)];
}

}  // namespace caret
