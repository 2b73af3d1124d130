// The interpreter's commands that say why terms are equal.

#include <fmt/core.h>

#include "lang/check/rule_forms.h"
#include "lang/commands/interpreter.h"
#include "rewrite/explain/blame.h"
#include "rewrite/explain/explainer.h"

namespace roe {

Interpreter::Execution Interpreter::explain(Form form) {
  form.require_size(3, 3, "(explain a b)");
  if (!engine_.history) {
    form.fail("`explain` needs a record of what the rules did; run with --explain");
  }
  CompiledValues compiled = compile_values({{form[1], {}}, {form[2], {}}});
  if (compiled.sorts[0] != compiled.sorts[1]) {
    form.fail(fmt::format("a {} cannot be equal to a {}",
                          context_.values().sort(compiled.sorts[0]).name,
                          context_.values().sort(compiled.sorts[1]).name));
  }
  return [this, form, terms = std::move(compiled)] {
    const std::vector<Value> values = evaluate(terms);
    if (values[0].word != values[1].word) {
      form.fail("these terms are not equal, so there is nothing to explain");
    }
    Explainer explainer(engine_);
    print(explainer.explain(explainer.written_term(terms.results[0], values[0]),
                            explainer.written_term(terms.results[1], values[1])));
  };
}

Error Interpreter::unexpected_success(Form form) {
  Error error = error_at(form.span(), "this command was expected to fail, but it succeeded");
  if (!engine_.history || form[1].head() != "check") {
    return error;
  }
  const Query query = with_all_outputs(compile_check(context_, form[1], 1));
  const std::optional<std::vector<Word>> match = runner_.first_match(query);
  Explainer explainer(engine_);
  return match ? with_notes(error, explainer.explain_equalities(
                                       explainer.terms().instantiate(query, *match)))
               : error;
}

}  // namespace roe
