#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/buffer.h"

namespace roe {

/// Terms that share their subterms. A node's children come before it, so nothing needs recursion.
class TermDag {
 public:
  using Id = std::uint32_t;

  /// The longest text that `to_string` gives.
  static constexpr std::uint64_t kMaxTextBytes = std::uint64_t{1} << 31;

  /// Orders the literals of one sort. Those that tie go by their text.
  using Rank = std::pair<std::int64_t, std::int64_t>;

  /// A leaf, printed as it is. `text`, like `add_call`'s `head`, must not point into this DAG.
  Id add_literal(std::string_view text, Rank rank = {});

  /// Printed as `(head children...)`.
  Id add_call(std::string_view head, std::span<const Id> children);

  std::size_t size() const { return nodes_.size(); }
  bool is_call(Id id) const { return nodes_[id].is_call; }
  std::string_view head(Id id) const {
    return {texts_.data() + nodes_[id].text + (is_call(id) ? 1 : 0), nodes_[id].head_bytes};
  }
  std::span<const Id> children(Id id) const {
    return std::span(children_).subspan(nodes_[id].first_child, nodes_[id].child_count);
  }

  /// egglog's order of terms: by head, then by the number of children, then by the children from
  /// the left. Equal subterms of `a` and `b` must have equal ids.
  bool precedes(Id a, Id b) const;

  /// The length of `to_string`, or anything over `kMaxTextBytes`.
  std::uint64_t text_bytes(Id id) const { return nodes_[id].text_bytes; }

  /// The term written out in full, which can be exponentially longer than the DAG. Throws `Error`
  /// if that is over `kMaxTextBytes`.
  std::string to_string(Id root) const;

  /// Passes the text of `to_string` to `write`, in pieces that end between tokens. Only one piece
  /// is in memory at a time.
  void stream(Id root, const std::function<void(std::string_view)>& write) const;

  /// Throws `Error` if the term's text is over `kMaxTextBytes`.
  void check_length(Id root) const;

  /// A `(let $tN ...)` line for each call with arguments that is used more than once, then the
  /// term.
  std::string to_string_with_lets(Id root) const;

 private:
  // A term of up to this many bytes keeps its whole text, and so is printed by one copy.
  static constexpr std::uint64_t kShortBytes = 160;

  struct Node {
    std::size_t text;  // Where its whole text starts if it is short, or else its `(` and head.
    std::size_t head_bytes;
    std::size_t first_child;
    std::uint32_t child_count;
    std::uint32_t text_bytes;  // Saturates just above the limit.
    bool is_call;
    std::uint8_t parents = 0;  // Saturates at 2.
    Rank rank = {};
  };

  bool is_whole(Id id) const { return !is_call(id) || nodes_[id].text_bytes <= kShortBytes; }
  std::string_view kept_text(Id id, bool whole) const;

  template <class NameOf>
  void print(Id root, Buffer<char>& text, const NameOf& name_of,
             const std::function<void(std::string_view)>& drain = {}) const;

  std::vector<Node> nodes_;
  std::vector<Id> children_;
  Buffer<char> texts_;
};

}  // namespace roe
