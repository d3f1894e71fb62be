// gym/: tasks made from a repository, the places in which an agent tries them, and their grader.
//
// Invariant: nothing here changes the user's files, and no file has tasks in both splits. Held by
// tests/e2e/test_gym.py.
//
// This file says what a task is. docs/gym.md has the rest.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/digest.h"

namespace caret {

// Stored by number.
enum class TaskSource : uint8_t { kMutation, kHistory, kModel, kSearch };

inline constexpr std::array<std::string_view, 4> kTaskSourceNames = {"mutation", "history", "model",
                                                                     "search"};

inline std::string NameOf(TaskSource source) {
  return std::string(kTaskSourceNames.at(static_cast<size_t>(source)));
}

// Bytes, by path from the root.
using FileTexts = std::map<std::string, std::string>;

// How the tests behave when all is well.
struct SoundTests {
  std::string command;
  int cases_passed = 0;   // 0 if the runner does not say.
  std::string last_line;  // As LastLineOf() gives it. Empty if it varies.
  std::chrono::milliseconds time{};
};

struct GymTask {
  std::string id;
  TaskSource source = TaskSource::kMutation;
  std::string snapshot;  // The id of the workspace's files as they were when it was made.
  FileTexts files;       // Where the task's differ from those. Never empty.
  std::string clue;      // The end of the failing tests' output, or a search's question.
  SoundTests tests;      // A search has none.
};

// By the path alone, so that it holds over every batch of tasks.
inline bool IsHeldOut(std::string_view path) { return DigestOf(path).low % 5 == 0; }
inline bool IsHeldOut(const GymTask& task) { return IsHeldOut(task.files.begin()->first); }
inline std::string SplitOf(const GymTask& task) { return IsHeldOut(task) ? "held-out" : "train"; }

}  // namespace caret
