#include <unordered_map>

#include "module.h"

namespace roe::python {
namespace {

std::string name_of_term(const Term& term) {
  if (term.kind() == Term::Kind::Call) {
    return term.op().name();
  }
  return term.kind() == Term::Kind::Variable ? term.variable_name() : term.to_string();
}

const char* kind_of_term(const Term& term) {
  if (term.kind() == Term::Kind::Call) {
    return "call";
  }
  return term.kind() == Term::Kind::Variable ? "variable" : "class";
}

// A call with arguments is known by where it keeps them.
nb::object fold(const Term& root, const nb::callable& visit) {
  std::unordered_map<const Term*, nb::object> results;
  const auto result_of = [&](const Term& term) {
    return term.args().empty() ? visit(to_python(term), nb::list())
                               : results.at(term.args().data());
  };
  for (const Term& call : subterms(root)) {
    if (!call.args().empty()) {
      nb::list below;
      for (const Term& argument : call.args()) {
        below.append(result_of(argument));
      }
      results.emplace(call.args().data(), visit(call, below));
    }
  }
  return result_of(root);
}

Term call(const Op& op, const nb::args& arguments) {
  std::vector<Term> terms(arguments.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    terms[i] = to_term(arguments[i], i < op.parameters().size() ? &op.parameters()[i] : nullptr);
  }
  return op(std::move(terms));
}

std::vector<Sort> parameters_of(const Op& op) {
  return {op.parameters().begin(), op.parameters().end()};
}

// Its name, parameters and result, and whether it is overloaded and opaque. An overloaded op's
// result is that of its calls, if that is known.
nb::tuple op_state(const Op& op) {
  const bool is_overloaded = !op.result();
  return nb::make_tuple(op.name(), parameters_of(op), is_overloaded ? op().sort() : op.result(),
                        is_overloaded, op.is_opaque());
}

Op op_from(const nb::tuple& state) {
  const auto name = nb::cast<std::string>(state[0]);
  return nb::cast<bool>(state[3])
             ? Op::overloaded(name, nb::cast<std::optional<Sort>>(state[2]))
             : Op(name, nb::cast<std::vector<Sort>>(state[1]), nb::cast<Sort>(state[2]));
}

void bind_sort(nb::module_& module) {
  nb::class_<Sort>(module, "Sort", "The type of a term. It serves any rules that declare its name.")
      .def_prop_ro("name", &Sort::name)
      .def_prop_ro("is_class", &Sort::is_class, "Whether its terms can be united.")
      .def_prop_ro("opaque", &Sort::opaque, "The constructor of numbered leaves of this sort.")
      .def("__eq__", std::equal_to<Sort>(), nb::is_operator())
      .def("__hash__", [](const Sort& sort) { return std::hash<std::string>()(sort.name()); })
      .def("__repr__", [](const Sort& sort) { return "<Sort " + sort.name() + ">"; })
      .def("__getstate__",
           [](const Sort& sort) {
             return nb::make_tuple(sort.name(), static_cast<int>(sort.kind()));
           })
      .def("__setstate__", [](Sort& sort, std::pair<std::string, std::uint8_t> state) {
        new (&sort) Sort(std::move(state.first), SortKind{state.second});
      });
}

void bind_op(nb::module_& module) {
  nb::class_<Op>(module, "Op",
                 "A constructor, function, relation or primitive. Call it to build a term.")
      .def_prop_ro("name", &Op::name)
      .def_prop_ro("parameters", parameters_of)
      .def_prop_ro("result", &Op::result, "None for the language's overloaded primitives.")
      .def("__call__", call)
      .def("__eq__", std::equal_to<Op>(), nb::is_operator())
      .def("__hash__", [](const Op& op) { return std::hash<std::string>()(op.name()); })
      .def("__repr__", [](const Op& op) { return "<Op " + op.name() + ">"; })
      .def("__getstate__", op_state)
      .def("__setstate__", [](Op& op, const nb::tuple& state) { new (&op) Op(op_from(state)); });
}

void bind_term(nb::module_& module) {
  nb::class_<Term> type(
      module, "Term",
      "A call, a pattern's variable, or a class of a graph. It never changes, and is "
      "compared by structure; but in a callback a class equals the terms that are in "
      "it. Comparing a pattern, as in `x != y` or `n > 0`, gives a fact for a rule. "
      "Literals are plain Python values.");
  bind_comparisons(module, type);
  type.def_prop_ro("kind", kind_of_term)
      .def_prop_ro("name", name_of_term, "Of a call's op, or of a variable.")
      .def_prop_ro("op", [](const Term& term) { return term.op(); })
      .def_prop_ro("args", [](const Term& term) { return to_python(term.args()); })
      .def_prop_ro("sort", &Term::sort)
      .def("fold", fold, nb::arg("visit"),
           "Calls visit(subterm, results of its arguments) from the leaves up, once for a shared "
           "call, and returns the last result. It does not recurse.")
      .def("with_lets", &Term::to_string_with_lets, "The text, with each shared call written once.")
      .def("__str__", &Term::to_string)
      .def("__repr__", &Term::to_string_with_lets)
      .def("__hash__", &Term::hash)
      .attr("__match_args__") = nb::make_tuple("name", "args");
}

}  // namespace

Term to_term(nb::handle value, const Sort* expected) {
  if (nb::isinstance<Term>(value)) {
    return nb::cast<Term>(value);
  }
  if (nb::isinstance<nb::bool_>(value)) {
    return nb::cast<bool>(value);
  }
  if (nb::isinstance<nb::str>(value)) {
    const nb::bytes text(value.attr("encode")());
    return std::string_view(text.c_str(), text.size());
  }
  if (nb::isinstance<nb::tuple>(value) && nb::len(value) == 0) {
    return {};
  }
  const bool is_index = PyIndex_Check(value.ptr()) != 0;
  if (double real = 0; (!is_index || (expected != nullptr && expected->name() == "f64")) &&
                       nb::try_cast(value, real)) {
    return real;
  }
  if (std::int64_t whole = 0; is_index && nb::try_cast(value, whole)) {
    return whole;
  }
  if (is_index) {
    throw std::overflow_error("this integer does not fit an i64");
  }
  throw nb::type_error(nb::str("expected a Term, bool, int, float, str or (), not {}")
                           .format(nb::type_name(value.type()))
                           .c_str());
}

std::vector<Term> to_terms(nb::handle values) {
  std::vector<Term> terms;
  for (const nb::handle value : values) {
    terms.push_back(to_term(value));
  }
  return terms;
}

nb::object to_python(const Term& term) {
  switch (term.kind()) {
    case Term::Kind::Unit:
      return nb::make_tuple();
    case Term::Kind::Bool:
      return nb::bool_(term.as_bool());
    case Term::Kind::I64:
      return nb::int_(term.as_i64());
    case Term::Kind::F64:
      return nb::float_(term.as_f64());
    case Term::Kind::String:
      return nb::cast(term.as_string());
    default:
      return nb::cast(term, nb::rv_policy::copy);
  }
}

nb::tuple to_python(std::span<const Term> terms) {
  nb::list values;
  for (const Term& term : terms) {
    values.append(to_python(term));
  }
  return nb::tuple(values);
}

nb::dict to_dict(const std::vector<std::pair<std::string, Term>>& named) {
  nb::dict dict;
  for (const auto& [name, term] : named) {
    dict[nb::cast(name)] = to_python(term);
  }
  return dict;
}

void bind_terms(nb::module_& module) {
  bind_sort(module);
  bind_op(module);
  bind_term(module);
  module.def(
      "var",
      [](std::string_view name, const std::optional<Sort>& sort) {
        return sort ? var(name, *sort) : var(name);
      },
      nb::arg("name"), nb::arg("sort") = nb::none(),
      "A pattern's variable. With a sort it can stand alone, and matches every class of that "
      "sort.");
  module.def("word", [](std::string name) { return Op::overloaded(std::move(name)); });
}

}  // namespace roe::python
