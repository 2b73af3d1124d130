// The commands that declare sorts, tables, rulesets and primitives.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lang/commands/interpreter.h"
#include "support/suggestion.h"
#include "syntax/keyword_options.h"

namespace roe::command {
namespace {

struct ContainerSyntax {
  std::string_view name;
  SortKind kind;
  std::size_t parameters;
  std::string_view usage;
};

constexpr std::array<ContainerSyntax, 7> kContainers = {{
    {"Vec", SortKind::Vec, 1, "(Vec Element)"},
    {"Set", SortKind::Set, 1, "(Set Element)"},
    {"MultiSet", SortKind::MultiSet, 1, "(MultiSet Element)"},
    {"Map", SortKind::Map, 2, "(Map Key Value)"},
    {"Pair", SortKind::Pair, 2, "(Pair First Second)"},
    {"Maybe", SortKind::Maybe, 1, "(Maybe Element)"},
    {"UnstableFn", SortKind::Function, 2, "(UnstableFn (Arguments...) Result)"},
}};

Symbol sort_name(Form name) { return name.symbol("the name of a sort"); }

std::vector<Symbol> sort_names(Form list, std::size_t begin, std::size_t end) {
  std::vector<Symbol> names;
  names.reserve(end - begin);
  for (std::size_t i = begin; i < end; ++i) {
    names.push_back(sort_name(list[i]));
  }
  return names;
}

std::vector<Symbol> parameter_sorts(Form list) {
  return sort_names(list.list("the argument sorts in parentheses"), 0, list.size());
}

void read_container(Form form, SortDeclaration& sort) {
  const auto* syntax = std::ranges::find(kContainers, form.head(), &ContainerSyntax::name);
  if (syntax == kContainers.end()) {
    std::vector<std::string_view> known;
    std::ranges::transform(kContainers, std::back_inserter(known), &ContainerSyntax::name);
    form.fail("expected a container: Vec, Set, MultiSet, Map, Pair, Maybe or UnstableFn" +
              suggestion(form.head(), known));
  }
  form.require_size(syntax->parameters + 1, syntax->parameters + 1, syntax->usage);
  sort.kind = syntax->kind;
  sort.parts = sort.kind == SortKind::Function ? parameter_sorts(form[1])
                                               : sort_names(form, 1, syntax->parameters);
  sort.parts.push_back(sort_name(form[syntax->parameters]));
}

void read_table_options(const KeywordOptions& options, TableDeclaration& table) {
  if (const std::optional<Form> cost = options[":cost"]) {
    table.cost = cost->count("a cost");
  }
  table.extractable = !options.has(":unextractable");
  table.hidden = options.has(":internal-hidden") || options.has(":internal-let");
}

void read_constructor_options(Form form, const KeywordOptions& options, TableDeclaration& table) {
  read_table_options(options, table);
  for (const Form item : form.items(1)) {
    table.commutes = item.is(":commutative") ? item.span() : table.commutes;
    table.associates = item.is(":associative") ? item.span() : table.associates;
  }
}

void read_function_options(Form form, TableDeclaration& table) {
  for (const Form item : form.items(4)) {
    if (item.is(":default")) {
      item.fail(
          ":default is no longer part of the language; `set` the first value in a rule, "
          "and let :merge keep the better one");
    }
    if (item.is(":on_merge")) {
      item.fail(
          ":on_merge is no longer part of the language; write a rule that matches the "
          "function, which fires whenever its value changes");
    }
  }
  const KeywordOptions options(
      form, 4, {":merge", ":cost"},
      {":no-merge", ":unextractable", ":internal-hidden", ":internal-let"});
  read_table_options(options, table);
  const std::optional<Form> merge = options[":merge"];
  if (merge && options.has(":no-merge")) {
    form.fail("a function takes :merge or :no-merge, not both");
  }
  if (merge) {
    table.merge = *merge;
  } else if (!options.has(":no-merge")) {
    table.older_form = form.span();
  }
}

void read_variants(Form list, std::size_t name, Declare& into) {
  for (const Form variant : list.items(name + 1)) {
    variant.list("a variant in parentheses").require_size(1, kAnySize, "(Variant Sorts...)");
    const std::size_t end = std::max<std::size_t>(1, first_keyword(variant));
    TableDeclaration table{variant[0].symbol("a function's name"), TableKind::Constructor,
                           sort_names(variant, 1, end), sort_name(list[name])};
    read_constructor_options(
        variant, {variant, end, {":cost"}, {":unextractable", ":commutative", ":associative"}},
        table);
    into.steps.emplace_back(std::move(table));
  }
}

// Appends the steps of a declaration that stands within another.
void read_inner(Form form, Declare& into) {
  Command inner = read_command(*find_command(form.head()), form);
  std::ranges::move(std::get<Declare>(inner.body).steps, std::back_inserter(into.steps));
}

template <class Read>
Declare as_far_as_it_goes(const Read& read) {
  Declare declared;
  try {
    read(declared);
  } catch (const Error& error) {
    declared.steps.emplace_back(error);
  }
  return declared;
}

std::string spelled_all(std::span<const Symbol> names) {
  std::string text;
  for (const Symbol name : names) {
    text += (text.empty() ? "" : " ") + spelled(name.text);
  }
  return text;
}

std::string table_text(const TableDeclaration& table) {
  const std::string start =
      fmt::format("{} ({})", spelled(table.name.text), spelled_all(table.parameters));
  const auto* merge = std::get_if<Symbol>(&table.merge);
  switch (table.kind) {
    case TableKind::Relation:
      return fmt::format("(relation {})", start);
    case TableKind::Constructor:
      return fmt::format("(constructor {} {} :cost {}{}{}{})", start, spelled(table.result.text),
                         table.cost, table.extractable ? "" : " :unextractable",
                         table.commutes ? " :commutative" : "",
                         table.associates ? " :associative" : "");
    default:
      return fmt::format("(function {} {} {})", start, spelled(table.result.text),
                         merge != nullptr ? fmt::format(":merge ({} old new)", spelled(merge->text))
                                          : ":no-merge");
  }
}

}  // namespace

Declare Declare::read_sort(Form form) {
  SortDeclaration sort{sort_name(form[1])};
  const bool is_container = form.size() > 2 && form[2].is_list();
  if (const auto table =
          KeywordOptions(form, is_container ? 3 : 2, {":internal-uf"})[":internal-uf"]) {
    sort.redirection = table->symbol("the name of a function");
  }
  if (is_container) {
    read_container(form[2], sort);
  }
  return {{std::move(sort)}};
}

Declare Declare::read_datatype(Form form) {
  return as_far_as_it_goes([form](Declare& declared) {
    declared.steps.emplace_back(SortDeclaration{sort_name(form[1])});
    read_variants(form, 1, declared);
  });
}

// The datatypes come first, so that all of them and the containers may refer to each.
Declare Declare::read_datatypes(Form form) {
  std::vector<Form> containers;
  std::vector<Form> plain;
  for (const Form item : form.items(1)) {
    item.list("a datatype in parentheses").require_size(1, kAnySize, "(Name variants...)");
    (item.head() == "sort" ? containers : plain).push_back(item);
  }
  return as_far_as_it_goes([&](Declare& declared) {
    for (const Form datatype : plain) {
      declared.steps.emplace_back(SortDeclaration{sort_name(datatype[0])});
    }
    for (const Form container : containers) {
      read_inner(container, declared);
    }
    for (const Form datatype : plain) {
      read_variants(datatype, 0, declared);
    }
  });
}

Declare Declare::read_table(Form form) {
  TableDeclaration table{form[1].symbol("a function's name"), TableKind::Relation,
                         parameter_sorts(form[2])};
  if (form.head() == "relation") {
    read_table_options({form, 3, {}, {":internal-hidden"}}, table);
  } else if (form.head() == "constructor") {
    table.kind = TableKind::Constructor;
    table.result = sort_name(form[3]);
    read_constructor_options(
        form,
        {form,
         4,
         {":cost"},
         {":unextractable", ":commutative", ":associative", ":internal-hidden", ":internal-let"}},
        table);
  } else {
    table.kind = TableKind::Function;
    table.result = sort_name(form[3]);
    read_function_options(form, table);
  }
  return {{std::move(table)}};
}

Declare Declare::read_ruleset(Form form) {
  RulesetDeclaration ruleset{form[1].symbol("a name")};
  if (form.head() != "ruleset") {
    std::vector<Symbol>& parts = ruleset.parts.emplace();
    for (const Form part : form.items(2)) {
      parts.push_back(part.symbol("a ruleset's name"));
    }
  }
  return {{std::move(ruleset)}};
}

// One parameter's sort may stand without parentheses.
Declare Declare::read_primitive(Form form) {
  return {{PrimitiveDeclaration{
      form[1].symbol("the primitive's name"),
      form[2].is_list() ? parameter_sorts(form[2]) : std::vector{sort_name(form[2])},
      sort_name(form[3]), form[4]}}};
}

Declare Declare::read_dynamic_costs(Form form) {
  Declare all = as_far_as_it_goes([form](Declare& declared) {
    for (const Form inner : form.items(1)) {
      const CommandRow* row = find_command(inner.head());
      if (row == nullptr || inner.head() == form.head() || row->has(CommandRow::Yields) ||
          row->has(CommandRow::ChangesRules) || !row->has(CommandRow::Declares) ||
          !row->has(CommandRow::SetsUp)) {
        inner.fail_expecting("a `datatype`, `datatype*` or `constructor`");
      }
      read_inner(inner, declared);
    }
  });
  for (auto& step : all.steps) {
    if (auto* table = std::get_if<TableDeclaration>(&step)) {
      table->has_dynamic_cost = true;
    } else if (auto* ruleset = std::get_if<RulesetDeclaration>(&step)) {
      ruleset->has_dynamic_cost = true;
    }
  }
  return all;
}

Execution Declare::check(Interpreter& in, Form /*form*/) const {
  const auto take = [&in]<class Declared>(const Declared& step) {
    if constexpr (std::is_same_v<Declared, Error>) {
      throw Error(step);
    } else {
      declare(in.context(), step);
    }
  };
  for (const auto& step : steps) {
    std::visit(take, step);
  }
  return {};
}

std::string Declare::to_text() const {
  if (const auto* table = std::get_if<TableDeclaration>(&steps.front())) {
    return table_text(*table);
  }
  if (const auto* ruleset = std::get_if<RulesetDeclaration>(&steps.front())) {
    return fmt::format("(ruleset {})", spelled(ruleset->name.text));
  }
  const auto& sort = std::get<SortDeclaration>(steps.front());
  const auto* syntax = std::ranges::find(kContainers, sort.kind, &ContainerSyntax::kind);
  return syntax == kContainers.end() ? fmt::format("(sort {})", spelled(sort.name.text))
                                     : fmt::format("(sort {} ({} {}))", spelled(sort.name.text),
                                                   syntax->name, spelled_all(sort.parts));
}

}  // namespace roe::command
