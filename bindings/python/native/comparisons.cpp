// Python's comparison operators on terms. Where a side is a pattern, they give a rule's fact.

#include "module.h"

namespace roe::python {
namespace {

// A fact that an operator made. Python also compares patterns to find them in lists and
// dictionaries, so `==` and `!=` keep the answer that the structure of the two sides gives.
struct Condition : Term {
  std::optional<bool> by_structure;
};

// It looks at no more subterms than a rule's side has, so comparing large terms stays cheap.
bool is_pattern(const Term& root) {
  constexpr std::size_t kMostSubterms = 1000;
  std::vector<const Term*> found = {&root};
  for (std::size_t next = 0; next < found.size() && next < kMostSubterms; ++next) {
    if (found[next]->kind() == Term::Kind::Variable) {
      return true;
    }
    for (const Term& argument : found[next]->args()) {
      found.push_back(&argument);
    }
  }
  return false;
}

bool is_literal(nb::handle value) {
  std::int64_t whole = 0;
  std::string_view text;
  return PyIndex_Check(value.ptr()) != 0
             ? nb::try_cast(value, whole)
             : nb::isinstance<nb::float_>(value) || nb::try_cast(value, text);
}

// Nothing unless both sides are terms or literals, and one of them is a pattern.
std::optional<Term> fact_of(const char* relation, const Term& left, nb::handle right) {
  const bool is_term = nb::isinstance<Term>(right);
  if (!(is_term || is_literal(right)) ||
      !(is_pattern(left) || (is_term && is_pattern(nb::cast<const Term&>(right))))) {
    return std::nullopt;
  }
  const std::optional<Sort> sort = left.sort();
  return Op::overloaded(relation)(left, to_term(right, sort ? &*sort : nullptr));
}

// A callback is given classes, and means by `==` whether one holds a term.
bool are_equal(const Term& a, const Term& b) {
  const Graph* const graph = graph_of_callback();
  const auto is = [&](Term::Kind kind) { return a.kind() == kind || b.kind() == kind; };
  return a == b || (graph != nullptr && is(Term::Kind::Class) && !is(Term::Kind::Variable) &&
                    a.sort() == b.sort() && graph->equal(a, b));
}

auto equality(const char* relation, bool if_equal) {
  return [=](const Term& left, nb::handle right) -> nb::object {
    const bool is_term = nb::isinstance<Term>(right);
    const bool answer = (is_term && are_equal(left, nb::cast<const Term&>(right))) == if_equal;
    if (const std::optional<Term> fact = fact_of(relation, left, right)) {
      return nb::cast(Condition{*fact, answer});
    }
    return is_term ? nb::cast(answer) : nb::not_implemented();
  };
}

auto ordering(const char* relation) {
  return [=](const Term& left, nb::handle right) {
    const std::optional<Term> fact = fact_of(relation, left, right);
    return fact ? nb::cast(Condition{*fact, std::nullopt}) : nb::not_implemented();
  };
}

bool truth_of(const Condition& condition) {
  if (!condition.by_structure) {
    throw nb::type_error((condition.to_string_with_lets() +
                          " is a fact for a rule, and is neither true nor false; in place of `and` "
                          "or a chain such as `0 < n < 9`, list each fact by itself")
                             .c_str());
  }
  return *condition.by_structure;
}

}  // namespace

void bind_comparisons(nb::module_& module, nb::class_<Term>& term) {
  term.def("__eq__", equality("=", true), nb::is_operator())
      .def("__ne__", equality("!=", false), nb::is_operator())
      .def("__lt__", ordering("<"), nb::is_operator())
      .def("__le__", ordering("<="), nb::is_operator())
      .def("__gt__", ordering(">"), nb::is_operator())
      .def("__ge__", ordering(">="), nb::is_operator());
  nb::class_<Condition, Term>(module, "Condition",
                              "The fact that comparing a pattern gives, such as `x != y`.")
      .def("__bool__", truth_of);
}

}  // namespace roe::python
