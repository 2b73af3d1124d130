#include "syntax/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "roe/syntax/form_boundary.h"
#include "support/numbers.h"
#include "syntax/text_file.h"

namespace roe {
namespace {

// Unicode's other white space, and the byte-order mark that joining files leaves between them.
constexpr std::array<std::string_view, 20> kWideSpaces = {
    "\u0085", "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",
    "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200A",
    "\u2028", "\u2029", "\u202F", "\u205F", "\u3000", "\uFEFF"};
constexpr std::array<std::string_view, 6> kTypographicQuotes = {"“", "”", "„", "‘", "’", "«"};

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t space_length(std::string_view text) {
  if (is_ascii(text[0])) {
    return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r') ? 1 : 0;
  }
  const auto* space =
      std::ranges::find_if(kWideSpaces, [&](auto wide) { return text.starts_with(wide); });
  return space == kWideSpaces.end() ? 0 : space->size();
}

std::string_view without_plus(std::string_view token) {
  return token.size() > 1 && token[0] == '+' && token[1] != '-' ? token.substr(1) : token;
}

// For each byte, true if it is ASCII and can never end a token.
constexpr std::array<bool, 256> kIsPlain = [] {
  std::array<bool, 256> plain{};
  for (unsigned char c = '!'; c < 0x80; ++c) {
    plain[c] = c != '(' && c != ')' && c != ';';
  }
  return plain;
}();

[[gnu::noinline]] Form::Kind classify_number(std::string_view token) {
  constexpr std::size_t kSafeDigits = 18;
  if ((token.size() <= kSafeDigits && std::ranges::all_of(token, is_digit)) || parse_i64(token)) {
    return Form::Kind::Integer;
  }
  return parse_f64(token) ? Form::Kind::Float : Form::Kind::Name;
}

Form::Kind classify(std::string_view token) {
  if (token == "true" || token == "false") {
    return Form::Kind::Bool;
  }
  if (token[0] > '9' && token != "NaN" && token != "inf") {
    return Form::Kind::Name;
  }
  return token[0] == '$' ? Form::Kind::Name : classify_number(token);
}

bool starts_with_typographic_quote(std::string_view token) {
  return std::ranges::any_of(kTypographicQuotes,
                             [&](auto quote) { return token.starts_with(quote); });
}

std::string unquoted(std::string_view quoted) {
  std::string text;
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  for (std::size_t at = rest.find('\\'); at != std::string_view::npos; at = rest.find('\\')) {
    const char c = rest[at + 1];
    text.append(rest.substr(0, at)) += c == 'n' ? '\n' : (c == 't' ? '\t' : c);
    rest.remove_prefix(at + 2);
  }
  text += rest;
  return text;
}

}  // namespace

std::optional<std::int64_t> parse_i64(std::string_view token) {
  token = without_plus(token);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), value);
  return error == std::errc() && end == token.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_f64(std::string_view token) {
  if (token == "NaN") {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (token == "inf" || token == "-inf") {
    return std::numeric_limits<double>::infinity() * (token == "inf" ? 1 : -1);
  }
  token = without_plus(token);
  const std::string_view magnitude = token.substr(token.starts_with('-') ? 1 : 0);
  if (magnitude.empty() || (!is_digit(magnitude[0]) && magnitude[0] != '.')) {
    return std::nullopt;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), value);
  if (error == std::errc::result_out_of_range && token.find('-', 1) != std::string_view::npos) {
    value = token.starts_with('-') ? -0.0 : 0.0;
  } else if (error != std::errc()) {
    return std::nullopt;
  }
  return end == token.end() ? std::optional(value) : std::nullopt;
}

std::string spelled(std::string_view name) {
  bool is_plain = !name.empty() && name != "_" && name[0] != ':' && name[0] != '"' &&
                  !name.starts_with("@\"") && !starts_with_typographic_quote(name) &&
                  classify(name) == Form::Kind::Name;
  for (std::size_t at = 0; is_plain && at < name.size(); ++at) {
    is_plain = is_ascii(name[at]) ? kIsPlain[static_cast<unsigned char>(name[at])]
                                  : space_length(name.substr(at)) == 0;
  }
  return is_plain ? std::string(name) : '@' + quote(name);
}

class Reader {
 public:
  explicit Reader(Document& document) : document_(document), text_(document.source_.text) {}

  // The source is a `std::string`, so a zero byte follows it, and that ends each inner loop.
  [[gnu::flatten]] void read() {
    const char* const text = text_.data();
    for (std::size_t at = 0;;) {
      while (text[at] == ' ' || text[at] == '\n') {
        ++at;
      }
      const char c = text[at];
      if (c == '(') {
        open_.push_back({to_u32(at++), to_u32(pending_.size())});
      } else if (c == ')' && !open_.empty()) {
        close_list(++at);
      } else if (is_ascii(c) && c > '"' && c != ';' && c != '@' && c != ')') {
        at = read_token(at);
      } else if (at < text_.size()) {
        at = read_other(at);
      } else {
        break;
      }
    }
    if (!open_.empty()) {
      throw error_at(span(open_[0].offset, open_[0].offset + 1), "this `(` is never closed");
    }
    open_.push_back({0, 0});
    close_list(text_.size());
  }

 private:
  struct Open {
    std::uint32_t offset;
    std::uint32_t first_pending;
  };

  Span span(std::size_t begin, std::size_t end) const {
    return {&document_.source_, to_u32(begin), to_u32(end - begin)};
  }

  // Returns where it ends.
  [[gnu::noinline]] std::size_t read_other(std::size_t begin) {
    at_ = begin;
    const char c = text_[at_];
    if (c == ';') {
      return std::min(text_.find('\n', at_), text_.size());
    }
    if (c == ')') {
      throw error_at(span(at_, at_ + 1), "this `)` closes nothing");
    }
    if (c == '"') {
      skip_string();
      add_atom(Form::Kind::String, begin, at_);
    } else if (text_.substr(at_).starts_with("@\"")) {
      read_quoted_name();
    } else {
      const std::size_t space = space_length(text_.substr(at_));
      return space != 0 ? begin + space : read_token(begin);
    }
    return at_;
  }

  void add_atom(Form::Kind kind, std::size_t begin, std::size_t end) {
    pending_.push_back(to_u32(document_.nodes_.size()));
    document_.nodes_.push_back({kind, to_u32(begin), to_u32(end - begin)});
  }

  void close_list(std::size_t end) {
    const Open list = open_[open_.size() - 1];
    open_.resize(open_.size() - 1);
    const std::uint32_t first = to_u32(document_.items_.size());
    const std::uint32_t count = to_u32(pending_.size()) - list.first_pending;
    for (std::uint32_t* item = document_.items_.extend(count);
         const std::uint32_t node : std::span(pending_).last(count)) {
      *item++ = node;
    }
    pending_.resize(list.first_pending);
    pending_.push_back(to_u32(document_.nodes_.size()));
    document_.nodes_.push_back(
        {Form::Kind::List, list.offset, to_u32(end - list.offset), first, count});
  }

  void read_quoted_name() {
    ++at_;
    const std::size_t begin = skip_string();
    add_atom(Form::Kind::Name, begin - 1, at_);
    document_.quoted_names_.push_back(unquoted(text_.substr(begin, at_ - begin)));
    document_.nodes_[document_.nodes_.size() - 1].first_item =
        to_u32(document_.quoted_names_.size());
  }

  // Returns where the string began.
  std::size_t skip_string() {
    const std::size_t begin = at_++;
    for (; at_ < text_.size() && text_[at_] != '"'; ++at_) {
      const bool escapes = text_[at_] == '\\';
      at_ += escapes ? 1 : 0;
      if (escapes && at_ < text_.size() &&
          std::string_view("nt\\\"").find(text_[at_]) == std::string_view::npos) {
        throw error_at(span(at_ - 1, at_ + 1),
                       R"(unknown escape; strings know \n, \t, \" and \\ for a backslash)");
      }
    }
    if (at_ >= text_.size()) {
      const bool curly =
          text_.substr(begin, text_.find('\n', begin) - begin).find("”") != std::string_view::npos;
      throw error_at(span(begin, begin + 1),
                     curly ? "this string ends in a typographic quote; write a plain \""
                           : "this string is never closed");
    }
    check_utf8(span(begin, ++at_));
    return begin;
  }

  // Returns where it ends.
  std::size_t read_token(std::size_t begin) {
    std::size_t end = begin;
    const char* const text = text_.data();
    while (kIsPlain[static_cast<unsigned char>(text[end])]) {
      ++end;
    }
    if (text[end] != ' ' && text[end] != ')' && text[end] != '\n') {
      at_ = end;
      skip_rest_of_token(begin);
      end = at_;
    }
    add_atom(classify({text + begin, end - begin}), begin, end);
    return end;
  }

  [[gnu::cold, gnu::noinline]] void skip_rest_of_token(std::size_t begin) {
    bool ascii = true;
    for (; at_ < text_.size() && text_[at_] != ' '; ++at_) {
      const char c = text_[at_];
      if (c == '(' || c == ')' || c == ';' ||
          ((c <= ' ' || !is_ascii(c)) && space_length(text_.substr(at_)) != 0)) {
        break;
      }
      ascii = ascii && is_ascii(c);
    }
    if (!ascii) {
      check_utf8(span(begin, at_));
      if (starts_with_typographic_quote(text_.substr(begin))) {
        throw error_at(span(begin, at_), "this is a typographic quote; strings need a plain \"");
      }
    }
  }

  Document& document_;
  std::string_view text_;
  std::size_t at_ = 0;  // Within a string or an unusual token.
  Buffer<Open> open_;
  Buffer<std::uint32_t> pending_;  // The items of the open lists.
};

Document::Document(Source source) : source_(std::move(source)) {
  set_landmarks(source_);
  Reader(*this).read();
}

std::vector<Form> Form::items(std::size_t begin, std::size_t end) const {
  std::vector<Form> forms;
  end = std::min(end, size());
  forms.reserve(end - std::min(begin, end));
  for (std::size_t i = begin; i < end; ++i) {
    forms.push_back((*this)[i]);
  }
  return forms;
}

std::string Form::string(std::string_view what) const {
  if (kind() != Kind::String) {
    fail_expecting(fmt::format("{} in double quotes", what));
  }
  return unquoted(span().text());
}

std::uint64_t Form::count(std::string_view what) const {
  const std::optional<std::int64_t> value = parse_i64(span().text());
  if (!value || *value < 0) {
    fail_expecting(fmt::format("{}: a whole number, 0 or more", what));
  }
  return static_cast<std::uint64_t>(*value);
}

Form Form::list(std::string_view what) const {
  if (!is_list()) {
    fail_expecting(what);
  }
  return *this;
}

void Form::require_size(std::size_t least, std::size_t most, std::string_view usage) const {
  if (size() < least) {
    fail(fmt::format("too few items; expected {}", usage));
  }
  if (size() > most) {
    (*this)[most].fail(fmt::format("too many items; expected {}", usage));
  }
}

void Form::fail(const std::string& cause) const { throw error_at(span(), cause); }

void Form::fail_expecting(std::string_view what) const {
  fail(fmt::format("expected {}, found {}", what,
                   is_list() ? "a list" : fmt::format("`{}`", abbreviate(span().text()))));
}

bool FormBoundary::feed(std::string_view line) {
  bool starts_token = true;
  for (std::size_t at = 0; at < line.size() && (in_string_ || line[at] != ';'); ++at) {
    const char c = line[at];
    if (in_string_) {
      at += c == '\\' ? 1 : 0;
      in_string_ = c != '"';
    } else if (c == '"' && starts_token) {
      in_string_ = true;
    } else {
      depth_ += c == '(' ? 1 : 0;
      depth_ -= c == ')' && depth_ != 0 ? 1 : 0;
      starts_token = c == '(' || c == ')' || space_length(line.substr(at)) != 0 ||
                     (starts_token && line.substr(at).starts_with("@\""));
    }
  }
  return depth_ == 0 && !in_string_;
}

}  // namespace roe
