// The methods of `Engine` that declare things, and list what has been declared.

#include "engine.h"

namespace roe::python {
namespace {

// Both take a `_RuleLabel`.
SourceLocation place_of(nb::handle rule) {
  return {nb::cast<std::filesystem::path>(rule.attr("file")).string(),
          nb::cast<std::size_t>(rule.attr("line")), 1};
}

RuleOptions to_rule_options(nb::handle rule) {
  return {.name = nb::cast<std::string>(rule.attr("name")),
          .ruleset = nb::cast<std::string>(rule.attr("ruleset")),
          .replace = static_cast<bool>(nb::bool_(rule.attr("replace"))),
          .place = place_of(rule)};
}

void bind_declaring(nb::class_<Engine>& engine) {
  engine
      .def("load_text", [](Self self, std::string_view text,
                           std::string_view name) { Use(self).rules().load_text(text, name); })
      .def("load_file",
           [](Self self, const std::filesystem::path& path) { Use(self).rules().load_file(path); })
      .def("load_shipped",
           [](Self self, std::string_view name) { Use(self).rules().load_shipped(name); })
      .def("add_sort",
           [](Self self, std::string_view name) { return Use(self).rules().add_sort(name); })
      .def("add_container",
           [](Self self, std::string_view name, std::string_view container,
              const std::vector<Sort>& elements) {
             const std::size_t kind =
                 position_of(container, {"Vec", "Set", "MultiSet", "Map", "Pair"});
             return Use(self).rules().add_sort(name, static_cast<Container>(kind), elements);
           })
      .def("add_text_sort",
           [](Self self, std::string_view name) { return Use(self).rules().add_text_sort(name); })
      .def("add_constructor",
           [](Self self, std::string_view name, const std::vector<Sort>& parameters,
              const Sort& result, std::uint32_t cost, bool extractable, bool commutative,
              bool associative) {
             return Use(self).rules().add_constructor(
                 name, parameters, result, {cost, extractable, commutative, associative});
           })
      .def("add_relation",
           [](Self self, std::string_view name, const std::vector<Sort>& parameters) {
             return Use(self).rules().add_relation(name, parameters);
           })
      .def("add_function",
           [](Self self, std::string_view name, const std::vector<Sort>& parameters,
              const Sort& result, const std::optional<Op>& merge) {
             return Use(self).rules().add_function(name, parameters, result, merge);
           })
      .def("add_primitive",
           [](Self self, const std::string& name, const std::string& description,
              const std::vector<Sort>& parameters, const Sort& result, bool reads_graph,
              bool is_variadic, const nb::object& function) {
             const std::string key = signature_of(Op(name, parameters, result));
             Op added = Use(self).rules().add_primitive(name, parameters, result,
                                                        python_primitive(key, result, reads_graph),
                                                        {reads_graph, is_variadic, description});
             self.p->callbacks[nb::cast(key)] = function;
             return added;
           })
      .def("add_analysis", [](Self self, const Sort& sort) {
        const Use graph(self);
        graph.rules().add_analysis(sort, python_analysis(sort));
      });
}

void bind_listing(nb::class_<Engine>& engine) {
  engine.def("sort", [](Self self, std::string_view name) { return Use(self).rules().sort(name); })
      .def("op", [](Self self, std::string_view name) { return Use(self).rules().op(name); })
      .def("global_value",
           [](Self self, std::string_view name) {
             return to_python(Use(self).rules().global(name));
           })
      .def("parse", [](Self self,
                       std::string_view text) { return to_python(Use(self).rules().parse(text)); })
      .def("list_sorts", [](Self self) { return Use(self).rules().list_sorts(); })
      .def("list_ops", [](Self self) { return Use(self).rules().list_ops(); })
      .def("list_tables",
           [](Self self) {
             const nb::object type = exported("TableInfo");
             return list_of(Use(self).rules().list_tables(), [&](const TableInfo& table) {
               return type(Op(table.op), table.is_function, table.is_hidden, table.is_extractable,
                           table.cost, table.rows);
             });
           })
      .def("list_rules",
           [](Self self) {
             return list_of(Use(self).rules().list_rules(),
                            [](const RuleInfo& rule) { return to_python(rule); });
           })
      .def("list_globals", [](Self self) { return to_dict(Use(self).rules().list_globals()); });
}

}  // namespace

nb::object to_python(const RuleInfo& rule) {
  return exported("RuleInfo")(lenient_text(rule.name), rule.is_named, rule.arrow, rule.ruleset,
                              to_python(rule.place), lenient_text(rule.text));
}

void bind_rules(nb::class_<Engine>& engine) {
  bind_declaring(engine);
  bind_listing(engine);
  engine
      .def("infer_sorts",
           [](Self self, const std::vector<Term>& facts, nb::handle rule) {
             return Use(self).rules().infer_sorts(facts, place_of(rule));
           })
      .def("add_rewrite",
           [](Self self, const Term& left, nb::handle right, std::vector<Term> when, bool subsume,
              nb::handle rule) {
             RuleOptions options = to_rule_options(rule);
             options.when = std::move(when);
             options.subsume = subsume;
             Use(self).rules().add_rewrite(left, to_term(right), options);
           })
      .def("add_rule",
           [](Self self, const std::vector<Term>& facts, const std::vector<Term>& actions,
              nb::handle rule) {
             Use(self).rules().add_rule(facts, actions, to_rule_options(rule));
           })
      .def("remove_rule", [](Self self, std::string_view name, std::string_view ruleset) {
        Use(self).rules().remove_rule(name, ruleset);
      });
}

}  // namespace roe::python
