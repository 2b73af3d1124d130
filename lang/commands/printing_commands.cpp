// The commands that print tables and figures.

#include "lang/commands/interpreter.h"
#include "lang/output/table_statistics.h"
#include "syntax/keyword_options.h"

namespace roe::command {
namespace {

std::optional<NamedFile> file_option(const KeywordOptions& options) {
  const std::optional<Form> path = options[":file"];
  return path ? std::optional(NamedFile(NamedFile::Use::Replace, *path)) : std::nullopt;
}

// Prints what `make` gives or, if the command names a file, writes its `view` there.
Execution print_or_write(Interpreter& in, const std::optional<NamedFile>& file,
                         std::string (*view)(const printed::Output&),
                         std::function<printed::Output()> make) {
  return [&in, view, make = std::move(make),
          path = file ? std::optional(in.path_of(*file)) : std::nullopt] {
    path ? in.rule_files().write(*path, view(make()), false) : in.print(make());
  };
}

}  // namespace

PrintSize PrintSize::read(Form form) {
  return {form.size() == 2 ? std::optional(form[1].symbol("a function's name")) : std::nullopt};
}

Execution PrintSize::check(Interpreter& in, Form /*form*/) const {
  return [&in, *this] {
    const EGraph& graph = in.engine().graph;
    if (table) {
      const TableId id = in.names().table(*table);
      in.print(printed::Size{graph.schema(id).name, in.runner().state().live_rows(id)});
      return;
    }
    printed::Sizes sizes;
    for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
      if (const Schema& schema = graph.schema(TableId{index}); !schema.hidden) {
        sizes.rows[schema.name] = in.runner().state().live_rows(TableId{index});
      }
    }
    in.print(sizes);
  };
}

PrintFunction PrintFunction::read(Form form) {
  const Symbol table = form[1].symbol("a function's name");
  const bool limited = form.size() > 2 && !form[2].is_keyword();
  const std::size_t most = limited ? form[2].count("a number of rows") : kAnySize;
  const KeywordOptions options(form, limited ? 3 : 2, {":file", ":mode"});
  const std::optional<Form> mode = options[":mode"];
  if (mode && !mode->is("csv") && !mode->is("default")) {
    mode->fail_expecting("`csv` or `default`");
  }
  return {table, most, mode && mode->is("csv"), file_option(options)};
}

Execution PrintFunction::check(Interpreter& in, Form /*form*/) const {
  return print_or_write(in, file, printed::to_text, [&in, *this] {
    return in.printer().rows(in.names().table(table), most_rows, as_csv);
  });
}

PrintStats PrintStats::read(Form form) { return {file_option({form, 1, {":file"}})}; }

Execution PrintStats::check(Interpreter& in, Form /*form*/) const {
  return print_or_write(in, file, printed::to_json, [&in] {
    return in.totals().statistics(Probe(in.engine(), in.runner(), in.runner().work_poll(), false),
                                  in.context().journal);
  });
}

Execution PrintTableStats::check(Interpreter& in, Form /*form*/) const {
  return [&in, *this] {
    const EGraph& graph = in.engine().graph;
    printed::TableStatistics statistics;
    if (table) {
      statistics.tables.push_back(table_statistics(graph, in.names().table(*table)));
    }
    for (std::uint32_t index = 0; !table && index < graph.table_count(); ++index) {
      statistics.tables.push_back(table_statistics(graph, TableId{index}));
    }
    std::ranges::sort(statistics.tables, {}, &printed::TableStatistics::Table::name);
    in.print(statistics);
  };
}

}  // namespace roe::command
