#include "roe/lang/printed.h"

#include <fmt/format.h>

#include <array>

#include "egraph/term_dag.h"
#include "support/csv.h"
#include "support/json_writer.h"
#include "syntax/reader.h"

namespace roe::printed {
namespace {

void write_block(const std::vector<TermText>& items, const std::string& indent,
                 const Writer& write) {
  write(indent + "(\n");
  for (const TermText& item : items) {
    write(indent + "   ");
    item.write(write);
    write("\n");
  }
  write(indent + ")\n");
}

std::string text_of(const Explanation& explanation) { return explanation.to_text(); }
std::string text_of(const proof::ProofText& proof) { return proof.to_text(); }
std::string text_of(const WhyNot& answer) { return answer.text; }
std::string text_of(const Size& size) { return fmt::format("{}\n", size.rows); }

std::string text_of(const Sizes& sizes) {
  std::vector<std::string> lines;
  lines.reserve(sizes.rows.size());
  for (const auto& [name, rows] : sizes.rows) {
    lines.push_back(fmt::format("({} {})", spelled(name), rows));
  }
  return fmt::format("({})\n", fmt::join(lines, "\n "));
}

std::string text_of(const Statistics& statistics) {
  std::string text = "Overall statistics:\n";
  for (const auto& [name, totals] : statistics.rulesets) {
    text +=
        fmt::format("Ruleset {}: {} iterations, search {:.3f}s, apply {:.3f}s, rebuild {:.3f}s\n",
                    name.empty() ? "(default)" : name, totals.iterations, totals.search_seconds,
                    totals.apply_seconds, totals.rebuild_seconds);
  }
  for (const Statistics::Rule& rule : statistics.rules) {
    text += fmt::format(
        "Rule {}: search and apply {:.3f}s, num matches {}, before conditions {}, searches {}\n",
        rule.name, rule.seconds, rule.matches, rule.matches_before_conditions, rule.searches);
  }
  return text;
}

std::string text_of(const TableStatistics::Degrees& degrees) {
  const std::string targets = fmt::format("{}", fmt::join(degrees.targets, " "));
  return fmt::format(
      "({} {} (min {}) (p25 {:.4f}) (median {:.4f}) (mean {:.4f}) (p75 {:.4f}) (max {}))",
      degrees.source, degrees.targets.size() == 1 ? targets : '(' + targets + ')', degrees.least,
      degrees.quartiles[0], degrees.quartiles[1], degrees.mean, degrees.quartiles[2], degrees.most);
}

std::string text_of(const TableStatistics& statistics) {
  std::vector<std::string> tables;
  for (const TableStatistics::Table& table : statistics.tables) {
    std::string text = fmt::format("({}\n   (size {})\n   (columns", table.name, table.rows);
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      text += fmt::format("\n     ({} {} {})", i, table.columns[i].first, table.columns[i].second);
    }
    text += table.degrees.empty() ? "" : ")\n   (out-degrees";
    for (const TableStatistics::Degrees& degrees : table.degrees) {
      text += "\n     " + text_of(degrees);
    }
    tables.push_back(text + "))");
  }
  return fmt::format("({})\n", fmt::join(tables, "\n "));
}

template <class Kind>
void write_text_of(const Kind& output, const Writer& write) {
  write(text_of(output));
}

void write_text_of(const BestTerm& best, const Writer& write) {
  best.term.write(write);
  write("\n");
}

void write_text_of(const Rows& table, const Writer& write) {
  const auto write_cell = [&](const TermText& term, std::string_view lead) {
    write(table.as_csv ? "," : lead);
    table.as_csv ? write(csv_field(term.to_string())) : term.write(write);
  };
  write(table.as_csv ? "" : "(\n");
  const std::string start =
      table.as_csv ? csv_field(table.function, true) : "   (" + spelled(table.function);
  for (const Rows::Row& row : table.rows) {
    write(start);
    for (const TermText& argument : row.arguments) {
      write_cell(argument, " ");
    }
    write(table.as_csv ? "" : ")");
    if (const std::optional<TermText>& value = row.value) {
      write_cell(*value, " -> ");
    }
    write("\n");
  }
  write(table.as_csv ? "" : ")\n");
}

void write_text_of(const Variants& variants, const Writer& write) {
  write_block(variants.terms, "", write);
}

void write_text_of(const VariantLists& variants, const Writer& write) {
  if (variants.lets) {
    write("(let (\n");
    for (std::size_t number = 0; number < variants.lets->size(); ++number) {
      write(fmt::format("   (?t{} ", number));
      (*variants.lets)[number].write(write);
      write(")\n");
    }
    write(" )\n ");
  }
  write("(\n");
  for (const std::vector<TermText>& list : variants.lists) {
    write_block(list, "   ", write);
  }
  write(variants.lets ? " ))\n" : ")\n");
}

auto term_json(const TermText& term, JsonWriter& json) {
  return [&] { json.string([&](const Writer& piece) { term.write(piece); }); };
}

auto terms_json(const std::vector<TermText>& terms, JsonWriter& json) {
  return json.each(terms, [&](const TermText& term) { json.write(term_json(term, json)); });
}

void write_json_of(const BestTerm& best, JsonWriter& json) {
  const bool is_bounded = best.lower_bound.has_value();
  json.object({{"command", "extract"},
               {"cost", best.cost},
               {"lower_bound", best.lower_bound, is_bounded},
               {"optimal", best.lower_bound == best.cost, is_bounded},
               {"term", term_json(best.term, json)}});
}

void write_json_of(const Variants& variants, JsonWriter& json) {
  json.object({{"command", "extract"}, {"variants", terms_json(variants.terms, json)}});
}

void write_json_of(const VariantLists& variants, JsonWriter& json) {
  const auto list = [&](const std::vector<TermText>& terms) {
    json.write(terms_json(terms, json));
  };
  json.object({{"command", "multi-extract"}, {"variants", json.each(variants.lists, list)}}, [&] {
    if (variants.lets) {
      json.field({"lets", terms_json(*variants.lets, json)});
    }
  });
}

void write_json_of(const Size& size, JsonWriter& json) {
  json.object({{"command", "print-size"}, {"function", size.function}, {"size", size.rows}});
}

void write_json_of(const Sizes& sizes, JsonWriter& json) {
  json.object({{"command", "print-size"}, {"sizes", sizes.rows}});
}

void write_json_of(const Rows& table, JsonWriter& json) {
  const auto rows = json.each(table.rows, [&](const Rows::Row& row) {
    json.object({{"arguments", terms_json(row.arguments, json)},
                 {"value", term_json(row.value.value_or(TermText("()")), json)}});
  });
  json.object({{"command", "print-function"}, {"function", table.function}, {"rows", rows}});
}

void write_json_of(const Statistics& statistics, JsonWriter& json) {
  const auto rulesets = json.each(statistics.rulesets, [&](const auto& entry) {
    const auto& [name, totals] = entry;
    json.object({{"ruleset", name},
                 {"iterations", totals.iterations},
                 {"search_seconds", totals.search_seconds},
                 {"apply_seconds", totals.apply_seconds},
                 {"rebuild_seconds", totals.rebuild_seconds}});
  });
  const auto rules = json.each(statistics.rules, [&](const Statistics::Rule& rule) {
    json.object({{"rule", rule.name},
                 {"matches", rule.matches},
                 {"seconds", rule.seconds},
                 {"searches", rule.searches},
                 {"matches_before_conditions", rule.matches_before_conditions}});
  });
  json.object({{"command", "print-stats"}, {"rulesets", rulesets}, {"rules", rules}});
}

void write_json_of(const TableStatistics& statistics, JsonWriter& json) {
  const auto column = [&](const auto& of) {
    json.object({{"sort", of.first}, {"distinct", of.second}});
  };
  const auto degrees = [&](const TableStatistics::Degrees& of) {
    json.object({{"source", of.source},
                 {"targets", of.targets},
                 {"min", of.least},
                 {"p25", of.quartiles[0]},
                 {"median", of.quartiles[1]},
                 {"mean", of.mean},
                 {"p75", of.quartiles[2]},
                 {"max", of.most}});
  };
  const auto tables = json.each(statistics.tables, [&](const TableStatistics::Table& table) {
    json.object({{"function", table.name},
                 {"size", table.rows},
                 {"columns", json.each(table.columns, column)},
                 {"out_degrees", json.each(table.degrees, degrees)}});
  });
  json.object({{"command", "print-table-stats"}, {"tables", tables}});
}

void write_json_of(const proof::ProofText& proof, JsonWriter& json) {
  const auto steps = json.each(proof.steps, [&](const proof::ProofText::Line& step) {
    json.object({{"claim", step.claim},
                 {"reason", step.reason},
                 {"rule", unless_empty(step.rule)},
                 {"place", step.place},
                 {"substitution", step.substitution},
                 {"premises", step.premises},
                 {"assumptions", step.assumptions}});
  });
  json.object({{"command", "prove"}, {"terms", proof.terms}, {"steps", steps}});
}

void write_json_of(const Explanation& explanation, JsonWriter& json) {
  static constexpr std::array kReasons = {"rule", "union", "reordering", "analysis"};
  const auto steps = json.each(explanation.steps, [&](const Explanation::Step& step) {
    const bool is_rule = step.reason == Explanation::Reason::Rule;
    json.object({{"term", step.term},
                 {"position", step.position},
                 {"reason", kReasons.at(static_cast<std::size_t>(step.reason))},
                 {"rule", is_rule ? std::optional(step.rule) : std::nullopt},
                 {"place", step.place},
                 {"reversed", step.is_reversed},
                 {"facts", step.facts},
                 {"substitution", step.substitution}});
  });
  json.object({{"command", "explain"}, {"start", explanation.start}, {"steps", steps}});
}

void write_json_of(const WhyNot& answer, JsonWriter& json) {
  json.object({{"command", "why-not"},
               {"rule", answer.rule},
               {"reason", name_of(answer.reason)},
               {"cause", answer.cause},
               {"part", answer.part},
               {"place", answer.place},
               {"matched", answer.matched},
               {"bindings", answer.bindings},
               {"instead", answer.instead}});
}

std::string collect(void (*write_form)(const Output&, const Writer&), const Output& output) {
  std::string text;
  write_form(output, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

TermText::TermText(std::shared_ptr<const TermDag> dag, std::uint32_t root, bool uses_lets)
    : text_(uses_lets ? dag->to_string_with_lets(root) : ""), dag_(std::move(dag)), root_(root) {
  if (!uses_lets) {
    dag_->check_length(root);
  }
}

std::uint64_t TermText::size() const {
  return text_.empty() ? dag_->text_bytes(root_) : text_.size();
}

std::string TermText::to_string() const { return text_.empty() ? dag_->to_string(root_) : text_; }

void TermText::write(const Writer& write) const {
  text_.empty() ? dag_->stream(root_, write) : write(text_);
}

void write_text(const Output& output, const Writer& write) {
  std::visit([&](const auto& kind) { write_text_of(kind, write); }, output);
}

void write_json(const Output& output, const Writer& write) {
  JsonWriter json(write);
  std::visit([&](const auto& kind) { write_json_of(kind, json); }, output);
  write("\n");
}

std::string to_text(const Output& output) { return collect(write_text, output); }
std::string to_json(const Output& output) { return collect(write_json, output); }

}  // namespace roe::printed
