// Optimizers, and the results that they and graphs give.

#include "handles.h"

using roe::c::guarded;
using roe::c::options_of;
using roe::c::term_of;

static_assert(ROE_GOAL == static_cast<int>(roe::StopReason::Goal));

namespace {

const roe::Result& result_of(const roe_result* result) {
  static const roe::Result none;
  return result != nullptr ? *result : none;
}

}  // namespace

void roe_result_free(roe_result* result) { delete result; }

const roe_term* roe_result_term(const roe_result* result) {
  return result_of(result).terms.empty() ? nullptr : roe::c::handle_of(result->term);
}

double roe_result_cost(const roe_result* result) { return result_of(result).cost; }
double roe_result_input_cost(const roe_result* result) { return result_of(result).input_cost; }

roe_stop_reason roe_result_stop_reason(const roe_result* result) {
  return static_cast<roe_stop_reason>(result_of(result).stop_reason);
}

size_t roe_result_iterations(const roe_result* result) { return result_of(result).iterations; }
size_t roe_result_rows(const roe_result* result) { return result_of(result).rows; }

roe_error* roe_optimizer_new(const roe_rules* rules, const roe_options* options,
                             roe_optimizer** optimizer) {
  return guarded({rules, optimizer}, [&] {
    *optimizer =
        new roe_optimizer{roe::Optimizer(roe::c::rules_of(rules), options_of(options, nullptr))};
  });
}

void roe_optimizer_free(roe_optimizer* optimizer) { delete optimizer; }

roe_error* roe_optimizer_optimize(const roe_optimizer* optimizer, const roe_term* term,
                                  const roe_stop* stop, roe_result** result) {
  return guarded({optimizer, term, result}, [&] {
    *result = new roe_result{
        optimizer->optimize(term_of(term), {.stop = options_of(nullptr, stop).stop})};
  });
}

roe_error* roe_optimizer_prove(const roe_optimizer* optimizer, const roe_term* term,
                               const roe_term* other, const roe_term* const* guides, size_t count,
                               const roe_stop* stop, roe_result** result) {
  return guarded({optimizer, term, other, result}, [&] {
    const roe::Budget budget = {.stop = options_of(nullptr, stop).stop,
                                .goal = {eq(term_of(term), term_of(other))},
                                .guides = roe::c::terms_of(guides, count)};
    *result = new roe_result{optimizer->optimize(term_of(term), budget)};
  });
}
