#include "lang/api/handles.h"

#include <fmt/core.h>

#include <algorithm>

#include "egraph/values/big_numbers.h"
#include "egraph/values/value_text.h"
#include "lang/api/term_text.h"
#include "lang/check/declarations.h"
#include "support/stopwatch.h"
#include "support/suggestion.h"

namespace roe {

using detail::Access;

namespace {

// A graph's serial number is made from its address and the clock, which needs no global counter.
std::uint64_t new_serial(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) * 0x9E3779B97F4A7C15ULL +
         static_cast<std::uint64_t>(Clock::now().time_since_epoch().count());
}

template <class T>
void truncate_to(std::vector<T>& items, std::size_t size) {
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(std::min(size, items.size())),
              items.end());
}

}  // namespace

Handles::Handles(Context& context, bool adds_opaque)
    : context_(context), adds_opaque_(adds_opaque), serial_(new_serial(this)) {
  update();
}

// The handles are made anew, so that threads with a copy each do not share reference counts.
Handles::Handles(Context& context, const Handles& original)
    : context_(context),
      adds_opaque_(original.adds_opaque_),
      serial_(new_serial(this)),
      ancestors_(original.ancestors_),
      generations_(original.generations_) {
  ancestors_.push_back({original.serial_, context.graph().classes().size()});
  while (sorts_.size() < context.values().sort_count()) {
    add_sort(SortId{to_u32(sorts_.size())});
  }
  while (ops_.size() < std::min(original.ops_.size(), context.graph().table_count())) {
    const Op& op = original.ops_[ops_.size()];
    add_op(TableId{to_u32(ops_.size())}, Access::data(op).original.value_or(op));
  }
  update();
}

void Handles::update() {
  const EGraph& graph = context_.graph();
  if (graph.classes().size() < std::exchange(classes_at_update_, graph.classes().size())) {
    note_undone();
  }
  truncate_to(sorts_, graph.values().sort_count());
  truncate_to(first_classes_, sorts_.size());
  if (ops_.size() > graph.table_count()) {
    truncate_to(ops_, graph.table_count());
    // A `pop` may have gone back to a scope that the roe command saved, which has none of these.
    for (std::uint32_t index = 0; index < sorts_.size(); ++index) {
      add_opaque(SortId{index});
    }
  }
  while (sorts_.size() < graph.values().sort_count()) {
    add_sort(SortId{to_u32(sorts_.size())});
  }
  while (ops_.size() < graph.table_count()) {
    add_op(TableId{to_u32(ops_.size())});
  }
}

void Handles::note_undone() {
  const std::size_t kept = context_.graph().classes().size();
  const std::uint32_t number = generations_.back().number + 1;
  std::erase_if(generations_, [kept](Generation generation) { return generation.first >= kept; });
  generations_.push_back({kept, number});
  for (Ancestor& ancestor : ancestors_) {
    ancestor.classes = std::min(ancestor.classes, kept);
  }
}

std::uint64_t class_bits(std::span<const detail::Generation> generations, Word id) {
  const auto after = std::ranges::upper_bound(generations, id, {}, &detail::Generation::first);
  return std::uint64_t{std::prev(after)->number} << 32 | id;
}

void Handles::add_sort(SortId id) {
  const SortInfo& info = context_.values().sort(id);
  const Sort& added = sorts_.emplace_back(Access::sort({info.name, info.kind, index_of(id)}));
  first_classes_.push_back(info.is_class() ? Access::first_class(added, serial_) : Term());
  add_opaque(id);
}

void Handles::add_opaque(SortId id) {
  if (adds_opaque_ && sort(id).is_class() && !context_.scope.relation_sorts.contains(id)) {
    const std::string name = sort(id).opaque().name();
    if (context_.scope.names.kind_of(name).empty()) {
      declare_opaque_constructor(context_, name, id);
    }
  }
}

void Handles::add_op(TableId id, std::optional<Op> original) {
  const Schema& schema = context_.graph().schema(id);
  const Sort& result = sort(schema.result());
  detail::OpData data{
      .name = schema.name, .result = result, .hint = index_of(id), .original = std::move(original)};
  data.parameters.reserve(schema.arity());
  for (const SortId parameter : std::span(schema.columns).first(schema.arity())) {
    data.parameters.push_back(sort(parameter));
  }
  ops_.push_back(Access::op(std::move(data)));
}

Sort Handles::sort(std::string_view name) const {
  const Names& names = context_.scope.names;
  if (const auto* id = names.find<SortId>(name)) {
    return sort(*id);
  }
  throw Error(
      fmt::format("unknown sort `{}`{}", abbreviate(name), suggestion(name, names.all<SortId>())));
}

Op Handles::op(std::string_view name) const {
  const Scope& scope = context_.scope;
  if (const auto* id = scope.names.find<TableId>(name)) {
    return op(*id);
  }
  const std::span<const Overload> overloads = scope.catalog.overloads(name);
  if (overloads.size() == 1 && overloads.front().primitive.native &&
      overloads.front().repeated == 0) {
    return op(overloads.front().primitive);
  }
  if (!overloads.empty() || name == "unstable-fn") {
    return Op::overloaded(std::string(name));
  }
  std::vector<std::string_view> known = scope.names.all<TableId>();
  std::ranges::copy(scope.catalog.names(), std::back_inserter(known));
  throw Error(fmt::format("unknown function `{}`{}", abbreviate(name), suggestion(name, known)));
}

Op Handles::op(const Primitive& primitive) const {
  detail::OpData data{.name = std::string(primitive.name), .result = sort(primitive.result)};
  for (const SortId parameter : primitive.parameters) {
    data.parameters.push_back(sort(parameter));
  }
  return Access::op(std::move(data));
}

SortId Handles::id_of(const Sort& wanted) const {
  const std::uint32_t hint = Access::data(wanted).hint;
  if (hint < sorts_.size() && sorts_[hint] == wanted) {
    return SortId{hint};
  }
  const auto found = std::ranges::find(sorts_, wanted);
  if (found == sorts_.end()) {
    throw Error(fmt::format("these rules do not declare the sort `{}`", abbreviate(wanted.name())));
  }
  return SortId{static_cast<std::uint32_t>(found - sorts_.begin())};
}

std::optional<TableId> Handles::find_table(const Op& wanted) const {
  const std::uint32_t hint = Access::data(wanted).hint;
  if (hint < ops_.size() && ops_[hint] == wanted) {
    return TableId{hint};
  }
  const auto* named = context_.scope.names.find<TableId>(wanted.name());
  return named != nullptr && op(*named) == wanted ? std::optional(*named) : std::nullopt;
}

std::optional<TableId> Handles::table_of(const Op& wanted) const {
  const std::optional<TableId> table = find_table(wanted);
  const auto is_wanted = [&](const Overload& overload) {
    return overload.primitive.native && op(overload.primitive) == wanted;
  };
  if (!table && !Access::data(wanted).is_overloaded && op(wanted.name()) != wanted &&
      std::ranges::none_of(context_.scope.catalog.overloads(wanted.name()), is_wanted)) {
    throw Error(fmt::format("these rules declare `{}` with another signature than the term has",
                            abbreviate(wanted.name())));
  }
  return table;
}

Term Handles::leaf_term(Value value) const {
  const Values& values = context_.values();
  const auto big_integer = [this](mpz_srcptr number) {
    return Op::overloaded("from-string", sort(kBigIntSort))(mpz_class(number).get_str());
  };
  switch (values.sort(value.sort).kind) {
    case SortKind::Class:
      return Access::with_bits(first_classes_[index_of(value.sort)],
                               class_bits(generations_, value.word));
    case SortKind::Bool:
      return value.word != 0;
    case SortKind::I64:
      return values.to_i64(value.word);
    case SortKind::F64:
      return values.to_f64(value.word);
    case SortKind::String:
      return value.sort == kStringSort ? Term(values.to_string(value.word))
                                       : op(sort(value.sort).name())(values.to_string(value.word));
    case SortKind::BigInt:
      return big_integer(BigIntView(values, value.word).get());
    case SortKind::BigRat:
    case SortKind::Rational: {
      const BigRatView fraction(values, value.word);
      const mpz_srcptr above = mpq_numref(fraction.get());
      const mpz_srcptr below = mpq_denref(fraction.get());
      return value.sort == kRationalSort ? Op::overloaded("rational", sort(value.sort))(
                                               mpz_get_si(above), mpz_get_si(below))
                                         : Op::overloaded("bigrat", sort(value.sort))(
                                               big_integer(above), big_integer(below));
    }
    default:
      return {};
  }
}

Term Handles::container_term(Value container, std::vector<Term> elements) const {
  const Values& values = context_.values();
  if (values.sort(container.sort).kind == SortKind::Function) {
    elements.emplace(elements.begin(), values.callee(values.words(container.word)[0]).name);
    return Op::overloaded("unstable-fn", sort(container.sort))(std::move(elements));
  }
  return Op::overloaded(container_head(values, container.sort, container.word),
                        sort(container.sort))(std::move(elements));
}

Term Handles::term_of(Value value) const {
  const Values& values = context_.values();
  if (!values.sort(value.sort).is_container()) {
    return leaf_term(value);
  }
  const auto key_of = [](Value part) { return std::pair(part.sort, part.word); };
  std::map<std::pair<SortId, Word>, Term> built;
  for (std::vector<Value> pending = {value}; !pending.empty();) {
    const Value container = pending.back();
    const std::size_t before = pending.size();
    std::vector<Term> elements;
    for_each_element(values, container.sort, container.word, [&](SortId sort, Word word) {
      if (!values.sort(sort).is_container()) {
        elements.push_back(leaf_term({sort, word}));
      } else if (const auto found = built.find({sort, word}); found != built.end()) {
        elements.push_back(found->second);
      } else {
        pending.push_back({sort, word});
      }
    });
    if (pending.size() == before) {
      pending.pop_back();
      built.emplace(key_of(container), container_term(container, std::move(elements)));
    }
  }
  return built.at(key_of(value));
}

Term Handles::term_of(const LiveGraph& live, LiveGraph::NodeIndex node,
                      std::vector<Term> children) const {
  if (live.is_row(node)) {
    return Access::call(op(live.row_of(node).table), std::move(children));
  }
  return children.empty() ? term_of(live.value_of(node))
                          : container_term(live.value_of(node), std::move(children));
}

Term Handles::node_of(TableId table, RowId row) const {
  const EGraph& graph = context_.graph();
  const Schema& schema = graph.schema(table);
  std::vector<Term> arguments(schema.arity());
  for (std::uint32_t column = 0; column < arguments.size(); ++column) {
    arguments[column] = term_of({schema.columns[column], graph.table(table).value(row, column)});
  }
  return Access::call(op(table), std::move(arguments));
}

Value Handles::value_of(const Term& a_class) const {
  const detail::ClassNode& node = Access::class_of(a_class);
  const auto id = static_cast<Word>(Access::bits(a_class));
  const bool is_ours = node.graph == serial_ || std::ranges::any_of(ancestors_, [&](Ancestor from) {
                         return from.serial == node.graph && id < from.classes;
                       });
  if (!is_ours) {
    throw Error(fmt::format("{} is a class of another graph", brief(a_class)));
  }
  if (id >= context_.graph().classes().size() ||
      class_bits(generations_, id) != Access::bits(a_class)) {
    throw Error(fmt::format("{} no longer exists: a `pop`, or the end of an `optimize`, undid it",
                            brief(a_class)));
  }
  const SortId of = id_of(node.sort);
  return {of, context_.graph().readable_form(of, id)};
}

}  // namespace roe
