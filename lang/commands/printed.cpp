#include "lang/commands/printed.h"

#include <fmt/format.h>

#include <array>

#include "lang/commands/json_text.h"

namespace roe::printed {
namespace {

using Json = nlohmann::ordered_json;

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

void write_quoted(const TermText& term, const Writer& write) {
  write("\"");
  term.write([&](std::string_view piece) {
    const std::string quoted = json_text(Json(piece));
    write(std::string_view(quoted).substr(1, quoted.size() - 2));
  });
  write("\"");
}

template <class Item>
void write_quoted(const std::vector<Item>& items, const Writer& write) {
  write("[");
  for (const Item& item : items) {
    write(&item == items.data() ? "" : ",");
    write_quoted(item, write);
  }
  write("]");
}

std::string text_of(const Explanation& explanation) { return explanation.to_text(); }
std::string text_of(const proof::ProofText& proof) { return proof.to_text(); }
std::string text_of(const Size& size) { return fmt::format("{}\n", size.rows); }

std::string text_of(const Sizes& sizes) {
  std::vector<std::string> lines;
  lines.reserve(sizes.rows.size());
  for (const auto& [name, rows] : sizes.rows) {
    lines.push_back(fmt::format("({} {})", name, rows));
  }
  return fmt::format("({})\n", fmt::join(lines, "\n "));
}

std::string text_of(const Rows& table) {
  std::string lines;
  for (const Rows::Row& row : table.rows) {
    std::string line = table.as_csv ? csv_field(table.function, true) : "   (" + table.function;
    for (const std::string& argument : row.arguments) {
      line += table.as_csv ? ',' + csv_field(argument) : ' ' + argument;
    }
    line += table.as_csv ? "" : ")";
    if (row.value) {
      line += table.as_csv ? ',' + csv_field(*row.value) : " -> " + *row.value;
    }
    lines += line + '\n';
  }
  return table.as_csv ? lines : "(\n" + lines + ")\n";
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
    text += fmt::format("Rule {}: search and apply {:.3f}s, num matches {}\n", rule.name,
                        rule.seconds, rule.matches);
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

Json json_of(const Size& size) {
  return {{"command", "print-size"}, {"function", size.function}, {"size", size.rows}};
}
Json json_of(const Sizes& sizes) {
  return {{"command", "print-size"},
          {"sizes", Json::object_t(sizes.rows.begin(), sizes.rows.end())}};
}

Json json_of(const Rows& table) {
  Json rows = Json::array();
  for (const Rows::Row& row : table.rows) {
    rows.push_back({{"arguments", row.arguments}, {"value", row.value.value_or("()")}});
  }
  return {{"command", "print-function"}, {"function", table.function}, {"rows", std::move(rows)}};
}

Json json_of(const Statistics& statistics) {
  Json rulesets = Json::array();
  for (const auto& [name, totals] : statistics.rulesets) {
    rulesets.push_back({{"ruleset", name},
                        {"iterations", totals.iterations},
                        {"search_seconds", totals.search_seconds},
                        {"apply_seconds", totals.apply_seconds},
                        {"rebuild_seconds", totals.rebuild_seconds}});
  }
  Json rules = Json::array();
  for (const Statistics::Rule& rule : statistics.rules) {
    rules.push_back({{"rule", rule.name}, {"matches", rule.matches}, {"seconds", rule.seconds}});
  }
  return {
      {"command", "print-stats"}, {"rulesets", std::move(rulesets)}, {"rules", std::move(rules)}};
}

Json json_of(const TableStatistics& statistics) {
  Json tables = Json::array();
  for (const TableStatistics::Table& table : statistics.tables) {
    Json columns = Json::array();
    for (const auto& [sort, distinct] : table.columns) {
      columns.push_back({{"sort", sort}, {"distinct", distinct}});
    }
    Json degrees = Json::array();
    for (const TableStatistics::Degrees& of : table.degrees) {
      degrees.push_back({{"source", of.source},
                         {"targets", of.targets},
                         {"min", of.least},
                         {"p25", of.quartiles[0]},
                         {"median", of.quartiles[1]},
                         {"mean", of.mean},
                         {"p75", of.quartiles[2]},
                         {"max", of.most}});
    }
    tables.push_back({{"function", table.name},
                      {"size", table.rows},
                      {"columns", std::move(columns)},
                      {"out_degrees", std::move(degrees)}});
  }
  return {{"command", "print-table-stats"}, {"tables", std::move(tables)}};
}

Json json_of(const proof::ProofText& proof) {
  Json steps = Json::array();
  for (const proof::ProofText::Line& step : proof.steps) {
    steps.push_back({{"claim", step.claim},
                     {"reason", step.reason},
                     {"rule", step.rule.empty() ? Json() : Json(step.rule)},
                     {"place", place_json(step.place)},
                     {"substitution", step.substitution},
                     {"premises", step.premises},
                     {"assumptions", step.assumptions}});
  }
  return {{"command", "prove"}, {"terms", proof.terms}, {"steps", std::move(steps)}};
}

Json json_of(const Explanation& explanation) {
  constexpr std::array<std::string_view, 4> kReasons = {"rule", "union", "reordering", "analysis"};
  Json steps = Json::array();
  for (const Explanation::Step& step : explanation.steps) {
    steps.push_back({{"term", step.term},
                     {"position", step.position},
                     {"reason", kReasons.at(static_cast<std::size_t>(step.reason))},
                     {"rule", step.reason == Explanation::Reason::Rule ? Json(step.rule) : Json()},
                     {"place", place_json(step.place)},
                     {"reversed", step.is_reversed},
                     {"facts", step.facts},
                     {"substitution", step.substitution}});
  }
  return {{"command", "explain"}, {"start", explanation.start}, {"steps", std::move(steps)}};
}

template <class Kind>
void write_text_of(const Kind& output, const Writer& write) {
  write(text_of(output));
}

void write_text_of(const BestTerm& best, const Writer& write) {
  best.term.write(write);
  write("\n");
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

template <class Kind>
void write_json_of(const Kind& output, const Writer& write) {
  write(json_text(json_of(output)) + '\n');
}

void write_json_of(const BestTerm& best, const Writer& write) {
  write(fmt::format(R"({{"command":"extract","cost":{},)", best.cost));
  if (best.lower_bound) {
    write(fmt::format(R"("lower_bound":{},"optimal":{},)", *best.lower_bound,
                      *best.lower_bound == best.cost));
  }
  write(R"("term":)");
  write_quoted(best.term, write);
  write("}\n");
}

void write_json_of(const Variants& variants, const Writer& write) {
  write(R"({"command":"extract","variants":)");
  write_quoted(variants.terms, write);
  write("}\n");
}

void write_json_of(const VariantLists& variants, const Writer& write) {
  write(R"({"command":"multi-extract","variants":)");
  write_quoted(variants.lists, write);
  if (variants.lets) {
    write(R"(,"lets":)");
    write_quoted(*variants.lets, write);
  }
  write("}\n");
}

std::string collect(void (*write_form)(const Output&, const Writer&), const Output& output) {
  std::string text;
  write_form(output, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

TermText::TermText(std::shared_ptr<const TermDag> dag, TermDag::Id root)
    : dag_(std::move(dag)), root_(root) {
  dag_->check_length(root);
}

void TermText::write(const Writer& write) const {
  dag_ ? dag_->stream(root_, write) : write(text_);
}

// No term starts with a character that makes a spreadsheet run it, but a table's name can.
std::string csv_field(std::string_view text, bool is_name) {
  const bool is_formula = is_name && text.find_first_of("=+-@\t\r") == 0;
  if (!is_formula && text.find_first_of(",\"\r\n") == std::string_view::npos) {
    return std::string(text);
  }
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char c : text) {
    quoted.append(c == '"' ? 2 : 1, c);
  }
  return quoted + '"';
}

void write_text(const Output& output, const Writer& write) {
  std::visit([&](const auto& kind) { write_text_of(kind, write); }, output);
}

void write_json(const Output& output, const Writer& write) {
  std::visit([&](const auto& kind) { write_json_of(kind, write); }, output);
}

std::string to_text(const Output& output) { return collect(write_text, output); }
std::string to_json(const Output& output) { return collect(write_json, output); }

}  // namespace roe::printed
