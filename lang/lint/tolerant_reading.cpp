#include "lang/lint/tolerant_reading.h"

#include <algorithm>

namespace roe {
namespace {

// Each costs a reading of the whole text.
constexpr int kMostSkipped = 50;

std::optional<Error> error_of_reading(Source source) {
  try {
    const Document document(std::move(source));
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

std::size_t end_of_command(std::string_view text, std::size_t begin) {
  return std::min(text.find("\n(", begin), text.size() - 1) + 1;
}

}  // namespace

std::size_t offset_of(const Source& source, const SourceLocation& place) {
  const std::string_view text = source.text;
  std::size_t low = 0;
  for (std::size_t high = text.size(); low < high;) {
    const std::size_t middle = low + ((high - low) / 2);
    const SourceLocation there = locate({&source, static_cast<std::uint32_t>(middle + 1), 0});
    std::pair(there.line, there.column) > std::pair(place.line, place.column) ? high = middle
                                                                              : low = middle + 1;
  }
  return low;
}

std::shared_ptr<const Document> read_tolerantly(Source source, CheckedProgram& into,
                                                std::vector<std::string>& skipped) {
  std::vector<std::pair<std::size_t, std::string>> faults;
  std::shared_ptr<const Document> document;
  const Source original = source;
  set_landmarks(source);
  for (int tries = 0; !document; ++tries) {
    try {
      document = std::make_shared<const Document>(source);
    } catch (const Error& error) {
      std::string& text = source.text;
      std::size_t at = offset_of(source, error.location().value_or(SourceLocation()));
      std::string cause = error.cause();
      // A string that is not closed spoils what follows, and so shows far from its place.
      std::size_t begin = 0;
      std::size_t end = 0;
      while (end <= at && end < text.size()) {
        begin = std::exchange(end, end_of_command(text, end));
        const Source part{"", text.substr(begin, end - begin)};
        const std::optional<Error> own =
            part.text.find('"') != std::string::npos ? error_of_reading(part) : std::nullopt;
        if (own && own->cause().starts_with("this string")) {
          at = begin + offset_of(part, own->location().value_or(SourceLocation()));
          cause = own->cause();
          break;
        }
      }
      end = tries >= kMostSkipped ? text.size() : end;
      begin = tries > kMostSkipped ? 0 : begin;
      faults.emplace_back(at, cause);
      skipped.push_back(text.substr(begin, end - begin));
      std::replace_if(
          text.begin() + static_cast<std::ptrdiff_t>(begin),
          text.begin() + static_cast<std::ptrdiff_t>(end), [](char c) { return c != '\n'; }, ' ');
      set_landmarks(source);
    }
  }
  if (!faults.empty()) {
    const Source& kept = *into.unread.emplace_back(std::make_unique<const Source>(original));
    std::ranges::sort(faults);
    for (auto& [at, cause] : faults) {
      into.findings.push_back({true, {&kept, static_cast<std::uint32_t>(at), 1}, std::move(cause)});
    }
  }
  return into.documents.emplace_back(std::move(document));
}

}  // namespace roe
