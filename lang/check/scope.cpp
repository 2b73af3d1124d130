#include "lang/check/scope.h"

#include <fmt/core.h>

#include <array>

#include "support/suggestion.h"

namespace roe {
namespace {

constexpr std::array<std::string_view, 4> kKinds = {"a sort", "a function", "a ruleset",
                                                    "a global"};

}  // namespace

Names::Names(const Values& values) {
  for (std::uint32_t index = 0; index < values.sort_count(); ++index) {
    declare({values.sort(SortId{index}).name}, SortId{index});
  }
}

const Names::Entry* Names::entry_of(std::string_view name) const {
  const auto hash = static_cast<std::uint32_t>(hash_bytes(name));
  for (std::uint32_t at = buckets_[hash & (buckets_.size() - 1)]; at != kNone;
       at = links_[at].older) {
    if (links_[at].hash == hash && entries_[at].name == name) {
      return &entries_[at];
    }
  }
  return nullptr;
}

// Plain egglog has no Rational, so its programs are free to use that name.
void Names::check_free(Symbol name) const {
  const Entry* found = entry_of(name.text);
  if (found == nullptr || found->meaning == Meaning(kRationalSort)) {
    return;
  }
  std::string where;
  if (found->place.source != nullptr) {
    const SourceLocation earlier = locate(found->place);
    where = fmt::format(", declared at {}:{}", earlier.file, earlier.line);
  }
  name.fail(fmt::format("`{}` is already the name of {}{}", abbreviate(name.text),
                        kind_of(name.text), where));
}

void Names::declare(Symbol name, Meaning meaning) {
  check_free(name);
  if (2 * links_.size() == buckets_.size()) {
    buckets_ = Buffer(4 * buckets_.size(), kNone);
    for (std::uint32_t at = 0; at < links_.size(); ++at) {
      links_[at].older = std::exchange(bucket(links_[at].hash), at);
    }
  }
  has_had_dollar_ = has_had_dollar_ || name.text.starts_with('$');
  links_.reserve(links_.size() + 1);
  entries_.push_back({std::string(name.text), meaning, name.place});
  const auto hash = static_cast<std::uint32_t>(hash_bytes(name.text));
  links_.push_back({hash, std::exchange(bucket(hash), to_u32(links_.size()))});
}

void Names::take_back(std::size_t count) {
  for (; entries_.size() > count; entries_.pop_back()) {
    const Link newest = links_[links_.size() - 1];
    bucket(newest.hash) = newest.older;
    links_.resize(links_.size() - 1);
  }
}

std::string_view Names::kind_of(std::string_view name) const {
  const Meaning* found = meaning(name);
  return found == nullptr ? "" : kKinds.at(found->index());
}

void Names::fail_unknown(Symbol name, const Meaning& wanted,
                         const std::vector<std::string_view>& candidates) const {
  const std::string_view kind = kKinds.at(wanted.index());
  const std::string_view text = name.text;
  if (!kind_of(text).empty()) {
    name.fail(fmt::format("`{}` is {}, not {}", abbreviate(text), kind_of(text), kind));
  }
  name.fail(fmt::format("unknown {} `{}`{}", kind.substr(2), abbreviate(text),
                        suggestion(text, candidates)));
}

}  // namespace roe
