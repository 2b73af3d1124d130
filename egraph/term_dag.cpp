#include "egraph/term_dag.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "egraph/values/word.h"
#include "roe/support/error.h"

namespace roe {
namespace {

constexpr std::size_t kPiece = std::size_t{1} << 18;

}  // namespace

TermDag::Id TermDag::add_literal(std::string_view text, Rank rank) {
  const std::size_t start = texts_.size();
  texts_.append(text);
  const std::uint32_t bytes = to_u32(std::min<std::uint64_t>(text.size(), kMaxTextBytes + 1));
  nodes_.push_back({start, text.size(), 0, 0, bytes, false, 0, rank});
  return to_u32(nodes_.size() - 1);
}

TermDag::Id TermDag::add_call(std::string_view head, std::span<const Id> children) {
  std::uint64_t bytes = head.size() + 2;
  for (const Id child : children) {
    nodes_[child].parents = nodes_[child].parents == 0 ? 1 : 2;
    bytes += 1 + std::uint64_t{nodes_[child].text_bytes};
  }
  const std::size_t start = texts_.size();
  char* text = texts_.extend(bytes <= kShortBytes ? bytes : 1 + head.size());
  *text = '(';
  text = std::ranges::copy(head, text + 1).out;
  if (bytes <= kShortBytes) {
    for (const Id child : children) {
      *text = ' ';
      text = std::ranges::copy(kept_text(child, true), text + 1).out;
    }
    *text = ')';
  }
  const std::size_t first_child = children_.size();
  children_.insert(children_.end(), children.begin(), children.end());
  nodes_.push_back({start, head.size(), first_child, to_u32(children.size()),
                    to_u32(std::min(bytes, kMaxTextBytes + 1)), true});
  return to_u32(nodes_.size() - 1);
}

// The whole text of a term that has it, or else the `(` and the head of a call.
inline std::string_view TermDag::kept_text(Id id, bool whole) const {
  const Node& node = nodes_[id];
  return {texts_.data() + node.text, whole ? node.text_bytes : 1 + node.head_bytes};
}

bool TermDag::precedes(Id a, Id b) const {
  const auto top = [this](Id id) {
    return std::tuple(nodes_[id].rank, head(id), nodes_[id].child_count);
  };
  while (a != b && top(a) == top(b)) {
    const auto [in_a, in_b] = std::ranges::mismatch(children(a), children(b));
    if (in_a == children(a).end()) {
      return false;
    }
    a = *in_a;
    b = *in_b;
  }
  return top(a) < top(b);
}

// `name_of(id)` is the name to print for a node below the root, or null. If `drain` is set, `text`
// is passed to it and cleared whenever it gets long.
template <class NameOf>
void TermDag::print(Id root, Buffer<char>& text, const NameOf& name_of,
                    const std::function<void(std::string_view)>& drain) const {
  constexpr std::uint64_t kWorthCopying = 1024;
  std::size_t drained = 0;
  std::unordered_map<Id, std::pair<std::size_t, std::size_t>> printed;  // Start and length.
  struct Open {
    const Id* next;  // Among its children.
    const Id* end;
    Id id;
    std::size_t start;
  };
  Buffer<Open> outer;
  const auto enter = [&](Id id) {
    const std::span<const Id> all = children(id);
    const Open open{all.data(), all.data() + all.size(), id, drained + text.size()};
    text.append(kept_text(id, false));
    return open;
  };
  if (!is_call(root)) {
    text.append(kept_text(root, true));
    return;
  }
  for (Open open = enter(root);;) {
    if (open.next == open.end) {
      text.push_back(')');
      if (outer.empty()) {
        return;
      }
      if (const Node& node = nodes_[open.id];
          node.text_bytes >= kWorthCopying && node.parents > 1 && open.start >= drained) {
        printed[open.id] = {open.start - drained, drained + text.size() - open.start};
      }
      open = outer[outer.size() - 1];
      outer.resize(outer.size() - 1);
      continue;
    }
    if (text.size() >= kPiece && drain) {
      drain({text.data(), text.size()});
      drained += text.size();
      text.clear();
      printed.clear();
    }
    const Id child = *open.next++;
    text.push_back(' ');
    if (const std::string* name = name_of(child)) {
      text.append(*name);
    } else if (std::is_null_pointer_v<decltype(name_of(child))> ? is_whole(child)
                                                                : !is_call(child)) {
      text.append(kept_text(child, true));
    } else if (const auto earlier =
                   nodes_[child].text_bytes < kWorthCopying ? printed.end() : printed.find(child);
               earlier != printed.end()) {
      const auto [start, length] = earlier->second;
      char* const copy = text.extend(length);
      std::copy_n(text.data() + start, length, copy);
    } else {
      outer.push_back(open);
      open = enter(child);
    }
  }
}

void TermDag::check_length(Id root) const {
  if (nodes_[root].text_bytes > kMaxTextBytes) {
    throw Error(fmt::format(
        "written out in full, this term is longer than the limit of {} MiB; --print-lets prints "
        "each shared subterm once",
        kMaxTextBytes >> 20));
  }
}

void TermDag::stream(Id root, const std::function<void(std::string_view)>& write) const {
  check_length(root);
  if (is_whole(root)) {
    write(kept_text(root, true));
    return;
  }
  Buffer<char> text;
  text.reserve(std::min<std::size_t>(nodes_[root].text_bytes, 2 * kPiece));
  print(root, text, [](Id) { return nullptr; }, write);
  write({text.data(), text.size()});
}

std::string TermDag::to_string(Id root) const {
  check_length(root);
  std::string text;
  text.reserve(nodes_[root].text_bytes);
  stream(root, [&](std::string_view piece) { text += piece; });
  return text;
}

std::string TermDag::to_string_with_lets(Id root) const {
  // Number the shared nodes in the order in which a walk from the root finishes them.
  std::map<Id, std::size_t> uses;
  std::vector<Id> finished;
  std::vector<std::pair<Id, std::size_t>> path = {{root, 0}};
  while (!path.empty()) {
    auto& [id, next] = path.back();
    if (next == nodes_[id].child_count) {
      finished.push_back(id);
      path.pop_back();
    } else if (const Id child = children(id)[next++]; ++uses[child] == 1) {
      path.emplace_back(child, 0);
    }
  }
  std::map<Id, std::string> names;
  const auto name_of = [&](Id id) -> const std::string* {
    const auto found = names.find(id);
    return found == names.end() ? nullptr : &found->second;
  };
  Buffer<char> text;
  for (const Id id : finished) {
    if (uses[id] > 1 && nodes_[id].child_count != 0) {
      const std::string name = fmt::format("$t{}", names.size());
      text.append(fmt::format("(let {} ", name));
      print(id, text, name_of);
      text.append(std::string_view(")\n"));
      names.emplace(id, name);
    }
  }
  print(root, text, name_of);
  return {text.begin(), text.end()};
}

}  // namespace roe
