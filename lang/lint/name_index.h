#pragma once

#include <map>

#include "lang/check/expressions.h"
#include "lang/lint/program_check.h"

namespace roe {

/// Lists what a program declares, and each place that names it.
class NameIndex {
 public:
  NameIndex(const Context& context, CheckedProgram& into) : context_(context), into_(into) {}

  /// The variables and primitives of one rule or command.
  void add(const Expressions& nodes);

  /// After a command has been checked: its other names, and the rules from this one on.
  void add(Form command, std::size_t first_rule);

  /// At the end: the primitives that the program could call.
  void add_primitives();

 private:
  std::size_t entry_for(Named::Kind kind, std::string_view name, Span place,
                        const std::function<std::string()>& signature);
  std::optional<std::size_t> entry_for(std::string_view name);
  std::size_t primitive_entry(std::string_view name);
  std::string signature_of(std::string_view name, std::span<const SortId> parameters,
                           std::optional<SortId> result, bool is_variadic = false) const;
  void mention(Span place, std::size_t entry, std::string call = {});

  const Context& context_;
  CheckedProgram& into_;
  std::map<std::tuple<const Source*, std::uint32_t, std::string>, std::size_t> entries_;
  std::map<std::string, Span, std::less<>> primitive_places_;
  std::set<std::pair<const Source*, std::uint32_t>> mentioned_;
};

}  // namespace roe
