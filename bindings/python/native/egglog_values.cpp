#include "egglog_values.h"

#include <algorithm>
#include <unordered_map>

namespace roe::python {
namespace {

// A class shows its number, as in egglog.
std::string text_of(const EgglogValue& value) {
  const std::string text = value.term.to_string_with_lets();
  const bool is_class = value.term.kind() == Term::Kind::Class;
  return "Value(" + text.substr(is_class ? text.rfind('#') + 1 : 0) + ")";
}

std::pair<std::size_t, std::string> rank_of(const EgglogValue& value) {
  std::string text = text_of(value);
  return {text.size(), std::move(text)};
}

nb::list values_of(std::span<const Term> terms) {
  return list_of(terms, [](const Term& term) { return EgglogValue{term}; });
}

// Adds terms to one of egglog's `TermDag`s.
class DagWriter {
 public:
  explicit DagWriter(nb::handle dag) : dag_(dag), app_(dag.attr("app")), lit_(dag.attr("lit")) {}

  nb::object add(const Term& root) {
    for (const Term& call : subterms(root)) {
      if (!call.args().empty()) {
        const nb::list below = list_of(call.args(), [this](const Term& of) { return id_of(of); });
        const std::string& name = call.op().name();
        calls_.emplace(call.args().data(), app_(name == "PyObject" ? "py-object" : name, below));
      }
    }
    return id_of(root);
  }

 private:
  nb::object id_of(const Term& term) {
    constexpr std::array kLiterals = {"Unit", "Bool", "Int", "Float", "String"};
    if (term.kind() == Term::Kind::Call) {
      return term.args().empty() ? app_(term.op().name(), nb::list())
                                 : calls_.at(term.args().data());
    }
    if (term.kind() == Term::Kind::Variable) {
      return dag_.attr("var")(term.variable_name());
    }
    const auto kind = static_cast<std::size_t>(term.kind());
    nb::object& type = literal_types_.at(kind);
    if (!type.is_valid()) {
      type = nb::module_::import_("egglog.bindings").attr(kLiterals.at(kind));
    }
    return lit_(term.kind() == Term::Kind::Unit ? type() : type(to_python(term)));
  }

  nb::handle dag_;
  nb::object app_;
  nb::object lit_;
  std::array<nb::object, 5> literal_types_;
  std::unordered_map<const Term*, nb::object> calls_;  // By where a call's arguments are.
};

}  // namespace

std::string EgglogValue::sort() const {
  const std::optional<Sort> known = term.sort();
  return known ? known->name() : "";
}

bool EgglogValue::is_container() const {
  constexpr std::array kAtomicSorts = {"BigInt", "BigRat", "Rational", "PyObject"};
  return term.kind() == Term::Kind::Call && std::ranges::count(kAtomicSorts, sort()) == 0;
}

std::span<const Term> EgglogValue::elements() const {
  return term.args().subspan(term.op().name() == "unstable-fn" ? 1 : 0);
}

void bind_egglog_values(nb::module_& module) {
  using Value = const EgglogValue&;
  nb::class_<EgglogValue>(module, "EgglogValue")
      .def("__init__",
           [](EgglogValue* self, nb::handle raw) { new (self) EgglogValue{to_term(raw)}; })
      .def_prop_ro("raw", [](Value value) { return to_python(value.term); })
      .def_prop_ro("sort", &EgglogValue::sort)
      .def("elements", [](Value value) { return values_of(value.elements()); })
      .def(
          "__eq__", [](Value a, Value b) { return a.term == b.term; }, nb::is_operator())
      .def(
          "__lt__", [](Value a, Value b) { return rank_of(a) < rank_of(b); }, nb::is_operator())
      .def(
          "__le__", [](Value a, Value b) { return rank_of(a) <= rank_of(b); }, nb::is_operator())
      .def("__hash__", [](Value value) { return value.term.hash(); })
      .def("__copy__", [](nb::handle self) { return self; })
      .def("__deepcopy__", [](nb::handle self, nb::handle /*memo*/) { return self; })
      .def("__repr__", text_of);
  module.def("arguments_of", [](const Term& call) { return values_of(call.args()); });
  module.def("add_to_dag",
             [](nb::handle dag, nb::handle root) { return DagWriter(dag).add(to_term(root)); });
}

}  // namespace roe::python
