#include "engine/experts.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace caret {
namespace {

constexpr size_t kFirstFetchBytes = 8192;

const std::byte* StripOf(const PackedMatrix& matrix, int strip) {
  return matrix.data + strip * StripBytes(matrix.type, matrix.columns);
}

// The kernels fetch ahead of themselves, but nothing fetches the start of a task for them.
void StartFetching(const std::byte* weights) {
  for (size_t at = 0; at < kFirstFetchBytes; at += 64) __builtin_prefetch(weights + at, 0, 2);
}

// Calls work(first, end, thread) for runs that cover `count` strips. Long runs come first, since
// memory streams best in long runs, and short ones last, so that all threads end together.
template <class Work>
void ForStrips(ThreadPool& pool, int count, std::vector<int>& cuts, const Work& work) {
  cuts.assign(1, 0);
  while (cuts.back() < count) {
    cuts.push_back(cuts.back() + std::max(1, (count - cuts.back()) / (2 * pool.size())));
  }
  pool.Run(static_cast<int>(cuts.size()) - 1,
           [&](int task, int thread) { work(cuts[task], cuts[task + 1], thread); });
}

}  // namespace

Experts::Experts(const ModelConfig& config, const Kernels& kernels, ThreadPool& pool, int max_rows)
    : config_(config),
      kernels_(kernels),
      pool_(pool),
      columns_(PadToStrip(config.hidden_size)),
      routes_per_row_(config.experts.routes()),
      router_(kernels, pool, max_rows, columns_),
      scores_(max_rows, config.experts.count),
      shared_scores_(max_rows, 1),
      inner_(max_rows * sizeof(float) *
             (config.experts.active * static_cast<size_t>(PadToStrip(config.experts.ffn_size)) +
              PadToStrip(config.experts.shared_ffn_size))),
      workers_(pool.size()),
      routes_(max_rows * routes_per_row_),
      rows_(routes_.size()),
      weights_(routes_.size()) {
  for (int format = 0; format < kActivationFormatCount; ++format) {
    const size_t bytes =
        max_rows * ActivationBytes(static_cast<ActivationFormat>(format), columns_);
    inputs_[format] = AlignedArray<std::byte>(bytes);
    for (Worker& worker : workers_) worker.gathered[format] = AlignedArray<std::byte>(bytes);
  }
}

std::byte* Experts::InputOf(ActivationFormat format, int row) const {
  return inputs_[static_cast<int>(format)].data() + row * ActivationBytes(format, columns_);
}

void Experts::ChooseExperts(const LayerWeights& layer, const FloatRows& residual, int rows) {
  const auto normed = [&](int row, float* scratch) {
    kernels_.rms_norm(residual[row], layer.ffn_norm.data(), config_.hidden_size,
                      config_.rms_epsilon, scratch);
    std::fill(scratch + config_.hidden_size, scratch + columns_, 0);
    for (int format = 0; format < kActivationFormatCount; ++format) {
      kernels_.quantize[format](
          {scratch, columns_, InputOf(static_cast<ActivationFormat>(format), row), 0, 1});
    }
    return scratch;
  };
  const ExpertConfig& experts = config_.experts;
  const bool has_shared = experts.shared_ffn_size > 0;
  if (has_shared) {
    router_.Run(rows, normed, {{layer.router, scores_}, {layer.shared_router, shared_scores_}});
  } else {
    router_.Run(rows, normed, {{layer.router, scores_}});
  }
  ForRows(pool_, rows, [&](int row, int /*thread*/) {
    const auto routes = std::span(routes_).subspan(row * routes_per_row_, routes_per_row_);
    ChooseRoutes({scores_[row], static_cast<size_t>(experts.count)}, experts.weights,
                 routes.first(experts.active));
    if (has_shared) routes.back() = {experts.count, SharedExpertWeight(*shared_scores_[row])};
  });
}

void Experts::GroupByExpert(const LayerWeights& layer, int rows) {
  starts_.assign(layer.experts.size() + 1, 0);
  for (const Route& route : std::span(routes_).first(rows * routes_per_row_)) {
    ++starts_[route.expert + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

  visits_.clear();
  inner_strips_ = 0;
  std::byte* inner = inner_.data();
  for (size_t index = 0; index < layer.experts.size(); ++index) {
    const int count = starts_[index + 1] - starts_[index];
    if (count == 0) continue;
    const FeedForward& expert = layer.experts[index];
    const int padded = PadToStrip(expert.down.columns);
    visits_.push_back({&expert, starts_[index], count, inner_strips_, inner});
    inner_strips_ += padded / kStripRows;
    inner += count * ActivationBytes(ActivationFormatFor(expert.down.type), padded);
  }
  for (int row = 0; row < rows; ++row) {
    for (const Route& route : RoutesOf(row)) {
      const int at = starts_[route.expert]++;
      rows_[at] = row;
      weights_[at] = route.weight;
    }
  }
  for (Worker& worker : workers_) worker.holds = {};
}

// A lone token is used where it lies.
const std::byte* Experts::InputTiles(const Visit& visit, ActivationFormat format,
                                     Worker& worker) const {
  if (visit.count == 1) return InputOf(format, rows_[visit.first]);
  std::byte* const tiles = worker.gathered[static_cast<int>(format)].data();
  if (std::exchange(worker.holds[static_cast<int>(format)], &visit) == &visit) return tiles;
  const size_t row_bytes = ActivationBytes(format, columns_);
  for (int at = 0; at < visit.count; ++at) {
    const std::byte* input = InputOf(format, rows_[visit.first + at]);
    if (format == ActivationFormat::kFloat) {
      std::memcpy(tiles + at * row_bytes, input, row_bytes);
      continue;
    }
    const int first = at / kTileTokens * kTileTokens;
    const ptrdiff_t tokens = std::min(kTileTokens, visit.count - first);
    auto* groups = reinterpret_cast<InputGroup*>(tiles + first * row_bytes) + (at - first);
    for (int group = 0; group < columns_ / kGroupColumns; ++group) {
      groups[group * tokens] = reinterpret_cast<const InputGroup*>(input)[group];
    }
  }
  return tiles;
}

// One strip of inner values is one group of the input of `down`.
void Experts::Activate(const Visit& visit, int strip, const std::byte* next, Worker& worker) const {
  const FeedForward& expert = *visit.expert;
  const ActivationFormat inner_format = ActivationFormatFor(expert.down.type);
  const int inner_columns = PadToStrip(expert.down.columns);
  alignas(64) std::array<std::array<float, kStripRows>, kTileTokens> values;
  for (int first = 0; first < visit.count; first += kTileTokens) {
    const int tokens = std::min(kTileTokens, visit.count - first);
    const auto multiply = [&](const PackedMatrix& matrix, Combine combine, const std::byte* then) {
      const ActivationFormat format = ActivationFormatFor(matrix.type);
      kernels_.multiply[static_cast<int>(matrix.type)]({
          .strip = StripOf(matrix, strip),
          .columns = columns_,
          .tile = InputTiles(visit, format, worker) + first * ActivationBytes(format, columns_),
          .tokens = tokens,
          .out = values[0].data(),
          .out_stride = kStripRows,
          .combine = combine,
          .next = then,
      });
    };
    multiply(expert.gate, Combine::kStore, StripOf(expert.up, strip));
    multiply(expert.up, Combine::kSwiGlu, next);

    std::byte* tile = visit.inner + first * ActivationBytes(inner_format, inner_columns);
    for (int token = 0; token < tokens; ++token) {
      const float weight = weights_[visit.first + first + token];
      for (float& value : values[token]) value *= weight;
      const int group = inner_format == ActivationFormat::kFloat
                            ? token * (inner_columns / kGroupColumns) + strip
                            : strip * tokens + token;
      kernels_.quantize[static_cast<int>(inner_format)](
          {values[token].data(), kGroupColumns,
           tile + group * ActivationBytes(inner_format, kGroupColumns), 0, 1});
    }
  }
}

void Experts::ActivateStrips(int first, int end, Worker& worker) const {
  auto visit = std::ranges::upper_bound(visits_, first, {}, &Visit::first_strip) - 1;
  const auto gate_of = [](const Visit& owner, int strip) {
    return StripOf(owner.expert->gate, strip - owner.first_strip);
  };
  StartFetching(gate_of(*visit, first));
  for (int strip = first; strip < end; ++strip) {
    const bool leaves = visit + 1 != visits_.end() && visit[1].first_strip == strip + 1;
    const auto following = leaves ? visit + 1 : visit;
    Activate(*visit, strip - visit->first_strip,
             strip + 1 < end ? gate_of(*following, strip + 1) : nullptr, worker);
    visit = following;
  }
}

void Experts::SumStrips(int first, int end, const FloatRows& residual) const {
  StartFetching(StripOf(visits_.front().expert->down, first));
  for (auto visit = visits_.begin(); visit != visits_.end(); ++visit) {
    const PackedMatrix& down = visit->expert->down;
    const int columns = PadToStrip(down.columns);
    const size_t token_bytes = ActivationBytes(ActivationFormatFor(down.type), columns);
    const std::byte* next =
        visit + 1 != visits_.end() ? StripOf(visit[1].expert->down, first) : nullptr;
    for (int strip = first; strip < end; ++strip) {
      for (int token = 0; token < visit->count; token += kTileTokens) {
        kernels_.multiply[static_cast<int>(down.type)]({
            .strip = StripOf(down, strip),
            .columns = columns,
            .tile = visit->inner + token * token_bytes,
            .tokens = std::min(kTileTokens, visit->count - token),
            .out = residual[0] + strip * kStripRows,
            .out_stride = residual.stride(),
            .combine = Combine::kAdd,
            .out_rows = &rows_[visit->first + token],
            .next = strip + 1 == end ? next : nullptr,
        });
      }
    }
  }
}

int Experts::Run(const LayerWeights& layer, const FloatRows& residual, int rows) {
  ChooseExperts(layer, residual, rows);
  GroupByExpert(layer, rows);
  ForStrips(pool_, inner_strips_, cuts_,
            [&](int first, int end, int thread) { ActivateStrips(first, end, workers_[thread]); });
  ForStrips(pool_, columns_ / kStripRows, cuts_,
            [&](int first, int end, int /*thread*/) { SumStrips(first, end, residual); });
  return static_cast<int>(visits_.size()) - (config_.experts.shared_ffn_size > 0 ? 1 : 0);
}

}  // namespace caret
