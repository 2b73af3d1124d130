#include "lang/lint/name_index.h"

#include <fmt/format.h>

#include "syntax/form_walk.h"

namespace roe {

std::string NameIndex::signature_of(std::string_view name, std::span<const SortId> parameters,
                                    std::optional<SortId> result, bool is_variadic) const {
  const auto name_of_sort = [this](SortId sort) {
    return sort == kAnySort ? "T" : context_.values().sort(sort).name;
  };
  std::string text = '(' + spelled(name);
  for (const SortId parameter : parameters) {
    text += ' ' + name_of_sort(parameter);
  }
  return text + (is_variadic ? "...)" : ")") + (result ? " -> " + name_of_sort(*result) : "");
}

std::size_t NameIndex::entry_for(Named::Kind kind, std::string_view name, Span place,
                                 const std::function<std::string()>& signature) {
  const auto [entry, is_new] =
      entries_.try_emplace({place.source, place.offset, std::string(name)}, into_.declared.size());
  if (is_new) {
    into_.declared.push_back({kind, std::string(name), signature(), place});
  }
  return entry->second;
}

// A later sort brings more overloads, so the list is made again at the end.
std::size_t NameIndex::primitive_entry(std::string_view name) {
  const auto defined = primitive_places_.find(name);
  return entry_for(Named::Kind::Primitive, name,
                   defined != primitive_places_.end() ? defined->second : Span(),
                   [] { return ""; });
}

void NameIndex::add_primitives() {
  constexpr std::size_t kMostOverloads = 20;
  for (const std::string_view name : context_.scope.catalog.names()) {
    const std::span overloads = context_.scope.catalog.overloads(name);
    std::vector<std::string> lines;
    for (const Overload& overload : overloads.first(std::min(overloads.size(), kMostOverloads))) {
      lines.push_back(signature_of(name, overload.primitive.parameters, overload.primitive.result,
                                   overload.repeated != 0));
    }
    if (!lines.empty()) {
      const std::size_t entry = primitive_entry(name);
      into_.declared[entry].signature = fmt::format(
          "{}{}", fmt::join(lines, "\n"), overloads.size() > kMostOverloads ? "\n..." : "");
    }
  }
}

std::optional<std::size_t> NameIndex::entry_for(std::string_view name) {
  using Kind = Named::Kind;
  const Names& names = context_.scope.names;
  const Span place = names.place_of(name);
  if (const auto* table = names.find<TableId>(name)) {
    const Schema& schema = context_.graph().schema(*table);
    const bool is_relation = schema.kind == TableKind::Relation;
    return entry_for(is_relation            ? Kind::Relation
                     : schema.is_function() ? Kind::Function
                                            : Kind::Constructor,
                     name, place, [&] {
                       return signature_of(
                           name, std::span(schema.columns).first(schema.arity()),
                           is_relation ? std::nullopt : std::optional(schema.result()));
                     });
  }
  if (const auto* global = names.find<Global>(name)) {
    return entry_for(Kind::Global, name, place, [&] {
      return spelled(name) + ": " + context_.values().sort(global->sort).name;
    });
  }
  if (names.meaning(name) != nullptr) {
    const bool is_sort = names.find<SortId>(name) != nullptr;
    return entry_for(is_sort ? Kind::Sort : Kind::Ruleset, name, place,
                     [&] { return (is_sort ? "sort " : "ruleset ") + spelled(name); });
  }
  return context_.scope.catalog.overloads(name).empty() ? std::nullopt
                                                        : std::optional(primitive_entry(name));
}

void NameIndex::mention(Span place, std::size_t entry, std::string call) {
  if (place.source != nullptr && mentioned_.emplace(place.source, place.offset).second) {
    into_.mentions.push_back({place, entry, std::move(call)});
  }
}

void NameIndex::add(const Expressions& nodes) {
  using Kind = Expressions::Node::Kind;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const Expressions::Node& node = nodes[id];
    if (node.place.source == nullptr || nodes.sort(id) == kAnySort) {
      continue;
    }
    const std::string_view text = node.place.text();
    if (node.kind == Kind::Variable || node.kind == Kind::Alias) {
      const Span first = nodes[node.kind == Kind::Alias ? node.subject : id].place;
      mention(node.place, entry_for(Named::Kind::Variable, text, first, [&] {
                return fmt::format("{}: {}", text, context_.values().sort(nodes.sort(id)).name);
              }));
    } else if (node.kind == Kind::Primitive) {
      const Primitive primitive = nodes.primitive(id);
      if (const std::size_t at = text.find(primitive.name); at != std::string_view::npos) {
        mention({node.place.source, to_u32(node.place.offset + at), to_u32(primitive.name.size())},
                primitive_entry(primitive.name),
                signature_of(primitive.name, primitive.parameters, primitive.result));
      }
    }
  }
}

void NameIndex::add(Form command, std::size_t first_rule) {
  if (command.head() == "primitive" && command.size() > 1) {
    primitive_places_.try_emplace(std::string(command[1].text()), command[1].span());
  }
  for_each_form(command, [this](Form form) {
    if (const std::optional<std::size_t> entry =
            form.is_name() ? entry_for(form.text()) : std::nullopt) {
      mention(form.span(), *entry);
    }
  });
  const RuleBook& rules = context_.engine.rules;
  for (std::size_t index = first_rule; index < rules.rule_count(); ++index) {
    const Rule& rule = rules[RuleId{to_u32(index)}].rule;
    if (!rule.name.empty()) {
      entry_for(Named::Kind::Rule, rule.name, rule.span, [] { return "rule"; });
    }
  }
}

}  // namespace roe
