// The interpreter's commands that print.

#include <fmt/core.h>

#include "lang/commands/interpreter.h"
#include "lang/syntax/keyword_options.h"
#include "support/files.h"

namespace roe {
namespace {

std::uint64_t variant_count(const Values& values, Value count) {
  const std::int64_t number = values.to_i64(count.word);
  if (number < 0) {
    throw Error(fmt::format("cannot extract {} variants", number));
  }
  return static_cast<std::uint64_t>(number);
}

bool wants_csv(const std::optional<Form>& mode) {
  if (mode && !mode->is("csv") && !mode->is("default")) {
    mode->fail_expecting("`csv` or `default`");
  }
  return mode && mode->is("csv");
}

}  // namespace

void Interpreter::print(const printed::Output& output) const {
  if (options_.on_output) {
    options_.on_output(output);
  }
}

// Prints a best term without fetching the graph from a device. Returns false if it cannot.
bool Interpreter::print_from_device(const CompiledValues& value) {
  const SortId sort = value.sorts.front();
  const auto registers =
      printer_.takes_excerpts(sort) ? runner_.look_up(value.action) : std::nullopt;
  const std::optional<Excerpt> excerpt =
      registers ? runner_.cheapest_rows({&(*registers)[value.results.front()], 1}) : std::nullopt;
  if (excerpt) {
    print(printer_.best(sort, *excerpt));
  }
  return excerpt.has_value();
}

void Interpreter::print_extraction(Value value, std::uint64_t variants) {
  if (variants == 0) {
    constexpr std::size_t kMostKept = 8;
    print(printer_.best(value));
    context_.values().pool().pin(value.word);
    extracted_.push_back(value);
    if (extracted_.size() > kMostKept) {
      extracted_.erase(extracted_.begin());
    }
  } else {
    print(printed::Variants{std::move(printer_.variants({&value, 1}, variants).front())});
  }
}

std::vector<Value> Interpreter::extracted() const {
  std::vector<Value> values = extracted_;
  for (Value& value : values) {
    value.word = engine_.graph.canonical(value.sort, value.word);
  }
  return values;
}

Interpreter::Execution Interpreter::extract(Form form) {
  std::vector<Form> items;
  for (std::size_t i = 1; i < form.size(); ++i) {
    items.push_back(form[i]);
  }
  if (items.size() == 3 && (items[0].is(":variants") || items[1].is(":variants"))) {
    context_.note_older_form(form.span(), "write `(extract e :variants n)` as `(extract e n)`");
    items =
        items[0].is_keyword() ? std::vector{items[2], items[1]} : std::vector{items[0], items[2]};
  } else {
    form.require_size(2, 3, "(extract expression [variants])");
  }
  return [this, compiled = items.size() == 1
                               ? compile_values({{items[0], {}}})
                               : compile_values({{items[0], {}}, {items[1], kI64Sort}})] {
    if (compiled.sorts.size() == 1 && print_from_device(compiled)) {
      return;
    }
    const std::vector<Value> values = evaluate(compiled);
    print_extraction(values[0],
                     values.size() == 1 ? 0 : variant_count(context_.values(), values[1]));
  };
}

Interpreter::Execution Interpreter::multi_extract(Form form) {
  form.require_size(3, kAnySize, "(multi-extract variants expressions...)");
  std::vector<std::pair<Form, std::optional<SortId>>> expressions = {{form[1], kI64Sort}};
  for (std::size_t i = 2; i < form.size(); ++i) {
    expressions.emplace_back(form[i], std::nullopt);
  }
  return [this, evaluate = evaluator(expressions)] {
    const std::vector<Value> values = evaluate();
    const std::uint64_t count = variant_count(context_.values(), values[0]);
    print(printed::VariantLists{printer_.variants(std::span(values).subspan(1), count)});
  };
}

Interpreter::Execution Interpreter::print_size(Form form) {
  form.require_size(1, 2, "(print-size [function])");
  const EGraph& graph = engine_.graph;
  if (form.size() == 2) {
    return [this, &graph, table = scope_.names.table(form[1])] {
      print(printed::Size{graph.schema(table).name, runner_.state().live_rows(table)});
    };
  }
  return [this, &graph] {
    printed::Sizes sizes;
    for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
      if (const Schema& schema = graph.schema(TableId{index}); !schema.hidden) {
        sizes.rows[schema.name] = runner_.state().live_rows(TableId{index});
      }
    }
    print(sizes);
  };
}

Interpreter::Execution Interpreter::print_function(Form form) {
  form.require_size(2, kAnySize, "(print-function function [rows])");
  const TableId table = scope_.names.table(form[1]);
  const bool limited = form.size() > 2 && !form[2].is_keyword();
  const std::size_t most = limited ? form[2].count("a number of rows") : kAnySize;
  const KeywordOptions options(form, limited ? 3 : 2, {":file", ":mode"});
  const std::optional<Form> file = options[":file"];
  return [this, table, most, as_csv = wants_csv(options[":mode"]),
          path = file ? std::optional(path_in(*file)) : std::nullopt] {
    const printed::Output rows = printer_.rows(table, most, as_csv);
    if (path) {
      write_file(*path, printed::to_text(rows));
    } else {
      print(rows);
    }
  };
}

Interpreter::Execution Interpreter::print_stats(Form form) {
  const std::optional<Form> file = KeywordOptions(form, 1, {":file"})[":file"];
  if (file) {
    return [this, path = path_in(*file)] { write_file(path, printed::to_json(statistics_)); };
  }
  return [this] { print(statistics_); };
}

Interpreter::Execution Interpreter::output(Form form) {
  form.require_size(2, kAnySize, R"((output "path" expressions...))");
  std::vector<std::pair<Form, std::optional<SortId>>> expressions;
  for (std::size_t i = 2; i < form.size(); ++i) {
    expressions.emplace_back(form[i], std::nullopt);
  }
  return
      [this, path = options_.fact_directory / path_in(form[1]), evaluate = evaluator(expressions)] {
        std::string text;
        for (const Value value : evaluate()) {
          text += printed::to_text(printer_.best(value));
          if (text.size() > TermDag::kMaxTextBytes) {
            throw Error(fmt::format("together these terms are longer than the limit of {} MiB",
                                    TermDag::kMaxTextBytes >> 20));
          }
        }
        append_to_file(path, text);
      };
}

}  // namespace roe
