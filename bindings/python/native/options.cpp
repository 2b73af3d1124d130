#include "engine.h"

namespace roe::python {
namespace {

std::size_t to_limit(nb::handle value) {
  return value.is_none() ? kUnlimited : nb::cast<std::size_t>(value);
}

Seconds to_seconds(nb::handle value) {
  if (!value.is_none() && !(nb::cast<double>(value) >= 0)) {
    throw nb::cast_error();
  }
  return value.is_none() ? Seconds::max()
                         : std::min(Seconds::max(), Seconds(nb::cast<double>(value)));
}

double to_cost(nb::handle value) { return static_cast<double>(nb::float_(value)); }

Scheduler to_scheduler(nb::handle value) {
  if (!nb::isinstance<nb::callable>(value)) {
    const auto [match_limit, ban_length] = nb::cast<std::pair<std::size_t, std::size_t>>(value);
    return Scheduler::back_off(match_limit, ban_length);
  }
  return [](const Scheduler::Backlog& backlog) {
    const nb::gil_scoped_acquire gil;
    const Term count = to_term(Caller::current().options["scheduler"](
        backlog.rule, backlog.matches, backlog.iteration, backlog.stalled));
    return static_cast<std::size_t>(std::max<std::int64_t>(0, count.as_i64()));
  };
}

double python_cost(const Graph& graph, const Term& node) {
  const nb::gil_scoped_acquire gil;
  return to_cost(Caller::current().options["cost"](LentGraph(graph).get(), to_python(node)));
}

double python_total_cost(const Graph& graph, const Term& node, std::span<const double> arguments) {
  const nb::gil_scoped_acquire gil;
  return to_cost(Caller::current().options["total_cost"](
      LentGraph(graph).get(), to_python(node), std::vector(arguments.begin(), arguments.end())));
}

bool set_limit(Options& options, std::string_view name, nb::handle value) {
  if (name == "iteration_limit") {
    options.iteration_limit = to_limit(value);
  } else if (name == "row_limit") {
    options.row_limit = to_limit(value);
  } else if (name == "memory_limit") {
    options.memory_limit = to_limit(value);
  } else if (name == "time_limit") {
    options.time_limit = to_seconds(value);
  } else if (name == "extraction_time_limit") {
    options.extraction_time_limit = to_seconds(value);
  } else {
    return false;
  }
  return true;
}

void set_option(Options& options, std::string_view name, nb::handle value) {
  if (name == "stop") {
    options.stop = nb::cast<std::stop_source&>(value).get_token();
  } else if (name == "schedule") {
    options.schedule = nb::cast<std::string>(value);
  } else if (name == "scheduler") {
    options.scheduler = to_scheduler(value);
  } else if (name == "on_iteration") {
    options.on_iteration = python_hook("on_iteration");
  } else if (name == "threads") {
    options.threads = nb::cast<unsigned>(value);
  } else if (name == "extraction") {
    options.extraction = static_cast<ExtractionMethod>(
        position_of(nb::cast<std::string>(value), {"tree", "greedy", "exact"}));
  } else if (name == "first_pass_only") {
    options.first_pass_only = nb::cast<bool>(value);
  } else if (name == "cost") {
    options.cost = python_cost;
  } else if (name == "total_cost") {
    options.total_cost = python_total_cost;
  } else if (name == "effort") {
    options.effort = nb::cast<double>(value);
  } else if (name == "goal") {
    options.goal = nb::cast<std::vector<Term>>(value);
  }
}

}  // namespace

std::function<bool(Graph&, const Progress&)> python_hook(const char* key) {
  return [key](Graph& graph, const Progress& progress) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<bool>(
        Caller::current().options[key](LentGraph(graph).get(), progress_fields(progress)));
  };
}

// Python has checked the names.
Options to_options(const nb::dict& given) {
  Options options;
  for (const auto [key, value] : given) {
    try {
      const auto name = nb::cast<std::string_view>(key);
      if (!set_limit(options, name, value) && !value.is_none()) {
        set_option(options, name, value);
      }
    } catch (const nb::cast_error&) {
      throw nb::value_error(nb::str("the option {} cannot be {!r}").format(key, value).c_str());
    }
  }
  return options;
}

LanguageOptions to_language(const nb::dict& given) {
  const auto flag = [&](const char* name) {
    return static_cast<bool>(nb::bool_(given.get(name, nb::none())));
  };
  return {.allow_files = flag("allow_files"),
          .exact_floats = flag("exact_floats"),
          .explanations = flag("explanations"),
          .on_warning = warn,
          .short_proofs = flag("short_proofs"),
          .strict = flag("strict"),
          .naive = flag("naive"),
          .opaque_leaves = !flag("no_opaque_leaves"),
          .modulo_ac = flag("modulo_ac")};
}

nb::tuple progress_fields(const Progress& progress) {
  const auto [search, apply, rebuild, extract, total] = progress.timings;
  return nb::make_tuple(progress.iterations, progress.matches, progress.rows,
                        nb::make_tuple(search.count(), apply.count(), rebuild.count(),
                                       extract.count(), total.count()));
}

nb::tuple run_fields(const RunResult& run) {
  return nb::make_tuple(progress_fields(run), name_of(run.stop_reason), run.reached_goal,
                        run.alternative);
}

nb::tuple best_fields(const Best& best) {
  return nb::make_tuple(to_python(best.terms), best.cost, best.is_optimal);
}

}  // namespace roe::python
