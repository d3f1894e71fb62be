// A snapshot as bytes.
//
// Layout: "carettree", a version byte, the digest of the rest, and the root folder. A folder is its
// name and four counted lists: files, skipped folders, unread folders, folders. A file is its name,
// a byte of standing, its stamp and, if it is indexed, its digest. Numbers take seven bits a byte,
// and those of a stamp are differences from the file before.
#pragma once

#include <string>
#include <string_view>

#include "index/tree/snapshot.h"

namespace caret {

std::string EncodeTree(const FolderNode& root);

// Null if the bytes are damaged or of another version.
Snapshot DecodeTree(std::string_view bytes);

}  // namespace caret
