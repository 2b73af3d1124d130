#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace roe {

/// Files that belong together. They are written aside, and none appears before all have been.
class StagedFiles {
 public:
  /// Makes the folder if it is not there.
  explicit StagedFiles(std::filesystem::path folder);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;

  /// Removes what was not committed, and the folder if it was made for nothing.
  ~StagedFiles();

  /// `name` is relative to the folder. Throws `Error` if the file cannot be written.
  void add(const std::filesystem::path& name, std::string_view bytes);

  /// Lengthens a file that has been added.
  void append(const std::filesystem::path& name, std::string_view bytes);

  /// Has `commit` remove a file that an earlier set left, and its folder if that is then empty.
  void drop(const std::filesystem::path& name) { dropped_.push_back(name); }

  void commit();

 private:
  std::filesystem::path folder_;
  bool is_new_;
  std::filesystem::path aside_;
  std::vector<std::filesystem::path> names_;
  std::vector<std::filesystem::path> dropped_;
};

}  // namespace roe
