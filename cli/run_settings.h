#pragma once

#include "cli/command_line.h"
#include "roe/lang/command_runner.h"

namespace roe::cli {

/// The options that decide how rule files run, whichever command runs them.
struct RunSettings {
  unsigned threads = 1;
  Backend backend = Backend::Auto;
  std::string fact_directory;
  std::optional<std::size_t> row_limit;
  std::optional<double> time_limit;
  std::optional<std::size_t> memory_limit;
  bool backs_off = false;
  std::optional<std::size_t> match_limit;
  std::optional<std::size_t> ban_length;
  ExtractionMethod extractor = ExtractionMethod::Tree;
  std::optional<double> extract_time_limit;
  bool exact_floats = false;
  bool naive = false;
  bool strict = false;
  bool modulo_ac = false;
  // For searches alone.
  std::optional<double> effort;
  std::optional<std::size_t> iteration_limit;
  std::string schedule;
  /// The rule files of a command that makes several runs. No run may write to any of them.
  std::vector<std::filesystem::path> programs;
};

void declare_settings(Options options, RunSettings& settings);

/// The further options of commands that search from terms.
void declare_search_settings(Options options, RunSettings& settings);

/// An error on one line: its place, if it has one, and its cause.
std::string placed_cause(const Error& error);

/// The memory limit where none is given.
std::size_t usual_memory_limit();

/// What the library is given for some settings. Warnings go to standard error, and Ctrl-C stops
/// saturation.
struct RunSetup {
  explicit RunSetup(const RunSettings& settings);

  LanguageOptions language;
  roe::Options options;
  CommandOptions commands;
};

}  // namespace roe::cli
