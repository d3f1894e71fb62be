#include "workspace/ignore/secret_names.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "edit/lines.h"

namespace caret {
namespace {

// Lines as in .gitignore, in lower case, with a space after each. No ending here is that of source
// code. A folder called .env is a Python environment, so these are only for files.
constexpr std::string_view kSecretFiles =
    // Environments.
    ".env[-._]* *.env .envrc .envrc.local .flaskenv .dev.vars .dev.vars.* "
    // Keys and their stores.
    "*.pem *.key *.p8 *.pk8 *.pkcs8 *.p12 *.pkcs12 *.pfx *.ppk *.jks *.jceks *.bks *.keystore "
    "*.keytab *.kdbx *.keychain *.keychain-db *.ovpn secring.gpg ssh_host_*_key "
    // Logins of tools.
    ".netrc _netrc .authinfo .npmrc .pypirc .pgpass .my.cnf .mylogin.cnf .htpasswd .s3cfg .boto "
    ".dockercfg .git-credentials .vault-token .vault_pass .vault_pass.txt .vault-password "
    ".terraformrc .sentryclirc .secrets **/.docker/config.json **/.gem/credentials "
    "**/.cargo/credentials **/.cargo/credentials.toml **/.m2/settings.xml **/.config/gh/hosts.yml "
    "**/.composer/auth.json **/huggingface/token "
    // Clouds.
    "**/.aws/credentials **/.aws/config **/.aws/**/cache/*.json **/.kube/config kubeconfig "
    "*.kubeconfig *.tfstate *.tfstate.* terraform.tfvars *.auto.tfvars "
    "credentials.json credentials.*.json .credentials.json application_default_credentials.json "
    "client_secret*.json service[-_]account.json service[-_]account[-_]key.json "
    "serviceaccountkey.json *-firebase-adminsdk-*.json "
    "secret.json secrets.json secrets.yaml secrets.yml secrets.toml "
    // A remote's address may hold a token.
    "**/*.git/config **/.git/modules/**/config **/.git/**/config.worktree **/.git/credentials "
    "**/.config/git/credentials **/.hg/hgrc "
    // Made to be shared.
    "!*.example !*.sample !*.template !*.tmpl !*.dist !.env[-_]example !.env[-_]sample "
    "!.env[-_]template !example.env !sample.env !template.env !*.example.env !*.sample.env "
    "!*.template.env !*.example.json !*.sample.json !*.template.json !.env.d.ts ";

constexpr std::string_view kSecretFolders =
    ".ssh .gnupg .password-store .secrets **/.config/gcloud ";

PatternList ListOf(std::string_view lines) {
  PatternList list;
  for (const std::string_view line : SplitLines(lines, ' ')) list.Add(line, {});
  return list;
}

// Editors and people leave copies: .env~, #.env#, server.key.bak.
void RemoveBackupMarks(std::string& path) {
  static constexpr std::array<std::string_view, 7> kMarks = {"~",     ".bak",  ".backup", ".old",
                                                             ".orig", ".save", ".swp"};
  if (path.ends_with('#')) {
    const size_t name = path.rfind('/') + 1;
    if (path[name] == '#' && name + 1 < path.size()) path.erase(name, 1).pop_back();
  }
  for (const std::string_view mark : kMarks) {
    if (path.ends_with(mark)) path.resize(path.size() - mark.size());
  }
}

// id_rsa and id_ed25519_work, but neither id_rsa.pub nor id_rsa_test.go.
bool IsSshKey(std::string_view name) {
  static constexpr std::array<std::string_view, 4> kStarts = {"id_rsa", "id_dsa", "id_ecdsa",
                                                              "id_ed25519"};
  return std::ranges::any_of(kStarts, [&](auto start) { return name.starts_with(start); }) &&
         (name.find('.') == std::string_view::npos || name.ends_with(".txt"));
}

}  // namespace

bool HasSecretName(std::string_view path, EntryKind kind) {
  static const PatternList kFiles = ListOf(kSecretFiles);
  static const PatternList kFolders = ListOf(kSecretFolders);
  std::string lower = AsciiLower(path);
  if (kind == EntryKind::kFolder) return kFolders.Find(lower, kind) == Listed::kYes;
  RemoveBackupMarks(lower);
  return kFiles.Find(lower, kind) == Listed::kYes ||
         IsSshKey(std::string_view(lower).substr(lower.rfind('/') + 1));
}

}  // namespace caret
