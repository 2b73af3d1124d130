#include "lang/checkpoint/stored_laws.h"

namespace roe {
namespace {

// Each is stored as one number, in which the first has bit 0.
constexpr std::array kLawFlags = {&Law::is_associative, &Law::is_declared, &Law::keeps_cycles};
constexpr std::array kSumFlags = {&Sum::is_given, &Sum::is_subsumed, &Sum::is_active,
                                  &Sum::is_passed_on, &Sum::is_equation};
using ClassSums = Closure::Owner;
constexpr std::array kClassFlags = {
    &ClassSums::is_mixed,    &ClassSums::has_leaf, &ClassSums::is_inner, &ClassSums::is_shown,
    &ClassSums::is_equation, &ClassSums::is_input, &ClassSums::is_rest};

// A class's lists of sums: where each starts, and how it goes on.
constexpr std::array kSumLists = {std::pair(&ClassSums::operands, &Sum::next_of_owner),
                                  std::pair(&ClassSums::active, &Sum::next_of_owner),
                                  std::pair(&ClassSums::passive, &Sum::next_of_owner),
                                  std::pair(&ClassSums::equations, &Sum::next_equation)};

template <class T, std::size_t Count>
void write_flags(ByteWriter& out, const T& item, const std::array<bool T::*, Count>& flags) {
  std::size_t bits = 0;
  for (std::size_t i = 0; i < Count; ++i) {
    bits |= item.*flags[i] ? std::size_t{1} << i : 0;
  }
  out.number(bits);
}

template <class T, std::size_t Count>
void read_flags(ByteReader& in, T& item, const std::array<bool T::*, Count>& flags) {
  const std::uint32_t bits = in.number_below(std::size_t{1} << Count, "a set of flags");
  for (std::size_t i = 0; i < Count; ++i) {
    item.*flags[i] = ((bits >> i) & 1) != 0;
  }
}

void require_sound_sums(bool holds) { require_well_formed(holds, "its sums do not fit together"); }

std::vector<Word> givens_of(const Engine& engine, RuleId rule) {
  std::vector<Word> values;
  values_of(engine.graph, engine.rules[rule].rule.query.givens, values);
  return values;
}

void read_laws(ByteReader& in, EGraph& graph) {
  while (graph.has_laws()) {
    graph.set_law(graph.law_tables().back(), std::nullopt);
  }
  for (std::uint32_t left = in.number(); left != 0; --left) {
    const TableId table{in.number_below(graph.table_count(), "a table")};
    const Schema& schema = graph.schema(table);
    Law law{in.number(), in.number_below(schema.arity(), "a column")};
    read_flags(in, law, kLawFlags);
    require_well_formed(schema.kind == TableKind::Constructor && law.first < law.second &&
                            schema.columns[law.first] == schema.columns[law.second] &&
                            (!law.is_associative || schema.columns[law.first] == schema.result()),
                        "a law does not fit its constructor");
    graph.set_law(table, law);
  }
}

// The key of a node of an associative constructor. A family's has no operands.
void write_node(ByteWriter& out, CellWriter& cells, const EGraph& graph, TableId table, Key key,
                bool has_operands) {
  const Schema& schema = graph.schema(table);
  out.plain(table);
  for (std::size_t column = 0; column < key.size(); ++column) {
    if (has_operands || !schema.law.value_or(Law()).is_operand(column)) {
      Word word = graph.committed_form(schema.columns[column], key[column]);
      cells.write({&word, 1});
    }
  }
}

Family read_node(ByteReader& in, CellReader& cells, const EGraph& graph, bool has_operands) {
  const TableId table{in.number_below(graph.table_count(), "a table")};
  const Schema& schema = graph.schema(table);
  const Law law = schema.law.value_or(Law());
  require_sound_sums(law.is_associative);
  Buffer<Word> key;
  for (std::size_t column = 0; column < schema.arity(); ++column) {
    has_operands || !law.is_operand(column) ? cells.read({&schema.columns[column], 1}, 1, key)
                                            : key.push_back(0);
  }
  return {table, law, {key.begin(), key.end()}};
}

void write_sums(ByteWriter& out, const Sums& sums) {
  out.number(sums.size());
  for (SumId id = 0; id < sums.size(); ++id) {
    const Sum& sum = sums[id];
    out.items(std::array{sum.owner, sum.family});
    if (!sum.is_operand()) {
      out.items(std::array{sum.left, sum.right, sums.first_equal(id)});
      write_flags(out, sum, kSumFlags);
    }
  }
}

// A sum's size and hash follow from its two parts, which come before it.
void read_sums(ByteReader& in, CellReader& cells, const EGraph& graph, Sums& sums) {
  for (std::uint32_t left = in.number(); left != 0; --left) {
    const Word owner = in.number_below(graph.classes().size(), "a class");
    const FamilyId family = in.number();
    if (family == kNoFamily) {
      sums.add_operand(owner);
      continue;
    }
    const std::array parts = {in.number_below(sums.size(), "a sum"),
                              in.number_below(sums.size(), "a sum")};
    require_sound_sums(family < sums.families().size() &&
                       sums[parts[0]].size + sums[parts[1]].size <= Sums::kMostOperands);
    for (const Word id : {owner, sums[parts[0]].owner, sums[parts[1]].owner}) {
      cells.translate(graph.schema(sums.family(family).table).result(), id);
    }
    const SumId id = sums.add(family, parts[0], parts[1], owner);
    if (const SumId first = in.number(); first != id) {
      require_sound_sums(first != kNoSum);
      sums[id].same_as = first;
    } else if (sums.find(family, sums[id].hash) == kNoSum) {
      sums.enter(id);
    }
    read_flags(in, sums[id], kSumFlags);
  }
  for (SumId id = 0; id < sums.size(); ++id) {
    const SumId first = sums[id].same_as;
    require_sound_sums(first == kNoSum ||
                       (first < sums.size() && sums[first].same_as == kNoSum &&
                        sums[first].family == sums[id].family &&
                        sums[first].hash == sums[id].hash && sums[first].size == sums[id].size));
  }
}

// Each sum is in one list of its own class, and an equation in one more of any class.
ClassSums read_class(ByteReader& in, Word owner, Sums& sums, std::vector<bool>& is_listed) {
  ClassSums known{.tables = in.plain<std::uint64_t>(), .family = in.number()};
  require_sound_sums(known.family == kNoFamily || known.family < sums.families().size());
  read_flags(in, known, kClassFlags);
  for (const auto& [first, next] : kSumLists) {
    const bool is_filed = first == &ClassSums::equations;
    SumId* link = &(known.*first);
    for (const SumId id : in.list<SumId>()) {
      const std::size_t place = 2 * std::size_t{id} + (is_filed ? 1 : 0);
      require_sound_sums(id < sums.size() && !is_listed[place] &&
                         sums[id].is_operand() == (first == &ClassSums::operands) &&
                         (is_filed ? sums[id].is_equation : sums[id].owner == owner));
      is_listed[place] = true;
      *std::exchange(link, &(sums[id].*next)) = id;
    }
  }
  return known;
}

}  // namespace

void StoredLaws::write_closure(ByteWriter& out, CellWriter& cells, const Engine& engine) {
  const Closure& closure = engine.laws.closure;
  const Sums& sums = closure.sums();
  out.number(sums.families().size());
  for (const Family& family : sums.families()) {
    write_node(out, cells, engine.graph, family.table, family.key, false);
  }
  write_sums(out, sums);
  std::vector<SumId> listed;
  for (Word id = 0; id < engine.graph.classes().size(); ++id) {
    if (engine.graph.classes().leader(id) != id) {
      continue;
    }
    const ClassSums& known = closure.owner(id);
    out.plain(known.tables);
    out.number(known.family);
    write_flags(out, known, kClassFlags);
    for (const auto& [first, next] : kSumLists) {
      listed.clear();
      for (SumId sum = known.*first; sum != kNoSum; sum = sums[sum].*next) {
        listed.push_back(sum);
      }
      out.list(listed);
    }
  }
  out.list(closure.changes());
  out.number(closure.cycles_.size());
  for (const Closure::Cycle& cycle : closure.cycles_) {
    write_node(out, cells, engine.graph, cycle.table, cycle.key, true);
    out.number(cycle.iterations);
  }
}

void StoredLaws::read_closure(ByteReader& in, CellReader& cells, EGraph& graph, Closure& closure) {
  Sums& sums = closure.sums();
  for (std::uint32_t left = in.number(); left != 0; --left) {
    const Family family = read_node(in, cells, graph, false);
    sums.family_of(family.table, family.law, family.key);
  }
  read_sums(in, cells, graph, sums);
  std::vector<bool> is_listed(2 * sums.size());
  for (Word id = 0; id < graph.classes().size(); ++id) {
    if (graph.classes().leader(id) == id) {
      closure.at(id) = read_class(in, id, sums, is_listed);
    }
  }
  for (std::size_t id = 0; id < sums.size(); ++id) {
    require_sound_sums(is_listed[2 * id]);
  }
  for (const SumId id : in.list<SumId>()) {
    require_sound_sums(id < sums.size() && !sums[id].is_operand());
    closure.changes_.push_back(id);
    sums[id].changed_at = to_u32(closure.changes_.size());
  }
  for (std::uint32_t left = in.number(); left != 0; --left) {
    Family node = read_node(in, cells, graph, true);
    closure.cycles_.push_back({node.table, std::move(node.key), in.number()});
  }
  closure.laws_version_ = graph.laws_version();
  closure.epoch_ = graph.epoch();
}

// Sums that a deletion has outdated, or that a limit has left unfinished, are derived again.
void StoredLaws::write(ByteWriter& out, CellWriter& cells, const Engine& engine) {
  const EGraph& graph = engine.graph;
  const LawState& laws = engine.laws;
  out.number(graph.law_tables().size());
  for (const TableId table : graph.law_tables()) {
    const Law law = graph.schema(table).law.value_or(Law());
    out.items(std::array{index_of(table), law.first, law.second});
    write_flags(out, law, kLawFlags);
  }
  for (const std::set<RuleId>* rules : {&laws.started, &laws.waiting}) {
    out.list(std::vector(rules->begin(), rules->end()));
  }
  out.plain(std::uint64_t{laws.rows_before});
  out.number(laws.waits);
  out.number(laws.is_abridged ? 1 : 0);
  const bool has_sums =
      graph.has_sums() && !laws.closure.is_obsolete(graph) && !laws.closure.is_behind(graph);
  out.number(has_sums ? 1 : 0);
  if (!has_sums) {
    return;
  }
  write_closure(out, cells, engine);
  out.number(laws.carried);
  out.list(laws.due);
  out.number(laws.searched.size());
  for (std::uint32_t rule = 0; const SumProgress& since : laws.searched) {
    const bool holds = since.givens == givens_of(engine, RuleId{rule++});
    out.number(holds ? since.epoch : 0);
    out.number(holds ? since.changes : 0);
  }
}

void StoredLaws::read(ByteReader& in, CellReader& cells, Engine& engine) {
  EGraph& graph = engine.graph;
  LawState& laws = engine.laws;
  read_laws(in, graph);
  laws.restart(laws.source);
  for (std::set<RuleId>* rules : {&laws.started, &laws.waiting}) {
    for (std::uint32_t left = in.number(); left != 0; --left) {
      rules->insert(RuleId{in.number_below(engine.rules.rule_count(), "a rule")});
    }
  }
  laws.rows_before = in.plain<std::uint64_t>();
  laws.waits = in.number();
  laws.is_abridged = in.flag();
  if (!in.flag()) {
    return;
  }
  read_closure(in, cells, graph, laws.closure);
  const std::size_t changes = laws.closure.changes().size();
  laws.carried = in.number_below(changes + 1, "a number of changes");
  laws.due = in.list<Word>();
  require_sound_sums(std::ranges::all_of(
      laws.due, [&](Word id) { return id == kNoValue || id < graph.classes().size(); }));
  laws.searched.resize(in.number_below(engine.rules.rule_count() + 1, "a number of rules"));
  for (std::uint32_t rule = 0; SumProgress & since : laws.searched) {
    since = {in.number_below(std::size_t{graph.epoch()} + 1, "a rule's epoch"),
             in.number_below(changes + 1, "a number of changes"),
             givens_of(engine, RuleId{rule++})};
  }
}

}  // namespace roe
