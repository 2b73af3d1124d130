#include "handles.h"

using roe::c::guarded;
using roe::c::guarded_with;

static_assert(ROE_EXACT == static_cast<int>(roe::ExtractionMethod::Exact));

namespace {

template <class Field, class Value>
void set_option(roe_options* options, Field roe::Options::* field, const Value& value) {
  if (options != nullptr) {
    options->*field = value;
  }
}

}  // namespace

roe::Options roe::c::options_of(const roe_options* given, const roe_stop* stop) {
  Options options = given != nullptr ? *given : roe_options{};
  options.stop = stop != nullptr ? stop->get_token() : std::stop_token();
  return options;
}

roe_error* roe_options_new(roe_options** options) {
  return guarded({options}, [&] { *options = new roe_options; });
}

void roe_options_free(roe_options* options) { delete options; }

void roe_options_set_iteration_limit(roe_options* options, size_t iterations) {
  set_option(options, &roe::Options::iteration_limit, iterations);
}

void roe_options_set_row_limit(roe_options* options, size_t rows) {
  set_option(options, &roe::Options::row_limit, rows);
}

void roe_options_set_time_limit(roe_options* options, double seconds) {
  set_option(options, &roe::Options::time_limit,
             std::min(roe::Seconds::max(), roe::Seconds(seconds)));
}

void roe_options_set_memory_limit(roe_options* options, size_t bytes_of_the_process) {
  set_option(options, &roe::Options::memory_limit, bytes_of_the_process);
}

void roe_options_set_effort(roe_options* options, double effort) {
  set_option(options, &roe::Options::effort, effort);
}

void roe_options_set_threads(roe_options* options, unsigned threads) {
  set_option(options, &roe::Options::threads, threads);
}

void roe_options_set_back_off(roe_options* options, size_t match_limit, size_t ban_length) {
  set_option(options, &roe::Options::scheduler, roe::Scheduler::back_off(match_limit, ban_length));
}

roe_error* roe_options_set_scheduler(roe_options* options, roe_scheduler scheduler, void* data,
                                     roe_release release) {
  return guarded_with(data, release, {options, scheduler}, [&](const auto& kept) {
    options->scheduler = [scheduler, kept](const roe::Scheduler::Backlog& waiting) {
      const std::string rule(waiting.rule);
      const roe_backlog backlog{rule.c_str(), waiting.matches, waiting.iteration, waiting.stalled};
      size_t admitted = waiting.matches;
      roe::c::throw_if(scheduler(kept.get(), &backlog, &admitted));
      return admitted;
    };
  });
}

roe_error* roe_options_set_schedule(roe_options* options, const char* schedule) {
  return guarded({options, schedule}, [&] { options->schedule = schedule; });
}

roe_error* roe_options_set_extraction(roe_options* options, roe_method method, double seconds) {
  return guarded({options}, [&] {
    if (static_cast<unsigned>(method) > ROE_EXACT) {
      throw roe::Error("the method is none of ROE_TREE, ROE_GREEDY and ROE_EXACT");
    }
    options->extraction = static_cast<roe::ExtractionMethod>(method);
    options->extraction_time_limit = roe::Seconds(seconds);
  });
}

roe_error* roe_options_set_cost(roe_options* options, roe_cost cost, void* data,
                                roe_release release) {
  return guarded_with(data, release, {options, cost}, [&](const auto& kept) {
    options->cost = [cost, kept](const roe::Graph&, const roe::Term& node) {
      double answer = 1;
      roe::c::throw_if(cost(kept.get(), roe::c::handle_of(node), &answer));
      return answer;
    };
  });
}

roe_error* roe_stop_new(roe_stop** stop) {
  return guarded({stop}, [&] { *stop = new roe_stop; });
}

void roe_stop_free(roe_stop* stop) { delete stop; }

void roe_stop_request(const roe_stop* stop) {
  if (stop != nullptr) {
    std::stop_source(*stop).request_stop();
  }
}
