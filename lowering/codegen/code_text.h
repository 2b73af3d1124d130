#pragma once

#include <fmt/core.h>

#include <string>

namespace roe {

/// Source text that grows by indented lines.
class CodeText {
 public:
  explicit CodeText(std::size_t indent = 0) : indent_(indent) {}

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(indent_, ' ');
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  /// A line that ends in a brace. Those that follow are indented until `close`.
  template <class... Arguments>
  void open(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    line("{} {{", fmt::format(format, std::forward<Arguments>(arguments)...));
    indent_ += 2;
  }

  void close(std::string_view after_brace = "") {
    indent_ -= 2;
    line("}}{}", after_brace);
  }

  /// Whole lines, as they are.
  void append(std::string_view lines) { text_ += lines; }

  /// An empty line, and then any whole lines.
  void paragraph(std::string_view lines = "") { text_.append("\n").append(lines); }

  std::string take() { return std::move(text_); }

 private:
  std::size_t indent_;
  std::string text_;
};

}  // namespace roe
