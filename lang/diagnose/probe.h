#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rewrite/run/runner.h"

namespace roe {

/// The value of each of a query's variables, or `kNoValue` for one that nothing binds.
using Assignment = std::vector<Word>;

std::vector<Word> words_of(std::span<const Var> vars, const Assignment& values);

/// A copy of the query without the atoms and computations that `is_dropped` selects by their spans.
Query without_items(Query query, const std::function<bool(Span)>& is_dropped);

/// Looks into a graph with queries that have been cut or edited, and adds nothing to it. A
/// computation whose arguments such a query no longer binds is left out.
class Probe {
 public:
  /// Without `calls_back`, the embedder's primitives are left out too.
  Probe(Engine& engine, Runner& runner, Poll poll, bool calls_back)
      : engine_(engine), runner_(runner), poll_(std::move(poll)), calls_back_(calls_back) {}

  Engine& engine() const { return engine_; }
  EGraph& graph() const { return engine_.graph; }

  bool leaves_out(const Primitive& primitive) const {
    return !calls_back_ && !primitive.is_pure() && (primitive.native || graph().has_embedder());
  }

  /// From now on, this variable must have this value.
  void pin(Var var, Word value) { pinned_ = {var, value}; }
  bool is_pinned(Var var) const { return pinned_ && pinned_->first == var; }

  /// The first `most` matches that use a row newer than `since`.
  std::vector<Assignment> matches(const Query& query, std::size_t most, Epoch since = 0) const;
  std::optional<Assignment> match(const Query& query) const;
  std::size_t count(const Query& query, std::size_t most) const;

  /// The registers of an action whose terms are only looked up: `kNoValue` for one that is absent.
  /// The register of an instruction that would change the graph is `kNoValue` too.
  std::vector<Word> look_up(const Action& action, Key inputs) const;

  /// A short term for a value, from the oldest nodes of its class.
  std::string term_text(Value value) const { return term_text(value, 0); }
  std::string call_text(std::string_view name, std::span<const SortId> sorts, Key words) const {
    return call_text(name, sorts, words, 0);
  }

  /// A few nodes of a class; or any other value itself.
  std::vector<std::string> node_texts(Value value) const;

 private:
  Query rebuilt(const Query& query, std::vector<Var>& bound) const;
  std::vector<RowPlace> nodes_by_age(Value a_class) const;
  std::string term_text(Value value, unsigned depth) const;
  std::string call_text(std::string_view name, std::span<const SortId> sorts, Key words,
                        unsigned depth) const;
  std::string row_text(RowPlace place, unsigned depth) const;

  Engine& engine_;
  Runner& runner_;
  Poll poll_;
  bool calls_back_;
  std::optional<std::pair<Var, Word>> pinned_;
};

}  // namespace roe
