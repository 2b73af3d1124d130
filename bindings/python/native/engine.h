#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "interrupt.h"
#include "module.h"

namespace roe::python {

/// What Python's `Rules` and `Graph` hold: a graph of its own, or the one that a callback was
/// given.
///
/// The graph holds no Python callback, so the collector sees every cycle through one. They are in
/// `callbacks`, by name, and C++ finds them through the current `Caller`.
class Engine {
 public:
  explicit Engine(Graph graph)
      : own_(std::make_unique<Graph>(std::move(graph))), graph_(own_.get()) {}

  /// The library refuses changes that a callback may not make.
  explicit Engine(const Graph* lent) : graph_(const_cast<Graph*>(lent)) {}

  void give_back() { graph_ = nullptr; }

  /// Waits for other threads, without the GIL. Throws `Error` for a lent graph that is not at hand.
  std::unique_lock<std::recursive_timed_mutex> lock();
  Graph& graph() { return *graph_; }

  /// For Python's collector: the callbacks, and the facts of analyses that no other graph shares.
  int traverse(visitproc visit, void* arg);

  nb::object callbacks;
  unsigned users = 0;  ///< Calls that are under way. It needs the GIL.

 private:
  std::unique_ptr<Graph> own_;
  Graph* graph_;
  std::thread::id borrower_ = std::this_thread::get_id();
  std::recursive_timed_mutex mutex_;
};

using Self = nb::pointer_and_handle<Engine>;

nb::object new_engine(Graph graph, nb::handle callbacks);

/// Where the callbacks of the innermost call into roe on this thread are. Needs the GIL.
class Caller {
 public:
  Caller(nb::object callbacks, nb::handle options);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  static const Caller& current();

  const nb::object callbacks;
  const nb::handle options;

 private:
  const Caller* outer_;
};

/// Holds an engine for one call from Python. It keeps the GIL.
class Use {
 public:
  explicit Use(Self self, nb::handle options = {})
      : lock_(self.p->lock()), caller_(self.p->callbacks, options), engine_(*self.p) {
    ++engine_.users;
  }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() { --engine_.users; }

  Graph& operator*() const { return engine_.graph(); }
  Graph* operator->() const { return &engine_.graph(); }
  Rules& rules() const { return engine_.graph().rules(); }

 private:
  std::unique_lock<std::recursive_timed_mutex> lock_;
  Caller caller_;
  Engine& engine_;
};

/// An `Engine` for one callback, which is of no use afterwards. Needs the GIL.
class LentGraph {
 public:
  explicit LentGraph(const Graph& graph);
  LentGraph(const LentGraph&) = delete;
  LentGraph& operator=(const LentGraph&) = delete;
  ~LentGraph();

  nb::handle get() const { return engine_; }

 private:
  nb::object engine_;
  const Graph* outer_;
};

// In callbacks.cpp.

/// An analysis's Python value.
struct Fact {
  explicit Fact(nb::object held);
  bool operator==(const Fact& other) const;

  std::shared_ptr<PyObject> value;
};

/// Calls the `Caller`'s callback under `key`.
Rules::Primitive python_primitive(std::string key, const Sort& result, bool reads_graph);

/// The name with the parameters' sorts, which tells overloads apart.
std::string signature_of(const Op& primitive);
Analysis<Fact> python_analysis(const Sort& sort);
CallbackSource python_callbacks();

// In options.cpp.

/// Its callbacks are looked up in the `Caller`'s options.
Options to_options(const nb::dict& given);
LanguageOptions to_language(const nb::dict& given);
nb::tuple progress_fields(const Progress& progress);
nb::tuple run_fields(const RunResult& run);
nb::tuple best_fields(const Best& best);

/// Calls the `Caller`'s option of this name.
std::function<bool(Graph&, const Progress&)> python_hook(const char* key);

/// Runs `work(graph, options)` without the GIL, until Ctrl-C.
template <class Work>
auto run_long(Self self, const nb::dict& given, const Work& work) {
  const Use graph(self, given);
  Options options = to_options(given);
  const Interruptible interruptible(options.stop);
  options.stop = interruptible.token();
  check_signals();
  auto result = [&] {
    const nb::gil_scoped_release released;
    return work(*graph, options);
  }();
  check_signals();
  return result;
}

// The methods of Python's `Engine`, in rules.cpp, graph.cpp and running.cpp.

void bind_rules(nb::class_<Engine>& engine);
void bind_graph(nb::class_<Engine>& engine);
void bind_running(nb::module_& module, nb::class_<Engine>& engine);

nb::object to_python(const RuleInfo& rule);
nb::object to_python(const Explanation& chain);

}  // namespace roe::python
