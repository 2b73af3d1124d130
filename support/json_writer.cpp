#include "support/json_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/utf8.h"

namespace roe {
namespace {

// How many leading bytes need no escape. A whole chunk is tested without a branch, which compilers
// do with vector instructions.
std::size_t plain_length(std::string_view text) {
  constexpr std::size_t kChunk = 32;
  const auto is_special = [](unsigned char c) {
    return static_cast<unsigned char>(c - ' ') >= 0x80 - ' ' || c == '"' || c == '\\';
  };
  std::size_t length = 0;
  for (; length + kChunk <= text.size(); length += kChunk) {
    unsigned char found = 0;
    for (const char c : text.substr(length, kChunk)) {
      found |= static_cast<unsigned char>(is_special(static_cast<unsigned char>(c)));
    }
    if (found != 0) {
      break;
    }
  }
  return static_cast<std::size_t>(std::ranges::find_if(text.substr(length), is_special) -
                                  text.begin());
}

}  // namespace

void JsonWriter::object(std::initializer_list<Field> fields, const std::function<void()>& more) {
  open('{');
  for (const Field& one : fields) {
    field(one);
  }
  if (more) {
    more();
  }
  close('}');
}

void JsonWriter::field(const Field& field) {
  if (field.is_present) {
    write(field.key);
    buffer_ += ':';
    needs_comma_ = false;
    field.write(*this, field.value);
  }
}

void JsonWriter::list(const std::function<void()>& items) {
  open('[');
  items();
  close(']');
}

void JsonWriter::string(const std::function<void(const Sink&)>& pieces) {
  open('"');
  pieces([this](std::string_view piece) { escape(piece); });
  close('"');
}

void JsonWriter::open(char bracket) {
  ++depth_;
  token({&bracket, 1});
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  buffer_ += bracket;
  needs_comma_ = true;
  --depth_;
  flush_if_due();
}

void JsonWriter::token(std::string_view text) {
  if (std::exchange(needs_comma_, true)) {
    buffer_ += ',';
  }
  if (std::exchange(breaks_line_, false)) {
    buffer_ += '\n';
  }
  buffer_ += text;
  flush_if_due();
}

// A whole number keeps its point, so that readers give it the same type as its neighbours.
void JsonWriter::number(double value) {
  const std::string text = std::isfinite(value) ? fmt::format("{}", value) : "null";
  token(text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text);
}

void JsonWriter::escape(std::string_view piece) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  constexpr std::size_t kLongestRun = 1 << 16;
  while (!piece.empty()) {
    std::size_t length = plain_length(piece.substr(0, kLongestRun));
    if (length != 0) {
      buffer_ += piece.substr(0, length);
    } else if (const std::size_t known = kEscaped.find(piece[0]); known != std::string_view::npos) {
      buffer_ += {'\\', kLetters[known]};
    } else if (static_cast<unsigned char>(piece[0]) < ' ') {
      buffer_ += fmt::format("\\u{:04x}", static_cast<int>(piece[0]));
    } else {
      length = character_length(piece);
      buffer_ += length == 0 ? "\xEF\xBF\xBD" : piece.substr(0, length);
    }
    piece.remove_prefix(std::max<std::size_t>(length, 1));
    flush_if_due();
  }
}

void JsonWriter::flush_if_due() {
  constexpr std::size_t kBufferBytes = 1 << 16;
  if (depth_ == 0 || buffer_.size() >= kBufferBytes) {
    sink_(buffer_);
    buffer_.clear();
  }
}

std::string json_text(const std::function<void(JsonWriter&)>& write) {
  std::string text;
  JsonWriter json([&](std::string_view piece) { text += piece; });
  write(json);
  return text;
}

}  // namespace roe
