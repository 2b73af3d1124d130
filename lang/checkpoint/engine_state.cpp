#include "lang/checkpoint/engine_state.h"

#include <fmt/core.h>

#include "lang/checkpoint/stored_laws.h"
#include "lang/checkpoint/stored_tables.h"

namespace roe {
namespace {

constexpr std::uint32_t kHasRun = 1;
constexpr std::uint32_t kHasNotMatched = 2;   // From version 2.
constexpr std::uint32_t kMadeDuplicates = 4;  // From version 3, added to the others.

// Its values stand for an embedder's objects, so they are worked out anew.
bool holds_analysis(const Schema& schema) {
  return schema.rows_per_class != 0 && schema.result() == kI64Sort;
}

// What the declarations must come to when they are made again.
std::array<std::uint32_t, 5> declared_counts(const Engine& engine) {
  const EGraph& graph = engine.graph;
  return {to_u32(graph.values().sort_count()), to_u32(graph.values().callee_count()),
          to_u32(graph.table_count()), to_u32(graph.global_count()),
          to_u32(engine.rules.rule_count())};
}

std::vector<Word> globals_of(const Engine& engine, RuleId rule) {
  std::vector<Word> values;
  for (const GlobalId global : engine.rules[rule].globals) {
    values.push_back(engine.graph.global(global));
  }
  return values;
}

template <class Map>
std::vector<RuleId> sorted_rules(const Map& by_rule) {
  std::vector<RuleId> rules;
  std::ranges::transform(by_rule, std::back_inserter(rules),
                         [](const auto& entry) { return entry.first; });
  std::ranges::sort(rules);
  return rules;
}

class StateWriter {
 public:
  StateWriter(ByteWriter& out, const Engine& engine)
      : out_(out), engine_(engine), graph_(engine.graph), cells_(graph_.values(), out) {}

  void write_graph() {
    out_.items(declared_counts(engine_));
    out_.number(graph_.epoch());
    Buffer<Word> leaders;
    leaders.resize(graph_.classes().size());
    for (Word id = 0; id < leaders.size(); ++id) {
      leaders[id] = graph_.classes().leader(id);
    }
    out_.list(leaders);
    out_.number(0);  // See `read_passed_over_ids`.
    out_.list(std::span<const Value>());

    const std::vector<std::vector<bool>> inputs = graph_.input_rows().find(graph_);
    for (std::uint32_t index = 0; index < graph_.table_count(); ++index) {
      out_.list(graph_.schema(TableId{index}).name);
      if (!holds_analysis(graph_.schema(TableId{index}))) {
        write_live_rows(out_, cells_, graph_.table(TableId{index}), inputs[index]);
      }
    }
    std::vector<Word> globals(graph_.global_count());
    for (std::uint32_t index = 0; index < globals.size(); ++index) {
      globals[index] = graph_.global(GlobalId{index});
      out_.number(graph_.is_cleared(GlobalId{index}) ? 1 : 0);
    }
    cells_.write(globals);
    for (std::uint32_t index = 0; index < graph_.table_count(); ++index) {
      if (!holds_analysis(graph_.schema(TableId{index}))) {
        write_dead_rows(out_, cells_, graph_, TableId{index});
      }
    }
    StoredLaws::write(out_, cells_, engine_);
  }

  // A rule whose globals have changed searches everything again, like one that has never run.
  void write_progress(RuleId rule, const RuleProgress& progress) {
    const bool has_run = progress.has_run && progress.globals == globals_of(engine_, rule);
    const std::uint32_t state = progress.may_have_matched ? kHasRun : kHasNotMatched;
    out_.number((has_run ? state : 0) | (progress.made_duplicates ? kMadeDuplicates : 0));
    out_.number(progress.epoch);
  }

  void write_scheduler(const BackOff& scheduler) {
    const auto& [match_limit, ban_length, node_limit] = scheduler.settings();
    out_.items(std::array{match_limit, ban_length, node_limit.value_or(0)});
    out_.number(node_limit ? 1 : 0);
    out_.number(scheduler.records().size());
    for (const RuleId rule : sorted_rules(scheduler.records())) {
      const auto& [steps, bans, banned_until] = scheduler.records().at(rule);
      out_.plain(rule);
      out_.items(std::array{steps, bans, banned_until});
    }
    out_.number(scheduler.states().size());
    for (const RuleId rule : sorted_rules(scheduler.states())) {
      const RuleScheduler::RuleState& state = scheduler.states().at(rule);
      out_.plain(rule);
      write_progress(rule, state.progress);
      out_.number(state.held_back ? 1 : 0);
      out_.number(state.missed_search ? 1 : 0);
      write_matches(engine_.rules[rule].rule, state.waiting);
    }
  }

 private:
  // With a history, a match has all of the query's variables.
  void write_matches(const Rule& rule, const MatchList& matches) {
    const std::size_t width = engine_.history ? rule.query.var_count : rule.output_sorts.size();
    Buffer<Word> words;
    for (std::size_t first = 0; first < matches.words.size(); first += width) {
      for (std::size_t i = 0; i < rule.output_sorts.size(); ++i) {
        const Word word = matches.words[first + (engine_.history ? rule.query.outputs[i] : i)];
        words.push_back(graph_.committed_form(rule.output_sorts[i], word));
      }
    }
    out_.list(rule.output_sorts);
    out_.plain(std::uint64_t{matches.count});
    cells_.write(words);
  }

  ByteWriter& out_;
  const Engine& engine_;
  const EGraph& graph_;
  CellWriter cells_;
};

Buffer<Word> read_leaders(ByteReader& in) {
  const std::string_view bytes =
      in.take(in.number_below(kPooled + 1, "a number of classes") * sizeof(Word));
  Buffer<Word> leaders;
  bytes.copy(reinterpret_cast<char*>(leaders.extend(bytes.size() / sizeof(Word))), bytes.size());
  const auto leads = [&](Word id) { return id < leaders.size() && leaders[id] == id; };
  require_well_formed(std::ranges::all_of(leaders, leads), "a class has no leader");
  return leaders;
}

class StateReader {
 public:
  StateReader(ByteReader& in, Engine& engine, const Scope& scope)
      : in_(in),
        engine_(engine),
        graph_(engine.graph),
        outcome_{.leaders = {}, .tables = {}, .epoch = in.number()},
        cells_(graph_.values(), scope, outcome_.leaders = read_leaders(in), in) {}

  void read_graph(std::uint64_t version, Workers& workers) {
    read_passed_over_ids();
    std::vector<StoredTable> tables;
    for (std::uint32_t index = 0; index < graph_.table_count(); ++index) {
      const TableId id{index};
      require_well_formed(in_.text() == graph_.schema(id).name,
                          "its tables are not those that it declares");
      if (!holds_analysis(graph_.schema(id))) {
        tables.emplace_back(in_, cells_, graph_, id, outcome_.epoch);
      }
    }
    read_globals();
    for (StoredTable& table : tables) {
      if (version >= 3) {
        table.read_dead_rows(in_, cells_);
      }
      outcome_.tables.emplace_back(table.id(), table.finish(workers.threads()));
    }
    graph_.adopt(std::move(outcome_), workers);
    for (const StoredTable& table : tables) {
      graph_.set_rows_before_scope(table.id(), table.rows_before_scope());
    }
    if (version >= 3) {
      StoredLaws::read(in_, cells_, engine_);
    }
  }

  RuleProgress read_progress(RuleId rule) {
    const std::uint32_t flagged = in_.number();
    const std::uint32_t state = flagged & ~kMadeDuplicates;
    require_well_formed(state <= kHasNotMatched, "a rule's state is unknown");
    return {state != 0, in_.number_below(std::size_t{graph_.epoch()} + 1, "a rule's epoch"),
            globals_of(engine_, rule), state != kHasNotMatched, state != flagged};
  }

  BackOff read_scheduler() {
    const auto [match_limit, ban_length, node_limit] = in_.plain<std::array<std::uint64_t, 3>>();
    BackOff scheduler(
        {match_limit, ban_length, in_.flag() ? std::optional(node_limit) : std::nullopt});
    for (std::uint32_t left = in_.number(); left != 0; --left) {
      const RuleId rule = read_rule();
      const auto [steps, bans, banned_until] = in_.plain<std::array<std::uint64_t, 3>>();
      scheduler.records()[rule] = {steps, bans, banned_until};
    }
    for (std::uint32_t left = in_.number(); left != 0; --left) {
      const RuleId rule = read_rule();
      scheduler.state(rule) = {read_progress(rule), {}, in_.flag(), in_.flag()};
      read_matches(engine_.rules[rule].rule, scheduler.state(rule).waiting);
    }
    return scheduler;
  }

 private:
  // In a file a class may be led by an id that is not its oldest. It then lists the older ones,
  // after a flag that says nothing any more. The class takes its oldest id as its rows are read.
  void read_passed_over_ids() {
    in_.flag();
    Buffer<Word>& leaders = outcome_.leaders;
    const std::vector<Value> passed_over = in_.list<Value>();
    for (const auto [sort, id] : passed_over) {
      require_well_formed(index_of(sort) < graph_.values().sort_count() &&
                              graph_.values().sort(sort).is_class() && id < leaders.size(),
                          "it names an unknown class");
      cells_.rename(leaders[id], std::min(id, cells_.translate(sort, leaders[id])));
    }
    for (Word& leader : passed_over.empty() ? std::span<Word>() : std::span(leaders)) {
      leader = cells_.renamed(leader);
    }
  }

  RuleId read_rule() { return RuleId{in_.number_below(engine_.rules.rule_count(), "a rule")}; }

  void read_globals() {
    std::set<GlobalId> kept;
    std::vector<SortId> sorts(graph_.global_count());
    for (std::uint32_t index = 0; index < sorts.size(); ++index) {
      sorts[index] = graph_.global_sort(GlobalId{index});
      if (!in_.flag()) {
        kept.insert(kept.end(), GlobalId{index});
      }
    }
    Buffer<Word> words;
    cells_.read(sorts, 1, words);
    for (std::uint32_t index = 0; index < sorts.size(); ++index) {
      graph_.set_global(GlobalId{index}, words[index]);
    }
    graph_.clear_globals(kept);
  }

  void read_matches(const Rule& rule, MatchList& matches) {
    require_well_formed(in_.list<SortId>() == rule.output_sorts,
                        "its waiting matches do not fit their rule");
    matches.count = in_.plain<std::uint64_t>();
    require_well_formed(rule.output_sorts.empty() || matches.count <= in_.left(),
                        "it has fewer waiting matches than it says");
    cells_.read(rule.output_sorts, matches.count, matches.words);
  }

  ByteReader& in_;
  Engine& engine_;
  EGraph& graph_;
  EGraph::Outcome outcome_;
  CellReader cells_;
};

}  // namespace

void write_engine_state(ByteWriter& out, const Engine& engine, const Scope& scope,
                        const Schedulers& schedulers) {
  StateWriter writer(out, engine);
  writer.write_graph();
  out.number(engine.progress.size());
  for (std::uint32_t index = 0; index < engine.progress.size(); ++index) {
    writer.write_progress(RuleId{index}, engine.progress[index]);
  }
  out.number(scope.schedulers.size());
  for (const auto& [name, id] : scope.schedulers) {
    out.list(name);
    writer.write_scheduler(schedulers.at(id));
  }
}

void read_engine_state(ByteReader& in, std::uint64_t version, Engine& engine, Scope& scope,
                       Schedulers& schedulers, Workers& workers) {
  require_well_formed(in.plain<std::array<std::uint32_t, 5>>() == declared_counts(engine),
                      "its declarations do not give the sorts, tables and rules that it counts");
  const Pool::Keeping collectable(engine.graph.values().pool(), Pool::Keep::Not);
  StateReader reader(in, engine, scope);
  reader.read_graph(version, workers);
  engine.progress.resize(in.number_below(engine.rules.rule_count() + 1, "a number of rules"));
  for (std::uint32_t index = 0; index < engine.progress.size(); ++index) {
    engine.progress[index] = reader.read_progress(RuleId{index});
  }
  for (std::uint32_t left = in.number(); left != 0; --left) {
    const SchedulerId id{left};
    scope.schedulers.emplace(in.text(), id);
    schedulers.emplace(id, reader.read_scheduler());
  }
}

}  // namespace roe
