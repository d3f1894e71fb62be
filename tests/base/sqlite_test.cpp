#include "base/sqlite.h"

#include "base/file.h"
#include "support/support.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSchema = "CREATE TABLE notes(id INTEGER PRIMARY KEY, body)";

class SqliteTest : public testing::Test {
 protected:
  void Insert(int64_t id, std::string_view body) {
    database.Run("INSERT INTO notes VALUES (?, ?)", {id, SqlBlob{body}});
  }
  static int64_t Count(Database& one) { return one.Run("SELECT count(*) FROM notes"); }

  TempFolder folder;
  fs::path path = folder.path() / "notes.sqlite";
  Database database{path, 3, kSchema};
};

TEST_F(SqliteTest, ValuesStayValues) {
  const std::string odd("'); DROP TABLE notes; --\0\xff", 26);
  Insert(1, odd);
  Insert(2, {});
  SqlRows rows = database.Query("SELECT body, typeof(body) FROM notes ORDER BY id");
  EXPECT_TRUE(rows.Next() && rows.Bytes(0) == odd);
  EXPECT_TRUE(rows.Next() && rows.Bytes(0).empty() && rows.Bytes(1) == "blob");
  EXPECT_FALSE(rows.Next());
}

TEST_F(SqliteTest, AWriteThatThrowsLeavesNothing) {
  const auto twice = [&] {
    Insert(1, "a");
    Insert(1, "b");
  };
  EXPECT_TRUE(Fails([&] { database.Write(twice); }, Code::kIo, "notes.sqlite"));
  EXPECT_EQ(Count(database), 0);
  database.Write([&] { Insert(1, "a"); });
  EXPECT_EQ(Count(database), 1);
}

TEST_F(SqliteTest, AReaderSeesOneStateAndHoldsUpNoWriter) {
  Database reader(path, 3, kSchema);
  reader.Read([&] {
    EXPECT_EQ(Count(reader), 0);
    Insert(1, "a");
    EXPECT_EQ(Count(reader), 0);
  });
  EXPECT_EQ(Count(reader), 1);
}

TEST_F(SqliteTest, FilesArePrivateAndKeepNothingDeleted) {
  const auto holds = [&](std::string_view text) {
    return (ReadFile(path) + ReadFile(path.native() + "-wal")).find(text) != std::string::npos;
  };
  Insert(1, "embarrassing");
  EXPECT_TRUE(holds("embarrassing"));
  database.Run("DELETE FROM notes WHERE id = 1");
  database.ClearLog();
  EXPECT_FALSE(holds("embarrassing"));
  for (const char* suffix : {"", "-wal"}) {
    EXPECT_EQ(fs::status(path.native() + suffix).permissions(), static_cast<fs::perms>(0600));
  }
}

TEST_F(SqliteTest, RefusesAnotherVersionOrAnotherKindOfFile) {
  EXPECT_TRUE(Fails([&] { Database(path, 4, kSchema); }, Code::kUnsupported, "of version 3"));
  const fs::path text = folder.Write("text", std::string(200, 'x'));
  EXPECT_TRUE(Fails([&] { Database(text, 3, kSchema); }, Code::kIo, "not a database"));
}

}  // namespace
}  // namespace caret
