// A shadow in which one task after another is laid out. Commands there cannot see git's history.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/shadow/shadow.h"
#include "gym/gym.h"

namespace caret {

// One thread at a time.
class Arena {
 public:
  // `gym` must outlive it. Throws as OpenShadow() does.
  explicit Arena(Gym& gym, WorkbenchOptions options = {.check_edits = false});

  Gym& gym() const { return gym_; }
  Shadow& shadow() const { return *shadow_; }

  // Drops all that was done before, /tmp and the home folder too. Then the files are those of the
  // task, with `changes` over them.
  void Lay(const GymTask& task, const FileLayer& changes = {});

  // Since Lay(). A rename counts as two.
  std::vector<FileDiff> Changes() const;

  // From the root. Throws kInterrupted if `stop` ends it, and kUnsupported with no sandbox.
  ShadowCommandResult Run(const std::string& command, std::chrono::milliseconds time_limit,
                          const std::stop_token& stop) const;

 private:
  void Write(const FileLayer& files);

  Gym& gym_;
  std::unique_ptr<Permissions> permissions_;
  std::unique_ptr<Shadow> shadow_;
  bool is_fresh_ = true;
  FileLayer laid_;
};

}  // namespace caret
