#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace roe::cli {

/// Reads lines from the terminal with libedit, which is loaded only here. Where that is missing it
/// says so and reads plain lines. The history is kept in `$XDG_STATE_HOME/roe/history`.
class LineEditor {
 public:
  enum class Outcome : std::uint8_t { Line, Interrupted, Ended };

  struct Reading {
    Outcome outcome;
    std::string line = {};
  };

  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  Reading read(const std::string& prompt);

  /// Adds a whole command, of any number of lines, to the history.
  void remember(std::string command);

 private:
  class Libedit;

  std::unique_ptr<Libedit> libedit_;
};

}  // namespace roe::cli
