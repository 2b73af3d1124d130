#include "rewrite/explain/blame.h"

#include <fmt/core.h>

#include "egraph/rebuild.h"
#include "rewrite/explain/explainer.h"

namespace roe {
namespace {

// Where the firing came from, what it matched, and why the equalities among that hold.
std::string firing_notes(const Engine& engine, Explainer& explainer, std::size_t index,
                         const std::string& deed) {
  const History::Firing fired = explainer.history().firing(engine.rules, index);
  std::string who =
      fired.is_top_level
          ? "a command"
          : (fired.rule.name.empty() ? "the rule"
                                     : fmt::format("the rule `{}`", abbreviate(fired.rule.name)));
  if (fired.rule.span.source != nullptr) {
    const SourceLocation place = locate(fired.rule.span);
    who += " at " + place_text(place);
  }
  std::string notes = fmt::format("note: {} {}\n", who, deed);
  const HistoryTerms::Instance instance = explainer.replay(index).instance;
  for (const TermId fact : instance.facts) {
    notes += fmt::format("    ; given {}\n", explainer.terms().dag().to_string(fact));
  }
  return notes + explainer.explain_equalities(instance);
}

struct RecordedWrite {
  std::size_t firing;
  Span span;
  TermId row;
  TermId value;
};

// To the conflict's row, newest first.
std::vector<RecordedWrite> writes_to(const Engine& engine, Explainer& explainer,
                                     const Conflict& conflict) {
  HistoryTerms& terms = explainer.terms();
  std::vector<TermId> operands;
  operands.reserve(conflict.key.size());
  for (const Word word : conflict.key) {
    operands.push_back(
        terms.of_value({engine.graph.schema(conflict.table).columns[operands.size()], word}));
  }
  const TermId row = terms.call(conflict.table, operands);
  std::vector<RecordedWrite> writes;
  for (std::size_t index = explainer.history().size(); index != 0; --index) {
    const History::Firing fired = explainer.history().firing(engine.rules, index - 1);
    for (const Action::Instruction& instruction : fired.rule.action.code()) {
      if (instruction.op == Action::Op::Write && instruction.table() == conflict.table) {
        const std::vector<TermId> registers = explainer.replay(index - 1).registers;
        operands.clear();
        for (const Register operand : fired.rule.action.operands(instruction)) {
          operands.push_back(registers[operand]);
        }
        const TermId written =
            terms.call(conflict.table, std::span(operands).first(conflict.key.size()));
        if (explainer.are_equal(written, row)) {
          writes.push_back({index - 1, instruction.span, written, operands.back()});
        }
      }
    }
  }
  return writes;
}

std::optional<Error> blame_conflict(const Engine& engine, const Conflict& conflict) {
  Explainer explainer(engine, true);
  const std::vector<RecordedWrite> writes = writes_to(engine, explainer, conflict);
  if (writes.empty()) {
    return std::nullopt;
  }
  const auto notes_on = [&](const RecordedWrite& write) {
    const TermDag& dag = explainer.terms().dag();
    return firing_notes(
        engine, explainer, write.firing,
        fmt::format("set {} to {}", dag.to_string(write.row), dag.to_string(write.value)));
  };
  const RecordedWrite& last = writes.front();
  std::string notes = notes_on(last);
  const auto other = std::ranges::find_if(writes, [&](const RecordedWrite& write) {
    return !explainer.are_equal(write.value, last.value);
  });
  if (other != writes.end()) {
    notes = notes_on(*other) + notes;
    if (other->row != last.row) {
      notes += explainer.explain_equalities(
          {.terms = {}, .facts = {}, .equalities = {{other->row, last.row}}});
    }
  }
  return with_notes(error_at(last.span, conflict.cause()), notes);
}

std::optional<Error> blame(const Engine& engine, const History& history, const Error& error) {
  if (const auto* conflict = dynamic_cast<const Conflict*>(&error)) {
    return blame_conflict(engine, *conflict);
  }
  if (!history.ends_in_failure() || !error.location() ||
      history.firing(engine.rules, history.size() - 1).is_top_level) {
    return std::nullopt;
  }
  Explainer explainer(engine);
  return with_notes(error, firing_notes(engine, explainer, history.size() - 1, "ran this"));
}

}  // namespace

Error with_notes(const Error& error, const std::string& notes) {
  std::string message = fmt::format("{}\n{}", error.what(), notes);
  message.pop_back();
  const std::optional<SourceLocation>& location = error.location();
  return location ? Error(error.cause(), *location, message) : error;
}

void rethrow_with_blame(const Engine& engine, const Error& error) {
  std::optional<Error> blamed;
  try {
    blamed = engine.history ? blame(engine, *engine.history, error) : std::nullopt;
  } catch (const Error&) {
    blamed.reset();  // A term too large to print must not hide the error itself.
  }
  if (blamed) {
    throw Error(*blamed);
  }
  throw;
}

}  // namespace roe
