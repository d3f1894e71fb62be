// caret team join|status|sync|search|verify|secret|leave

#include <memory>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/json_line.h"
#include "cli/open_index.h"
#include "cli/open_workspace.h"
#include "cli/team_join.h"
#include "cli/terminal_progress.h"
#include "index/team/sealed_tree.h"
#include "index/team/team_index.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

struct TeamFlags {
  JoinFlags join;
  std::string model;
  std::string query;
  int limit = 10;
  int samples = 200;
  bool force = false;
  bool json = false;
};

Membership MembershipOf(const fs::path& root) {
  if (std::optional<Membership> membership = LoadMembership(root)) return *membership;
  throw Error(Code::kBadInput, "{} has not joined a team index; run 'caret team join URL'",
              root.native());
}

EmbedderChoice TeamEmbedder(const fs::path& root, const std::string& flag) {
  EmbedderChoice choice = EmbedderForQuery(root, flag);
  if (choice.name.empty()) {
    throw Error(Code::kBadInput,
                "a team index holds only vectors, so it needs the team's embedding model; name it "
                "with --model, or run 'caret index' first");
  }
  return choice;
}

// A joined workspace, whose server has answered, and its embedding model.
struct Session {
  explicit Session(const TeamFlags& flags)
      : choice(TeamEmbedder(workspace.root(), flags.model)), embedder(OpenEmbedder(choice)) {}

  TeamTask task() { return {workspace.root(), client, *embedder, progress}; }

  const Workspace workspace = OpenWorkspace();
  TeamClient client{MembershipOf(workspace.root()), InterruptToken()};
  const TeamStanding standing = client.Greet();
  const EmbedderChoice choice;
  const std::shared_ptr<Embedder> embedder;
  TerminalProgress progress;
};

void Say(std::string_view text) { WriteToStandardOutput(StripControls(text)); }

int Status(const TeamFlags& flags) {
  const std::optional<Membership> membership = LoadMembership(OpenWorkspace().root());
  if (!membership) {
    if (flags.json) PrintJsonLine({{"joined", false}});
    if (!flags.json) Say("Not joined, so nothing is sent. To join: caret team join URL\n");
    return kExitRefused;
  }
  const TeamStanding team = TeamClient(*membership, InterruptToken()).Greet();
  if (flags.json) {
    PrintJsonLine({{"joined", true},
                   {"url", membership->url},
                   {"repo", team.repository},
                   {"user", team.user},
                   {"trees", team.trees},
                   {"used_bytes", team.used_bytes},
                   {"quota_bytes", team.quota_bytes}});
  } else {
    Say(
        fmt::format("server      {}\nrepository  {}\nuser        {}\ntrees       {}\n"
                    "your share  {} of {}\n",
                    membership->url, team.repository, team.user, team.trees,
                    FormatBytes(team.used_bytes), FormatBytes(team.quota_bytes)));
  }
  return kExitDone;
}

int Sync(const TeamFlags& flags) {
  Session session(flags);
  const uint64_t fetched = FetchVectors(session.task(), session.standing);
  OpenIndex(session.workspace.root())
      ->Update({.embedder = session.choice}, session.progress, InterruptToken());
  // Only now, so that a mistyped model does not replace one that worked.
  if (!flags.model.empty()) RememberEmbedder(session.workspace.root(), flags.model, session.choice);
  const PublishReport report = PublishTree(session.task());
  const TeamClient& client = session.client;
  if (flags.json) {
    PrintJsonLine({{"files", report.files},
                   {"files_left_out", report.files_left_out},
                   {"fetched_vectors", fetched},
                   {"sent_vectors", report.sent_vectors},
                   {"dropped_items", report.dropped_items},
                   {"sent_bytes", client.sent_bytes()},
                   {"received_bytes", client.received_bytes()}});
    return kExitDone;
  }
  Say(fmt::format("Files shared: {}. Vectors fetched: {} ({}); sent: {} ({}).\n", report.files,
                  fetched, FormatBytes(client.received_bytes()), report.sent_vectors,
                  FormatBytes(client.sent_bytes())));
  if (report.files_left_out > 0) {
    Say(fmt::format("Files that changed meanwhile, and wait for the next sync: {}\n",
                    report.files_left_out));
  }
  return kExitDone;
}

int Search(const TeamFlags& flags) {
  if (TrimAscii(flags.query).empty()) throw Error(Code::kBadInput, "the query is empty");
  Session session(flags);
  const TeamSearchResult result = SearchTeam(session.task(), flags.query, flags.limit);
  if (result.unknown_files > 0) {
    session.progress.Note(fmt::format(
        "{} of {} files were not searched: nobody has shared them, as they are here, with {}.",
        result.unknown_files, result.files, session.choice.name));
  }
  for (const SearchHit& hit : result.hits) {
    if (flags.json) {
      PrintJsonLine({{"path", hit.path},
                     {"start_line", hit.start_line},
                     {"end_line", hit.end_line},
                     {"score", hit.score},
                     {"name", hit.name}});
    } else {
      Say(fmt::format("{}:{}-{}  {:.2f}  {}\n", hit.path, hit.start_line, hit.end_line, hit.score,
                      hit.name));
    }
  }
  return result.hits.empty() ? kExitRefused : kExitDone;
}

int Verify(const TeamFlags& flags) {
  Session session(flags);
  const auto audits = AuditVectors(session.task(), flags.samples);
  uint64_t wrong = 0;
  for (const auto& [user, audit] : audits) {
    wrong += audit.wrong;
    if (flags.json) {
      PrintJsonLine({{"user", user}, {"checked", audit.checked}, {"wrong", audit.wrong}});
    } else {
      Say(fmt::format("{}: {} checked, {} wrong\n", user, audit.checked, audit.wrong));
    }
  }
  if (audits.empty()) session.progress.Note("The server has none of the sampled chunks.");
  if (wrong == 0) return kExitDone;
  session.progress.Note(
      "Some vectors are not what this model gives. 'caret keys revoke USER --purge' on the server "
      "removes a member's; then each member should rebuild the local index before syncing.");
  return kExitRefused;
}

int Secret(const TeamFlags& /*flags*/) {
  Say(MembershipOf(OpenWorkspace().root()).secret + '\n');
  WriteToStandardError("For teammates only: never put it on the server or in the repository.\n");
  return kExitDone;
}

int Leave(const TeamFlags& flags) {
  const fs::path root = OpenWorkspace().root();
  const Membership membership = MembershipOf(root);
  try {
    TeamClient(membership, InterruptToken()).Leave(membership.TreeName(root));
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    if (!flags.force) {
      throw Error(error.code(), "{}\nTry again, or use --force to leave your trees on the server.",
                  error.what());
    }
    WriteToStandardError(
        StripControls(fmt::format("Your trees stay on the server: {}\n", error.what())));
  }
  ForgetMembership(root);
  std::error_code missing;
  fs::remove(TeamCacheFile(root, ".tokens"), missing);
  WriteToStandardError("Left. The key and the secret are gone from this machine.\n");
  return kExitDone;
}

}  // namespace

void DeclareTeam(Command command) {
  const auto flags = std::make_shared<TeamFlags>();
  const auto add = [&](const char* name, const char* summary, int (*run)(const TeamFlags&)) {
    Command subcommand = command.Subcommand(name, summary);
    subcommand.OnRun([flags, run] { return run(*flags); });
    return subcommand;
  };
  Command join =
      add("join", "Share this repository's vectors through a server",
          [](const TeamFlags& given) { return JoinTeam(OpenWorkspace().root(), given.join); });
  const Command status =
      add("status", "Show the server, and your share of it (the default)", Status);
  const Command sync = add("sync", "Fetch vectors, embed the rest, and publish", Sync);
  Command search = add("search", "Search on the server, with no local index", Search);
  Command verify = add("verify", "Check a sample of the server's vectors", Verify);
  add("secret", "Print the repository's secret, for a teammate", Secret);
  Command leave = add("leave", "Take this clone off the server, and forget its key", Leave);

  join.Argument("URL", flags->join.url,
                "The server. The key and the secret are asked for, or read from CARET_TEAM_KEY and "
                "CARET_TEAM_SECRET");
  join.Text("--ca-file", "FILE", flags->join.ca_file,
            "Trust only this certificate authority (PEM)");
  join.Flag("--allow-plain-http", flags->join.allow_plain_http,
            "Send the key unencrypted to another machine");
  search.Argument("QUERY", flags->query, "What to look for");
  search.Number("-k", 1, kMaxTeamHits, flags->limit, "How many results");
  verify.Number("--samples", 1, 100'000, flags->samples, "How many chunks to embed afresh");
  leave.Flag("--force", flags->force, "Leave even if the server cannot be told");
  for (Command each : {sync, search, verify}) {
    each.Text("--model", "SPEC", flags->model, "The team's embedding model");
  }
  for (Command each : {command, status, sync, search, verify}) {
    each.Flag("--json", flags->json, "Print JSON, one object a line");
  }
  command.OnRun([flags] { return Status(*flags); });
}

}  // namespace caret
