// Times a store of random vectors: vectors_bench FOLDER ROWS DIMENSIONS. CARET_ISA picks the
// kernel.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "index/vectors/vector_store.h"

namespace {

template <class Work>
void Report(const char* name, int runs, const Work& work) {
  std::vector<double> times(runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  fmt::print("{:24} median {:8.1f} ms, best {:8.1f} ms\n", name, 1e3 * times[runs / 2],
             1e3 * times[0]);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "usage: vectors_bench FOLDER ROWS DIMENSIONS\n");
    return 2;
  }
  constexpr size_t kBatch = 1000;
  const size_t dimensions = std::stoul(argv[3]);
  std::vector<caret::Digest> keys(std::stoul(argv[2]) / kBatch * kBatch);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = caret::DigestOf(std::to_string(i));
  std::mt19937 random(1);
  std::vector<float> values(kBatch * dimensions);
  for (float& value : values) value = std::normal_distribution<float>()(random);
  Report("add", 1, [&] {
    caret::VectorStore store(argv[1], argv[3]);
    for (size_t at = 0; at < keys.size(); at += kBatch) store.Add({&keys[at], kBatch}, values);
  });

  std::vector<caret::VectorRow> rows(keys.size());
  Report("open and find one", 5,
         [&] { caret::VectorStore(argv[1], argv[3]).Find({keys.data(), 1}, {rows.data(), 1}); });
  const caret::VectorStore store(argv[1], argv[3]);
  Report("find and check all", 3, [&] { store.Find(keys, rows); });
  std::vector<float> cosines(keys.size());
  const auto scan = [&] { store.Similarities({values.data(), dimensions}, rows, cosines); };
  Report("scan in order", 21, scan);
  std::ranges::shuffle(rows, random);
  Report("scan shuffled", 11, scan);
}
