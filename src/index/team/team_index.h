// index/team/: the client of a team index, as docs/team-index.md describes it.
//
// Invariant: nothing is sent for a repository that has not joined, and then only tokens, encrypted
// names and rotated vectors. Held by test_no_planted_string_reaches_the_server.
#pragma once

#include <filesystem>
#include <stop_token>

#include "base/progress.h"
#include "index/team/team_task.h"
#include "models/embedder_choice.h"

namespace caret {

// For `caret index`, before and after it embeds. They do nothing unless the repository has joined
// and there is a model. Any failure but kInterrupted is a note, and makes them return false.
bool FetchTeamVectors(const std::filesystem::path& root, const EmbedderChoice& embedder,
                      Progress& progress, const std::stop_token& stop);
bool PublishToTeam(const std::filesystem::path& root, const EmbedderChoice& embedder,
                   Progress& progress, const std::stop_token& stop);

// These bring the worktree's chunks up to date, and then do as their namesakes in team_task.h.
// The first also tells a newcomer whose model does not seem to be the team's.
uint64_t FetchVectors(const TeamTask& task, const TeamStanding& team);
PublishReport PublishTree(const TeamTask& task);
std::map<std::string, AuthorAudit> AuditVectors(const TeamTask& task, size_t samples);

// This one only lists and hashes the files.
TeamSearchResult SearchTeam(const TeamTask& task, std::string_view query, int limit);

}  // namespace caret
