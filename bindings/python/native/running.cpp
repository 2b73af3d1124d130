// The methods of `Engine` that run rules and commands, with their outputs and reports.

#include <nanobind/stl/map.h>

#include "engine.h"
#include "roe/lang/command_runner.h"

namespace roe::python {
namespace {

// Makes an object of the module roe.printed from what a command printed.
class OutputConverter {
 public:
  explicit OutputConverter(const Rules& rules) : rules_(rules) {}

  nb::object operator()(const printed::BestTerm& best) const {
    return types_.attr("BestTerm")(parse(best.term), best.cost, best.lower_bound);
  }

  nb::object operator()(const printed::Variants& variants) const {
    return types_.attr("Variants")(parse(variants.terms));
  }

  nb::object operator()(const printed::VariantLists& variants) const {
    return types_.attr("VariantLists")(
        list_of(variants.lists, [this](const auto& terms) { return parse(terms); }),
        variants.lets ? parse(*variants.lets) : nb::list());
  }

  nb::object operator()(const printed::Size& size) const {
    return types_.attr("Size")(size.function, size.rows);
  }

  nb::object operator()(const printed::Sizes& sizes) const {
    return types_.attr("Sizes")(sizes.rows);
  }

  nb::object operator()(const printed::Rows& table) const {
    return types_.attr("Rows")(table.function, list_of(table.rows, [this](const auto& row) {
                                 return nb::make_tuple(
                                     parse(row.arguments),
                                     row.value ? parse(*row.value) : nb::make_tuple());
                               }));
  }

  nb::object operator()(const Explanation& chain) const { return to_python(chain); }

  nb::object operator()(const WhyNot& answer) const { return to_python(answer); }

  // Statistics and proofs.
  template <class Other>
  nb::object operator()(const Other& other) const {
    const nb::object read_json = nb::module_::import_("json").attr("loads");
    return types_.attr("Record")(lenient_text(printed::to_text(other)),
                                 read_json(lenient_text(printed::to_json(other))));
  }

 private:
  nb::object parse(const printed::TermText& term) const { return to_python(rules_.parse(term)); }

  nb::list parse(const std::vector<printed::TermText>& terms) const {
    return list_of(terms, [this](const printed::TermText& term) { return parse(term); });
  }

  const Rules& rules_;
  nb::object types_ = exported("printed");
};

nb::object report_object(const RunReport& report) {
  const nb::object tally_type = exported("Tally");
  const nb::object iteration_type = exported("Iteration");
  const nb::list rules =
      list_of(report.rules, [](const RuleInfo& rule) { return to_python(rule); });
  const auto tally = [&](std::size_t rule, const RunReport::Tally& of, const auto&... more) {
    return tally_type(rules[rule], of.matches, of.rows_added, of.unions, of.search_seconds,
                      of.apply_seconds, more...);
  };
  const auto iteration = [&](const RunReport::Iteration& step) {
    return iteration_type(
        step.ruleset, step.backend, step.changed, step.matches, step.rows, step.classes,
        step.search_seconds, step.apply_seconds, step.rebuild_seconds,
        list_of(step.rules, [&](const auto& rule) { return tally(rule.first, rule.second); }));
  };
  nb::list totals;
  for (const RunReport::Rule& rule : report.rules) {
    totals.append(tally(totals.size(), rule.total, rule.plan, rule.searches,
                        rule.matches_before_conditions,
                        rule.why_not ? to_python(*rule.why_not) : nb::none()));
  }
  const auto run_object = [&](const RunReport::Run& run) {
    return exported("Run")(list_of(run.iterations, iteration), lenient_text(run.advice),
                           list_of(run.cycles, [&](const auto& cycle) {
                             return list_of(
                                 cycle, [&](std::size_t rule) { return nb::object(rules[rule]); });
                           }));
  };
  return exported("RunReport")(totals, list_of(report.runs, run_object));
}

// As `run_long`, with a report of what the work did. With `is_detailed` unset, that is the
// cheapest.
template <class Work>
auto run_reported(Self self, const nb::dict& given, std::optional<bool> is_detailed,
                  const Work& work) {
  RunReport report;
  auto result = run_long(self, given, [&](Graph& graph, const Options& options) {
    graph.start_report(is_detailed.value_or(false), is_detailed.has_value()
                                                        ? RunReport::Findings::All
                                                        : RunReport::Findings::None);
    try {
      auto done = work(graph, options);
      report = graph.take_report();
      return done;
    } catch (...) {
      graph.take_report();
      throw;
    }
  });
  return std::pair(std::move(result), report_object(report));
}

nb::object run_commands(Self self, const Commands& commands, const nb::dict& given,
                        std::optional<bool> is_detailed,
                        const std::filesystem::path& fact_directory) {
  nb::list outputs;
  const auto [results, report] =
      run_reported(self, given, is_detailed, [&](Graph& graph, const Options& options) {
        // Terms are read at once, since a later `pop` may take their constructors away.
        const auto convert = [&](const printed::Output& output) {
          const nb::gil_scoped_acquire gil;
          outputs.append(std::visit(OutputConverter(graph.rules()), output));
        };
        // With lets, no term is refused for the length of its text.
        CommandRunner runner(
            graph, options,
            {.on_output = convert, .print_lets = true, .fact_directory = fact_directory});
        return runner.run(commands);
      });
  return exported("CommandResults")(
      outputs, list_of(results.warnings, lenient_text),
      list_of(results.stop_reasons, [](StopReason reason) { return name_of(reason); }), report);
}

}  // namespace

nb::object to_python(const WhyNot& answer) {
  nb::dict bindings;
  for (const auto& [name, term] : answer.bindings) {
    bindings[lenient_text(name)] = lenient_text(term);
  }
  return exported("WhyNot")(name_of(answer.reason), lenient_text(answer.rule),
                            lenient_text(answer.cause), lenient_text(answer.part),
                            to_python(answer.place), lenient_text(answer.matched), bindings,
                            list_of(answer.instead, lenient_text), lenient_text(answer.text));
}

void bind_running(nb::module_& module, nb::class_<Engine>& engine) {
  nb::class_<Syntax>(module, "Syntax")
      .def(nb::init<>())
      .def("open", [](Syntax& syntax) { syntax.open(); })
      .def("close", [](Syntax& syntax) { syntax.close(); })
      .def("word", [](Syntax& syntax, std::string_view text) { syntax.word(text); })
      .def("name", [](Syntax& syntax, std::string_view text) { syntax.name(text); })
      .def("literal", [](Syntax& syntax, nb::handle value) { syntax.literal(to_term(value)); });
  nb::class_<Commands>(module, "Commands")
      .def(nb::init<std::string>())
      .def(nb::init<const Syntax&>());
  engine.def("run_commands", run_commands, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("why_not",
           [](Self self, const std::string& rule, const nb::tuple& term) {
             const std::optional<Term> sought =
                 term.empty() ? std::nullopt : std::optional(to_term(term[0]));
             return to_python(Use(self)->why_not(rule, sought));
           })
      .def("run",
           [](Self self, const nb::dict& given, bool is_detailed) {
             const auto [result, report] = run_reported(
                 self, given, is_detailed,
                 [](Graph& graph, const Options& options) { return graph.run(options); });
             return nb::make_tuple(run_fields(result), report);
           })
      .def("execute", [](Self self, std::string_view commands, const nb::dict& given) {
        return run_long(self, given, [&](Graph& graph, const Options& options) {
          return graph.execute(commands, options);
        });
      });
}

}  // namespace roe::python
