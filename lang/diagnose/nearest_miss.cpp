// The items of a left side are added in the order of its text, conditions last, until one fails.
// That item need not be the wrong one, so single edits are then tried on it and on those before it:
// two arguments swapped, another table, an argument let go. The first edit that gives a match is
// the answer. The edits that least often match by chance come first.

#include "lang/diagnose/nearest_miss.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace roe {
namespace {

// For each kind of edit and each extent of the query.
constexpr std::size_t kMostEdits = 300;

bool is_same(Span a, Span b) { return a.source == b.source && a.offset == b.offset; }

std::string quoted(Span span) { return '`' + abbreviate(on_one_line(span.text())) + '`'; }

class MissFinder {
 public:
  MissFinder(const Probe& probe, const Query& query, const RuleText& text)
      : probe_(probe),
        graph_(probe.graph()),
        query_(query),
        text_(text),
        sorts_(variable_sorts(graph_, query)) {
    for (const Query::Atom& atom : query.atoms) {
      items_.push_back(atom.span);
    }
    for (const Query::Computation& computation : query.computations) {
      items_.insert(items_.end(), computation.span.source != nullptr ? 1 : 0, computation.span);
    }
    // A primitive comes after its arguments, and a table before them.
    std::ranges::sort(items_, {}, [&](Span item) {
      const bool is_late = is_condition(query, text, item);
      const bool is_table = atom_at(query_, item) != nullptr && !is_late;
      return std::tuple(is_late, is_table ? item.offset : item.offset + item.length, item.length);
    });
  }

  Miss find() {
    const auto counts = std::views::iota(std::size_t{0}, items_.size() + 1);
    const auto failing = std::ranges::partition_point(
        counts, [&](std::size_t count) { return probe_.match(first(count)).has_value(); });
    if (failing == counts.begin() || failing == counts.end()) {
      return unequal_constants();
    }
    held_ = *failing - 1;
    const Query::Atom* const atom = atom_at(query_, items_[held_]);
    if (std::optional<Miss> earlier = atom == nullptr ? wrong_source() : std::nullopt) {
      return *std::move(earlier);
    }
    Miss miss = atom == nullptr ? failed_primitive() : failed_table(*atom);
    miss.is_condition =
        miss.is_condition ||
        (is_condition(query_, text_, items_[held_]) &&
         (atom == nullptr || contains(text_.when.value_or(text_.whole).span(), miss.place)));
    return miss;
  }

 private:
  using Edits = std::optional<Miss> (MissFinder::*)(const Query& extent, std::size_t atom);

  static const Query::Atom* atom_at(const Query& query, Span span) {
    const auto found =
        std::ranges::find_if(query.atoms, [&](auto& atom) { return is_same(atom.span, span); });
    return found != query.atoms.end() ? &*found : nullptr;
  }

  Query first(std::size_t count) const {
    return without_items(query_, [&](Span span) {
      return std::ranges::any_of(std::span(items_).subspan(count),
                                 [&](Span item) { return is_same(item, span); });
    });
  }

  static Query without(const Query& query, Span part) {
    return without_items(query, [&](Span span) { return contains(part, span); });
  }

  Form form_of(Span span) const { return form_around(text_.whole, span); }
  Span with_equation(Span span) const {
    return text_.equation_of(span).value_or(form_of(span)).span();
  }

  // An equation of two names or literals is no item. It only makes them one variable.
  std::optional<Form> plain_equation(std::optional<Form> side = {}) const {
    for (const Form fact : text_.facts) {
      if (fact.head() == "=" && fact[1].size() == 0 && fact[2].size() == 0 &&
          (!side || fact[1].text() == side->text() || fact[2].text() == side->text())) {
        return fact;
      }
    }
    return std::nullopt;
  }

  Miss unequal_constants() const {
    const Span place = plain_equation().value_or(text_.whole[0]).span();
    return {place, fmt::format("{} does not hold", quoted(place)), true, items_};
  }

  // A match of all but the failing item or, if there is none, of the items before it.
  Miss match_without_failing(Span place) const {
    const Span failing = items_[held_];
    if (std::optional<Assignment> values = probe_.match(
            without_items(query_, [&](Span span) { return is_same(span, failing); }))) {
      return {place, "", false, {with_equation(failing)}, *std::move(values)};
    }
    return {place, "", false, blanks_from(held_),
            probe_.match(first(held_)).value_or(Assignment(query_.var_count, kNoValue))};
  }

  std::vector<Span> blanks_from(std::size_t count) const {
    std::vector<Span> blanks;
    for (const Span item : std::span(items_).subspan(count)) {
      blanks.push_back(with_equation(item));
    }
    return blanks;
  }

  // A primitive that computes a part of the pattern fails if its arguments are from the wrong rows.
  std::optional<Miss> wrong_source() {
    const bool is_in_pattern = !is_condition(query_, text_, items_[held_]);
    const std::optional<Miss> miss =
        is_in_pattern ? edited(items_.size(), &MissFinder::swapped) : std::nullopt;
    return miss || !is_in_pattern ? miss : edited(items_.size(), &MissFinder::renamed);
  }

  Miss failed_primitive() const {
    const auto& [primitive, vars, span] = *std::ranges::find_if(
        query_.computations,
        [&](auto& computation) { return is_same(computation.span, items_[held_]); });
    Miss miss = match_without_failing(with_equation(span));
    const std::vector<Word> words = words_of(std::span(vars).first(vars.size() - 1), miss.values);
    if (primitive.name.starts_with("callback@")) {
      miss.cause = "the rule's guard refuses each match";
      return miss;
    }
    const std::string call = probe_.call_text(primitive.name, primitive.parameters, words);
    const Word value = std::ranges::count(words, kNoValue) == 0
                           ? evaluate_once(graph_, primitive, words)
                           : kNoValue;
    miss.cause = fmt::format("{} does not hold for any match of the rest", quoted(miss.place));
    miss.instead = {value != kNoValue ? call + " is " + probe_.term_text({primitive.result, value})
                    : primitive.result == kUnitSort ? call + " is false"
                                                    : call + " has no value"};
    return miss;
  }

  Miss failed_table(const Query::Atom& failing) {
    if (graph_.table(failing.table).live() != 0) {
      for (const std::size_t count : {items_.size(), held_ + 1}) {
        for (const Edits edits : {&MissFinder::swapped, &MissFinder::renamed,
                                  &MissFinder::loosened_literal, &MissFinder::loosened}) {
          if (std::optional<Miss> miss = edited(count, edits)) {
            return *std::move(miss);
          }
        }
        if (count == held_ + 1) {
          break;
        }
      }
    }
    const Schema& schema = graph_.schema(failing.table);
    const bool is_empty = graph_.table(failing.table).live() == 0;
    Miss miss = match_without_failing(is_empty ? form_of(failing.span)[0].span() : failing.span);
    miss.cause =
        fmt::format(fmt::runtime(is_empty ? "`{}` has no rows" : "no row of `{}` fits here"),
                    abbreviate(schema.name));
    if (const Word result = miss.values[failing.vars.back()];
        result != kNoValue && !schema.is_function()) {
      miss.instead = probe_.node_texts({schema.result(), result});
    }
    return miss;
  }

  // Tries one kind of edit on the first `count` items, from the failing one backwards.
  std::optional<Miss> edited(std::size_t count, Edits edits) {
    const Query extent = first(count);
    edits_left_ = kMostEdits;
    for (const Span item : std::span(items_).first(held_ + 1) | std::views::reverse) {
      const Query::Atom* const atom = atom_at(extent, item);
      if (atom == nullptr || form_of(item).size() != atom->vars.size()) {
        continue;
      }
      if (std::optional<Miss> miss =
              (this->*edits)(extent, static_cast<std::size_t>(atom - extent.atoms.data()))) {
        std::ranges::copy(blanks_from(count), std::back_inserter(miss->blanks));
        return miss;
      }
    }
    return std::nullopt;
  }

  std::optional<Assignment> try_edit(const Query& edited) {
    if (edits_left_ == 0) {
      return std::nullopt;
    }
    --edits_left_;
    return probe_.match(edited);
  }

  std::string row_of(const Query::Atom& atom, const Assignment& values) const {
    const Schema& schema = graph_.schema(atom.table);
    return probe_.call_text(schema.written_name(), schema.columns,
                            words_of(std::span(atom.vars).first(schema.arity()), values));
  }

  std::optional<Miss> swapped(const Query& extent, std::size_t index) {
    Query edited = extent;
    Query::Atom& atom = edited.atoms[index];
    const Schema& schema = graph_.schema(atom.table);
    for (std::uint32_t j = 1; j < schema.arity(); ++j) {
      for (std::uint32_t i = j; i-- > 0;) {
        std::swap(atom.vars[i], atom.vars[j]);
        const bool differs = schema.columns[i] == schema.columns[j] && atom.vars[i] != atom.vars[j];
        if (std::optional<Assignment> values = differs ? try_edit(edited) : std::nullopt) {
          const Span a = form_of(atom.span)[i + 1].span();
          const Span b = form_of(atom.span)[j + 1].span();
          return Miss{{a.source, a.offset, b.offset + b.length - a.offset},
                      fmt::format("it would match with {} and {} swapped", quoted(a), quoted(b)),
                      false,
                      {a, b},
                      *values,
                      {row_of(atom, *values)}};
        }
        std::swap(atom.vars[i], atom.vars[j]);
      }
    }
    return std::nullopt;
  }

  std::optional<Miss> renamed(const Query& extent, std::size_t index) {
    Query edited = extent;
    Query::Atom& atom = edited.atoms[index];
    const Schema& own = graph_.schema(atom.table);
    const auto is_alike = [&](const Schema& other) {
      return &other != &own && other.kind == own.kind && !other.is_generated() &&
             std::ranges::equal(std::span(other.columns).first(other.arity()),
                                std::span(own.columns).first(own.arity())) &&
             (own.kind == TableKind::Relation || other.result() == own.result());
    };
    for (std::uint32_t table = 0; table < graph_.table_count(); ++table) {
      atom.table = TableId{table};
      const bool may_fit =
          graph_.table(atom.table).live() != 0 && is_alike(graph_.schema(atom.table));
      if (std::optional<Assignment> values = may_fit ? try_edit(edited) : std::nullopt) {
        const Span head = form_of(atom.span)[0].span();
        return Miss{head,
                    fmt::format("the graph has `{}` here, and not {}",
                                abbreviate(graph_.schema(atom.table).name), quoted(head)),
                    false,
                    {head},
                    *values,
                    {row_of(atom, *values)}};
      }
    }
    return std::nullopt;
  }

  std::optional<Miss> loosened_literal(const Query& extent, std::size_t index) {
    return loosened(extent, index, true);
  }
  std::optional<Miss> loosened(const Query& extent, std::size_t index) {
    return loosened(extent, index, false);
  }

  // Puts a new variable in the place of one argument, or of the result.
  std::optional<Miss> loosened(const Query& extent, std::size_t index, bool takes_literals) {
    const Query::Atom& atom = extent.atoms[index];
    const Form form = form_of(atom.span);
    const std::optional<Form> equation = text_.equation_of(atom.span);
    for (std::size_t column = atom.vars.size(); column-- > 0;) {
      const bool is_result = column + 1 == atom.vars.size();
      const Var var = atom.vars[column];
      if ((var < extent.givens.size()) != takes_literals || (is_result && !equation) ||
          uses_of(extent, var) < 2) {
        continue;
      }
      const Form part = !is_result ? form[column + 1]
                                   : (*equation)[is_same((*equation)[1].span(), atom.span) ? 2 : 1];
      Query edited = extent;
      edited.atoms[index].vars[column] = edited.var_count++;
      if (std::optional<Assignment> values = try_edit(without(edited, part.span()))) {
        const std::optional<Form> condition = part.is_name() ? plain_equation(part) : std::nullopt;
        const Span place = condition.value_or(part).span();
        return Miss{
            place,
            fmt::format(fmt::runtime(condition ? "{} does not hold for any match of the rest"
                                               : "nothing here equals {}"),
                        quoted(place)),
            condition.has_value(),
            {place},
            *values,
            probe_.node_texts({sorts_[var], values->back()})};
      }
    }
    return std::nullopt;
  }

  std::size_t uses_of(const Query& query, Var var) const {
    std::size_t uses = var < query.givens.size() || probe_.is_pinned(var) ? 1 : 0;
    for (std::size_t item = 0; item < query.item_count(); ++item) {
      uses += static_cast<std::size_t>(std::ranges::count(query.vars_of(item), var));
    }
    return uses;
  }

  const Probe& probe_;
  EGraph& graph_;
  const Query& query_;
  const RuleText& text_;
  std::vector<SortId> sorts_;
  std::vector<Span> items_;
  std::size_t held_ = 0;  // So many of the items have a match together.
  std::size_t edits_left_ = 0;
};

}  // namespace

bool is_condition(const Query& query, const RuleText& text, Span item) {
  return (text.when && contains(text.when->span(), item)) ||
         std::ranges::none_of(query.atoms, [&](auto& atom) { return contains(atom.span, item); });
}

Miss nearest_miss(const Probe& probe, const Query& query, const RuleText& text) {
  return MissFinder(probe, query, text).find();
}

}  // namespace roe
