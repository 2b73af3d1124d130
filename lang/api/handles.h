#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "extract/tree/live_graph.h"
#include "lang/api/term_parts.h"
#include "lang/check/scope.h"

namespace roe {

/// What a class's term holds: its id, and above that its generation.
std::uint64_t class_bits(std::span<const detail::Generation> generations, Word id);

/// The public handles on one engine's sorts, tables and classes, and the way back from them.
class Handles {
 public:
  /// `context` must outlive the handles. With `adds_opaque`, each class sort gets its opaque
  /// constructor.
  Handles(Context& context, bool adds_opaque);

  /// For an engine that is a copy of `original`'s. Classes that were handed out there serve here.
  Handles(Context& context, const Handles& original);

  /// Takes in what one command has declared or popped.
  void update();

  /// Call when the graph has gone back to an earlier state. Classes made since then are no longer
  /// accepted, even once their ids are in use again.
  void note_undone();

  const Sort& sort(SortId id) const { return sorts_[index_of(id)]; }
  const Op& op(TableId id) const { return ops_[index_of(id)]; }

  /// These throw `Error`, with a suggestion, for a name that is not declared.
  Sort sort(std::string_view name) const;
  Op op(std::string_view name) const;

  /// These throw `Error` if nothing here has the handle's name and signature.
  SortId id_of(const Sort& sort) const;
  /// Nothing for a primitive.
  std::optional<TableId> table_of(const Op& op) const;

  /// Nothing for a primitive, or where `table_of` would throw.
  std::optional<TableId> find_table(const Op& op) const;

  /// A class, a literal, or the call that makes a container or a big number.
  Term term_of(Value value) const;

  /// The term that a node heads, from the terms of its children.
  Term term_of(const LiveGraph& live, LiveGraph::NodeIndex node, std::vector<Term> children) const;

  /// A row's call.
  Term node_of(TableId table, RowId row) const;

  std::span<const detail::Generation> generations() const { return generations_; }

  /// The op with exactly this primitive's signature.
  Op op(const Primitive& primitive) const;

  /// In its `EGraph::readable_form`. Throws `Error` for a class of another graph, or one that was
  /// popped.
  Value value_of(const Term& a_class) const;

 private:
  struct Ancestor {
    std::uint64_t serial;
    std::size_t classes;
  };

  using Generation = detail::Generation;

  void add_sort(SortId id);
  void add_opaque(SortId id);
  void add_op(TableId id, std::optional<Op> original = {});
  Term leaf_term(Value value) const;
  Term container_term(Value container, std::vector<Term> elements) const;

  Context& context_;
  bool adds_opaque_;
  std::uint64_t serial_;
  std::vector<Ancestor> ancestors_;
  std::vector<Generation> generations_ = {{0, 0}};
  std::size_t classes_at_update_ = 0;
  std::vector<Sort> sorts_;
  std::vector<Term> first_classes_;  // By sort.
  std::vector<Op> ops_;              // By table.
};

}  // namespace roe
