#include "engine/weights/mxfp8_folder.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/interrupt.h"
#include "base/os/machine.h"
#include "base/thread_pool.h"
#include "base/units.h"
#include "engine/files/json_file.h"
#include "engine/weights/checkpoint.h"
#include "kernels/mxfp8.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr size_t kTaskBlocks = 4096;
constexpr size_t kPieceBlocks = 64 * kTaskBlocks;

struct OutputTensor {
  std::string name;
  const ListedTensor* source;
  bool is_quantized;

  size_t blocks() const {
    return source->room.size() / source->format->block_bytes / kMxBlockValues;
  }
};

// What the loader's `--quant mxfp8` converts, and no more.
bool IsQuantized(const Checkpoint& checkpoint, const std::string& name,
                 const ListedTensor& tensor) {
  const TensorNames& names = checkpoint.names;
  const auto is_router = [&](const ExpertNames& spelling) {
    return name.ends_with(spelling.router);
  };
  return name.starts_with(names.layer) && tensor.shape.size() >= 2 &&
         tensor.shape.back() % kMxBlockValues == 0 &&
         std::ranges::none_of(names.experts, is_router) &&
         name.find(names.shared_router) == std::string::npos;
}

// Tensors that stay come first, the widest numbers foremost, so that each is aligned.
std::vector<OutputTensor> ListOutput(const Checkpoint& checkpoint) {
  std::vector<OutputTensor> tensors;
  for (const auto& [name, tensor] : checkpoint.tensors.left()) {
    if (tensor.format == nullptr) {
      throw Error(Code::kBadInput, "{} is quantized already. Start from the original model.",
                  checkpoint.tensors.Describe(name));
    }
    tensors.push_back({name, &tensor, IsQuantized(checkpoint, name, tensor)});
  }
  std::ranges::stable_sort(tensors, std::greater{}, [](const OutputTensor& tensor) {
    return tensor.is_quantized ? 0 : tensor.source->format->block_bytes;
  });
  return tensors;
}

std::string HeaderOf(std::span<const OutputTensor> tensors, QuantizedFolder& sizes) {
  nlohmann::json header = {{"__metadata__", {{"format", "pt"}}}};
  const auto add = [&](const std::string& name, std::string_view type,
                       const std::vector<uint64_t>& shape, uint64_t bytes) {
    header[name] = {{"dtype", type},
                    {"shape", shape},
                    {"data_offsets", {sizes.bytes_after, sizes.bytes_after + bytes}}};
    sizes.bytes_after += bytes;
  };
  for (const OutputTensor& tensor : tensors) {
    std::vector<uint64_t> shape = tensor.source->shape;
    sizes.bytes_before += tensor.source->room.size();
    if (!tensor.is_quantized) {
      add(tensor.name, tensor.source->format_name, shape, tensor.source->room.size());
      continue;
    }
    add(tensor.name, kMxCodesFormat, shape, tensor.blocks() * kMxBlockValues);
    shape.back() /= kMxBlockValues;
    add(tensor.name + std::string(kMxScalesSuffix), "U8", shape, tensor.blocks());
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

// False if a weight is not finite.
bool WriteQuantized(const OutputTensor& tensor, ThreadPool& pool, AtomicFile& file) {
  const WeightFormat& format = *tensor.source->format;
  const size_t block_bytes = static_cast<size_t>(format.block_bytes) * kMxBlockValues;
  std::string scales(tensor.blocks(), 0);
  std::string codes;
  for (size_t first = 0; first < scales.size(); first += kPieceBlocks) {
    ThrowIfInterrupted();
    const size_t count = std::min(kPieceBlocks, scales.size() - first);
    const auto piece = tensor.source->room.subspan(first * block_bytes, count * block_bytes);
    codes.resize(count * kMxBlockValues);
    pool.Run(static_cast<int>((count + kTaskBlocks - 1) / kTaskBlocks), [&](size_t task,
                                                                            int /*thread*/) {
      for (size_t i = task * kTaskBlocks; i < std::min(count, (task + 1) * kTaskBlocks); ++i) {
        std::array<float, kMxBlockValues> values;
        WidenFloats(format.type, &piece[i * block_bytes], values);
        scales[first + i] = static_cast<char>(
            QuantizeMxBlock(values.data(), reinterpret_cast<uint8_t*>(&codes[i * kMxBlockValues])));
      }
    });
    file.Write(codes);
    AdviseDone(piece);
  }
  file.Write(scales);
  return scales.find(static_cast<char>(kMxNanScale)) == std::string::npos;
}

void WriteWhole(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.Write(bytes);
  file.Commit();
}

void MoveFile(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw SystemError("make", to.native());
}

// The tokenizer, the chat template, the licence and the like.
void CopyCompanions(const fs::path& source, const fs::path& target) {
  for (const fs::path& path : ListFolder(source)) {
    const std::string name = path.filename();
    const fs::path kind = path.extension();
    const bool is_wanted = kind == ".json" || kind == ".jinja" || kind == ".model" ||
                           kind == ".txt" || name.starts_with("LICENSE");
    if (std::error_code error; is_wanted && name != "config.json" &&
                               !name.ends_with(".index.json") && is_regular_file(path, error)) {
      WriteWhole(target / name, ReadFile(path));
    }
  }
  nlohmann::json config = ReadJsonFile(source / "config.json");
  config["quantization_config"] = {{"quant_method", kMxFp8Method},
                                   {kMxFp8VersionKey, kMxFp8Version},
                                   {"weight_block_size", {1, kMxBlockValues}}};
  WriteWhole(target / "config.json", config.dump(2) + '\n');
}

QuantizedFolder FillFolder(const fs::path& source, const fs::path& folder, Progress& progress) {
  const Checkpoint checkpoint = OpenFolderCheckpoint(source);
  const std::vector<OutputTensor> tensors = ListOutput(checkpoint);
  QuantizedFolder sizes;
  const std::string header = HeaderOf(tensors, sizes);
  std::error_code error;
  if (const uint64_t free_bytes = fs::space(folder, error).available;
      free_bytes < sizes.bytes_after) {
    throw Error(Code::kIo, "the quantized model takes {}, and the disk of {} has {} free",
                FormatBytes(sizes.bytes_after), folder.parent_path().native(),
                FormatBytes(free_bytes));
  }
  CopyCompanions(source, folder);

  AtomicFile file(folder / "model.safetensors");
  file.Write(header);
  ThreadPool pool(0);
  uint64_t done_bytes = 0;
  for (const OutputTensor& tensor : tensors) {
    const std::span<const std::byte> room = tensor.source->room;
    if (!tensor.is_quantized) {
      file.Write({reinterpret_cast<const char*>(room.data()), room.size()});
      AdviseDone(room);
    } else if (!WriteQuantized(tensor, pool, file)) {
      throw Error(Code::kBadModel, "{} holds a number that is not finite. The file is damaged.",
                  checkpoint.tensors.Describe(tensor.name));
    }
    progress.Advance("Quantizing", done_bytes += room.size(), sizes.bytes_before);
  }
  file.Commit();
  return sizes;
}

}  // namespace

QuantizedFolder WriteMxFp8Folder(const fs::path& source, const fs::path& given_target,
                                 Progress& progress) {
  std::error_code error;
  if (is_regular_file(source, error)) {
    throw Error(Code::kBadInput,
                "{} is one file, and GGUF has no MXFP8. Quantize the model's safetensors folder.",
                source.native());
  }
  RequireCompleteModel(source);
  fs::path target = fs::weakly_canonical(fs::absolute(given_target), error);
  if (!target.has_filename()) target = target.parent_path();
  if (exists(target, error) && !(is_directory(target, error) && is_empty(target, error))) {
    throw Error(Code::kBadInput, "{} is there already. Name a new folder.", given_target.native());
  }
  // A folder that is there may be the shell's own, or a mount point, so it is filled and not
  // replaced.
  const bool is_there = exists(target, error);
  const fs::path partial =
      fmt::format("{}{}.{}.partial", target.native(), is_there ? "/" : "", getpid());
  CreateFolders(partial);
  try {
    const QuantizedFolder sizes = FillFolder(source, partial, progress);
    if (is_there) {
      for (const fs::path& file : ListFolder(partial)) {
        if (file.filename() != "config.json") MoveFile(file, target / file.filename());
      }
      MoveFile(partial / "config.json", target / "config.json");
      fs::remove(partial, error);
    } else {
      MoveFile(partial, target);
    }
    return sizes;
  } catch (...) {
    fs::remove_all(partial, error);
    throw;
  }
}

}  // namespace caret
