// Proposes from one file after another, round and round, so that tasks are spread over them.
//
// A file that the tests never reach would take most of the time, so it drops out after some misses
// in a row.
#pragma once

#include <algorithm>
#include <list>
#include <map>

#include "gym/sources.h"

namespace caret {

// A `Place` is where in a file a task could be made.
template <class Place>
class FileRounds : public TaskProposer {
 public:
  explicit FileRounds(const Quarry& quarry) : quarry_(quarry) {
    for (const std::string& path : quarry.paths()) turns_.push_back({path});
  }

  std::optional<TaskProposal> Next() final {
    while (!turns_.empty()) {
      turns_.splice(turns_.end(), turns_, turns_.begin());
      Turn& turn = turns_.back();
      const std::optional<Quarry::File> file = quarry_.Read(turn.path);
      if (file && !std::exchange(turn.is_read, true)) turn.places = Shuffled(PlacesIn(*file));
      // The fewer files are left, the less there is to gain by giving one up.
      const size_t patience = std::max<size_t>(6, 120 / turns_.size());
      if (!file || turn.places.empty() || ++turn.misses > patience) {
        turns_.pop_back();
        continue;
      }
      const Place place = std::move(turn.places.back());
      turn.places.pop_back();
      return Propose(turn.path, *file, place);
    }
    return std::nullopt;
  }

  void NoteKept() final { turns_.back().misses = 0; }

 protected:
  virtual std::vector<Place> PlacesIn(const Quarry::File& file) = 0;
  virtual TaskProposal Propose(const std::string& path, const Quarry::File& file,
                               const Place& place) = 0;

  const Quarry& quarry() const { return quarry_; }

 private:
  struct Turn {
    std::string path;
    bool is_read = false;
    std::vector<Place> places = {};
    size_t misses = 0;
  };

  // std::shuffle gives another order with another library.
  std::vector<Place> Shuffled(std::vector<Place> places) const {
    for (size_t left = places.size(); left > 1; --left) {
      std::swap(places[left - 1],
                places[DigestOf(std::to_string(left), quarry_.seed()).low % left]);
    }
    return places;
  }

  const Quarry& quarry_;
  std::list<Turn> turns_;
};

}  // namespace caret
