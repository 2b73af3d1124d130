#include "cli/lsp/workspace.h"

#include <algorithm>

namespace roe::cli::lsp {

namespace fs = std::filesystem;

fs::path Workspace::identity_of(const fs::path& path) {
  std::error_code failure;
  const fs::path canonical = fs::weakly_canonical(path, failure);
  return failure ? path : canonical;
}

// Many spans are asked about in a row, and most are in the file that was checked under its own
// path.
bool Workspace::is_in(Span span, const File& file) {
  return span.source != nullptr &&
         (span.source->name == file.path.native() ||
          (std::string_view(span.source->name).ends_with(file.path.filename().native()) &&
           identity_of(span.source->name) == file.path));
}

bool Workspace::reads(const File& reader, const fs::path& path) {
  return std::ranges::any_of(reader.program.documents, [&](const auto& document) {
    return identity_of(document->forms().span().source->name) == path;
  });
}

void Workspace::check(File& file, bool lists_names) {
  const auto unsaved = [this](const fs::path& path) {
    const auto found = files_.find(path);
    return found != files_.end() ? std::optional(found->second.text) : std::nullopt;
  };
  file.program = check_program({&file.path, 1}, {.lists_names = lists_names, .unsaved = unsaved});
  file.has_names = lists_names;
}

std::vector<const Workspace::File*> Workspace::change(const std::string& uri,
                                                      std::optional<std::string> text) {
  const fs::path path = identity_of(path_of_uri(uri));
  if (text) {
    files_.insert_or_assign(path, File{uri, path, *std::move(text)});
  } else {
    files_.erase(path);
  }
  std::vector<const File*> open;
  for (auto& [other, file] : files_) {
    if (other == path || reads(file, path)) {
      file.hints = Json::array();
      check(file, false);
    }
    open.push_back(&file);
  }
  return open;
}

std::vector<const Workspace::File*> Workspace::check_again() {
  std::vector<const File*> open;
  for (auto& [path, file] : files_) {
    check(file, false);
    open.push_back(&file);
  }
  return open;
}

Workspace::File& Workspace::file(const std::string& uri) {
  const auto found = files_.find(identity_of(path_of_uri(uri)));
  if (found == files_.end()) {
    throw Refusal{Refusal::InvalidParams, uri + " is not open"};
  }
  return found->second;
}

// The one that reads the most files is included by no other.
const Workspace::File& Workspace::root_of(const File& file) const {
  const File* root = &file;
  for (const auto& [path, other] : files_) {
    if (other.program.documents.size() > root->program.documents.size() &&
        reads(other, file.path)) {
      root = &other;
    }
  }
  return *root;
}

const CheckedProgram& Workspace::names_for(const File& file) {
  File& root = files_.at(root_of(file).path);
  if (!root.has_names) {
    check(root, true);
  }
  return root.program;
}

// An error in a file that this one includes shows at the `include`.
Json Workspace::diagnostics_of(const File& file) const {
  constexpr std::size_t kMostShown = 1000;
  Json diagnostics = Json::array();
  for (const auto& [is_error, place, cause, command] : root_of(file).program.findings) {
    const bool is_own = is_in(place, file) || (place.source == nullptr && &root_of(file) == &file);
    if (diagnostics.size() < kMostShown && (is_own || (is_error && is_in(command, file)))) {
      diagnostics.push_back(
          {{"range", range_of(is_own ? place : command)},
           {"severity", is_error ? 1 : 2},
           {"source", "roe"},
           {"message", is_own ? cause : place_text(locate(place)) + ": " + cause}});
    }
  }
  return diagnostics;
}

Json Workspace::location_of(Span span) const {
  if (span.source == nullptr) {
    return nullptr;
  }
  const fs::path path = identity_of(span.source->name);
  const auto open = files_.find(path);
  if (std::error_code ignored; open == files_.end() && !fs::is_regular_file(path, ignored)) {
    return nullptr;
  }
  return {{"uri", open != files_.end() ? open->second.uri : uri_of_path(fs::absolute(path))},
          {"range", range_of(span)}};
}

}  // namespace roe::cli::lsp
