#include "gym/store.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"

namespace caret {
namespace {

constexpr int kGymVersion = 1;
// A file's owner is a snapshot or a task.
constexpr const char* kGymSchema = R"(
CREATE TABLE contents(hash TEXT PRIMARY KEY, bytes BLOB);
CREATE TABLE files(owner TEXT, path TEXT, hash TEXT, executable INTEGER,
                   PRIMARY KEY(owner, path)) WITHOUT ROWID;
CREATE TABLE tasks(id TEXT UNIQUE, source INTEGER, snapshot TEXT, clue TEXT, command TEXT,
                   cases_passed INTEGER, last_line TEXT, milliseconds INTEGER, offered INTEGER))";

std::filesystem::path WithItsFolder(std::filesystem::path file) {
  CreatePrivateFolder(file.parent_path());
  return file;
}

std::vector<std::string> FirstColumn(SqlRows rows) {
  std::vector<std::string> values;
  while (rows.Next()) values.emplace_back(rows.Bytes(0));
  return values;
}

}  // namespace

std::filesystem::path GymStore::PathFor(const std::filesystem::path& root) {
  return StateFolder() / "gym" / (ContentHash(root.native()) + ".db");
}

GymStore::GymStore(const std::filesystem::path& root)
    : database_(WithItsFolder(PathFor(root)), kGymVersion, kGymSchema) {}

std::string GymStore::AddBytes(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  std::string hash = ContentHash(bytes);
  database_.Run("INSERT OR IGNORE INTO contents VALUES(?, ?)", {hash, SqlBlob{bytes}});
  return hash;
}

std::string GymStore::Bytes(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  SqlRows rows = database_.Query("SELECT bytes FROM contents WHERE hash = ?", {hash});
  if (!rows.Next() || ContentHash(rows.Bytes(0)) != hash) {
    throw Error(Code::kIo, "the gym's store is damaged; run 'caret gym clear' and make new tasks");
  }
  return std::string(rows.Bytes(0));
}

void GymStore::AddFiles(const std::string& owner, const StoredTree& files) {
  for (const auto& [path, file] : files) {
    database_.Run("INSERT OR IGNORE INTO files VALUES(?, ?, ?, ?)",
                  {owner, path, file.hash, int64_t{file.executable}});
  }
}

std::string GymStore::AddSnapshot(const std::function<StoredTree()>& take) {
  const std::lock_guard lock(mutex_);
  std::string id;
  database_.Write([&] {
    const StoredTree files = take();
    std::string listing;
    for (const auto& [path, file] : files) {
      listing += fmt::format("{} {:d} {}{}", file.hash, file.executable, path, '\0');
    }
    id = ContentHash(listing);
    AddFiles(id, files);
  });
  return id;
}

StoredTree GymStore::FilesOf(const std::string& id) {
  const std::lock_guard lock(mutex_);
  StoredTree files;
  SqlRows rows = database_.Query("SELECT path, hash, executable FROM files WHERE owner = ?", {id});
  while (rows.Next()) {
    files.emplace(rows.Bytes(0), StoredFile{std::string(rows.Bytes(1)), rows.Integer(2) != 0});
  }
  return files;
}

void GymStore::AddTask(const GymTask& task, Use use) {
  const std::lock_guard lock(mutex_);
  database_.Write([&] {
    StoredTree files;
    for (const auto& [path, bytes] : task.files) files[path].hash = AddBytes(bytes);
    AddFiles(task.id, files);
    database_.Run(
        "INSERT INTO tasks VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT(id) DO UPDATE SET offered = max(offered, excluded.offered)",
        {task.id, static_cast<int64_t>(task.source), task.snapshot, task.clue, task.tests.command,
         int64_t{task.tests.cases_passed}, task.tests.last_line, int64_t{task.tests.time.count()},
         int64_t{use == Use::kOffered}});
  });
}

std::optional<GymTask> GymStore::FindTask(const std::string& id) {
  const std::lock_guard lock(mutex_);
  SqlRows rows = database_.Query(
      "SELECT source, snapshot, clue, command, cases_passed, last_line, milliseconds "
      "FROM tasks WHERE id = ?",
      {id});
  if (!rows.Next()) return std::nullopt;
  const auto text = [&](int column) { return std::string(rows.Bytes(column)); };
  GymTask task = {.id = id,
                  .source = static_cast<TaskSource>(rows.Integer(0)),
                  .snapshot = text(1),
                  .clue = text(2),
                  .tests = {text(3), static_cast<int>(rows.Integer(4)), text(5),
                            std::chrono::milliseconds(rows.Integer(6))}};
  for (const auto& [path, file] : FilesOf(id)) task.files[path] = Bytes(file.hash);
  return task;
}

std::vector<std::string> GymStore::TaskIds() {
  const std::lock_guard lock(mutex_);
  return FirstColumn(database_.Query("SELECT id FROM tasks WHERE offered ORDER BY rowid"));
}

std::vector<GymTask> GymStore::ControlsFor(const GymTask& task) {
  const std::lock_guard lock(mutex_);
  std::vector<GymTask> controls;
  const std::vector<std::string> ids = FirstColumn(database_.Query(
      "SELECT id FROM tasks WHERE source = ? AND snapshot = ? AND command = ? "
      "ORDER BY rowid LIMIT 12",
      {static_cast<int64_t>(TaskSource::kMutation), task.snapshot, task.tests.command}));
  for (const std::string& id : ids) {
    if (std::optional<GymTask> control = FindTask(id)) controls.push_back(std::move(*control));
  }
  return controls;
}

}  // namespace caret
