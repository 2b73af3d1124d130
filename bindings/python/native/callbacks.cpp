#include "engine.h"

namespace roe::python {
namespace {

thread_local const Caller* innermost_caller = nullptr;
thread_local const Graph* innermost_graph = nullptr;

nb::object analysis_of(const std::string& sort) {
  return Caller::current().callbacks[nb::make_tuple("analysis", sort)];
}

bool has_callback(nb::handle key) {
  return nb::borrow<nb::dict>(Caller::current().callbacks).contains(key);
}

void require_callback(nb::handle key, const std::string& description) {
  if (!has_callback(key)) {
    throw Error("it needs " + description + ", which the rules that were given do not have");
  }
}

}  // namespace

Caller::Caller(nb::object with_callbacks, nb::handle with_options)
    : callbacks(std::move(with_callbacks)),
      options(with_options),
      outer_(std::exchange(innermost_caller, this)) {}

Caller::~Caller() { innermost_caller = outer_; }

const Caller& Caller::current() { return *innermost_caller; }

LentGraph::LentGraph(const Graph& graph)
    : engine_(nb::cast(new Engine(&graph), nb::rv_policy::take_ownership)),
      outer_(std::exchange(innermost_graph, &graph)) {
  nb::inst_ptr<Engine>(engine_)->callbacks = Caller::current().callbacks;
}

LentGraph::~LentGraph() {
  nb::inst_ptr<Engine>(engine_)->give_back();
  innermost_graph = outer_;
}

const Graph* graph_of_callback() { return innermost_graph; }

Fact::Fact(nb::object held)
    : value(held.release().ptr(), [](PyObject* object) {
        if (nb::is_alive()) {
          const nb::gil_scoped_acquire gil;
          nb::handle(object).dec_ref();
        }
      }) {}

bool Fact::operator==(const Fact& other) const {
  const nb::gil_scoped_acquire gil;
  return nb::handle(value.get()).equal(nb::handle(other.value.get()));
}

std::string signature_of(const Op& primitive) {
  std::string signature = primitive.name();
  for (const Sort& parameter : primitive.parameters()) {
    signature += '\0' + parameter.name();
  }
  return signature;
}

Rules::Primitive python_primitive(std::string key, const Sort& result, bool reads_graph) {
  return [key = std::move(key), sort = result, reads_graph](const Graph& graph,
                                                            std::span<const Term> arguments) {
    const nb::gil_scoped_acquire gil;
    const nb::object function = Caller::current().callbacks[nb::cast(key)];
    const nb::object answer = reads_graph ? function(LentGraph(graph).get(), *to_python(arguments))
                                          : function(*to_python(arguments));
    if (nb::isinstance<nb::bool_>(answer) && sort.kind() == SortKind::Unit) {
      return nb::cast<bool>(answer) ? std::optional(Term()) : std::nullopt;
    }
    return answer.is_none() ? std::nullopt : std::optional(to_term(answer, &sort));
  };
}

Analysis<Fact> python_analysis(const Sort& sort) {
  Analysis<Fact> analysis;
  analysis.make = [name = sort.name()](const Graph& graph, const Term& node) {
    const nb::gil_scoped_acquire gil;
    return Fact(analysis_of(name).attr("make")(LentGraph(graph).get(), to_python(node)));
  };
  analysis.join = [name = sort.name()](const Fact& a, const Fact& b) {
    const nb::gil_scoped_acquire gil;
    return Fact(
        analysis_of(name).attr("join")(nb::handle(a.value.get()), nb::handle(b.value.get())));
  };
  if (!analysis_of(sort.name()).attr("equal_to").is_none()) {
    analysis.equal_to = [name = sort.name()](const Fact& fact) {
      const nb::gil_scoped_acquire gil;
      const nb::object term = analysis_of(name).attr("equal_to")(nb::handle(fact.value.get()));
      return term.is_none() ? std::nullopt : std::optional(to_term(term));
    };
  }
  return analysis;
}

CallbackSource python_callbacks() {
  return {[](const Op& primitive, const PrimitiveOptions& options) {
            const nb::gil_scoped_acquire gil;
            // A pickle that an earlier release wrote has its callbacks under their names alone.
            const bool is_named = has_callback(nb::cast(primitive.name()));
            const std::string signature = signature_of(primitive);
            const std::string& key =
                is_named && !has_callback(nb::cast(signature)) ? primitive.name() : signature;
            require_callback(nb::cast(key), options.description);
            return python_primitive(key, primitive.result().value_or(Sort::unit()),
                                    options.reads_graph);
          },
          [](const Sort& sort, std::size_t /*position*/) {
            const nb::gil_scoped_acquire gil;
            require_callback(nb::make_tuple("analysis", sort.name()),
                             "an analysis of sort " + sort.name());
            return python_analysis(sort);
          }};
}

}  // namespace roe::python
