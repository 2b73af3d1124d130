#pragma once

#include <map>

#include "cli/lsp/protocol.h"
#include "lang/lint/program_check.h"

namespace roe::cli::lsp {

/// The files that an editor has open. One that another of them includes is checked as part of that.
class Workspace {
 public:
  struct File {
    std::string uri;
    std::filesystem::path path;
    std::string text;
    CheckedProgram program = {};  ///< With this file as the whole program.
    bool has_names = false;
    Json hints = Json::array();  ///< From the last run, until the text changes.
  };

  /// With no text, it closes the file. Each returns the files whose diagnostics may have changed.
  std::vector<const File*> change(const std::string& uri, std::optional<std::string> text);
  std::vector<const File*> check_again();

  /// Throws `Refusal` if it is not open.
  File& file(const std::string& uri);
  std::map<std::filesystem::path, File>& files() { return files_; }

  /// The program that the file is part of. Listing its names takes longer, so it waits for a
  /// request.
  const File& root_of(const File& file) const;
  const CheckedProgram& names_for(const File& file);

  Json diagnostics_of(const File& file) const;

  static bool is_in(Span span, const File& file);

  /// Null for a place that is in no file, as in a shipped one.
  Json location_of(Span span) const;

 private:
  static std::filesystem::path identity_of(const std::filesystem::path& path);
  static bool reads(const File& reader, const std::filesystem::path& path);
  void check(File& file, bool lists_names);

  std::map<std::filesystem::path, File> files_;
};

}  // namespace roe::cli::lsp
