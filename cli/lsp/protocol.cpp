#include "cli/lsp/protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iostream>

#include "cli/terminal/streams.h"
#include "syntax/text_file.h"

namespace roe::cli::lsp {
namespace {

std::size_t utf16_units(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0xF0 ? 2 : (byte & 0xC0U) == 0x80 ? 0 : 1;
}

Json position_of(const Source& source, std::uint32_t offset) {
  const std::string_view before = std::string_view(source.text).substr(0, offset);
  std::size_t units = 0;
  for (const char c : before.substr(before.rfind('\n') + 1)) {
    units += utf16_units(c);
  }
  return {{"line", locate({&source, offset, 0}).line - 1}, {"character", units}};
}

}  // namespace

// The header is looked for anywhere in a line, which finds the next message after a broken one.
std::optional<Json> read_message() {
  constexpr std::string_view kLength = "content-length:";
  std::optional<std::size_t> length;
  std::string line;
  while (std::getline(std::cin, line) && !line.empty() && line != "\r") {
    std::ranges::transform(line, line.begin(), [](unsigned char c) { return std::tolower(c); });
    if (const std::size_t at = line.rfind(kLength); at != std::string::npos) {
      const std::size_t digits =
          std::min(line.find_first_not_of(' ', at + kLength.size()), line.size());
      std::size_t given = 0;
      const auto read = std::from_chars(line.data() + digits, line.data() + line.size(), given);
      length =
          read.ec == std::errc() && given <= kMaxFileBytes ? std::optional(given) : std::nullopt;
    }
  }
  if (std::cin && !length) {
    throw Refusal{Refusal::ParseError, "a message needs a Content-Length of at most 1 GiB"};
  }
  std::string body(std::cin ? length.value_or(0) : 0, '\0');
  if (!std::cin.read(body.data(), std::ssize(body))) {
    return std::nullopt;
  }
  Json message = Json::parse(body, nullptr, false);
  if (!message.is_object()) {
    throw message.is_discarded() ? Refusal{Refusal::ParseError, "the message is not JSON"}
                                 : Refusal{Refusal::InvalidRequest, "a message must be an object"};
  }
  return message;
}

void write_message(Json message) {
  message["jsonrpc"] = "2.0";
  const std::string body = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  print_result(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
  flush_results();
}

std::filesystem::path path_of_uri(std::string_view uri) {
  constexpr std::string_view kScheme = "file://";
  if (!uri.starts_with(kScheme)) {
    return uri;
  }
  uri.remove_prefix(std::min(uri.find('/', kScheme.size()), uri.size()));
  std::string path;
  for (std::size_t at = 0; at < uri.size(); ++at) {
    unsigned char byte = 0;
    const char* const end = uri.data() + std::min(at + 3, uri.size());
    const bool is_escape = uri[at] == '%' && at + 2 < uri.size() &&
                           std::from_chars(&uri[at + 1], end, byte, 16).ptr == end;
    path += is_escape ? static_cast<char>(byte) : uri[at];
    at += is_escape ? 2 : 0;
  }
  return path;
}

std::string uri_of_path(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const char c : path.string()) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json range_of(Span span) {
  static const Source nowhere;
  const Source& source = span.source != nullptr ? *span.source : nowhere;
  const auto end = static_cast<std::uint32_t>(
      std::min<std::size_t>(span.offset + span.length, source.text.size()));
  return {{"start", position_of(source, std::min(span.offset, end))},
          {"end", position_of(source, end)}};
}

std::size_t offset_of_position(std::string_view text, const Json& position) {
  std::size_t at = 0;
  for (auto lines = position.at("line").get<std::size_t>(); lines != 0 && at < text.size();
       --lines) {
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  }
  const auto wanted = position.at("character").get<std::size_t>();
  for (std::size_t units = 0;
       at < text.size() && text[at] != '\n' && (units < wanted || utf16_units(text[at]) == 0);
       ++at) {
    units += utf16_units(text[at]);
  }
  return at;
}

}  // namespace roe::cli::lsp
