#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lowering/executor.h"
#include "pass/backend.h"

namespace roe::cli {

enum class ExitStatus : std::uint8_t { Success = 0, BadInput = 1, WrongUsage = 2, CutShort = 3 };

struct RunArguments {
  std::vector<std::string> files;
  unsigned threads = 1;
  Backend backend = Backend::Auto;
  std::string fact_directory;
  bool json = false;
  std::string report;
  std::optional<std::size_t> row_limit;
  std::optional<double> time_limit;
  std::optional<std::size_t> memory_limit;
  bool exact_floats = false;
  bool naive = false;
  bool strict = false;
  bool print_lets = false;
  bool to_json = false;
  bool to_dot = false;
};

struct CompileArguments {
  std::string file;
  std::string folder;
  Backend backend = Backend::Auto;
  std::vector<std::string> rules;
  bool strict_math = false;
};

struct ExecArguments {
  std::string folder;
  std::string inputs;
  std::string outputs;
  ExecutionDevice device = ExecutionDevice::Auto;
  unsigned repeat = 0;
};

struct BenchArguments {
  std::string file;
  std::vector<Backend> backends;
  unsigned threads = 1;
  std::string fact_directory;
  bool json = false;
};

/// Each throws `Error` for bad input.
ExitStatus run(const RunArguments& arguments);
ExitStatus compile(const CompileArguments& arguments);
ExitStatus exec(const ExecArguments& arguments);
ExitStatus bench(const BenchArguments& arguments);

/// To standard output. Throws `Error` if that fails.
void print_result(std::string_view text);
void flush_results();

/// A line to standard error, after whatever results came before it.
void print_diagnostic(const std::string& message);

}  // namespace roe::cli
