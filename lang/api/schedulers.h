#pragma once

#include <memory>

#include "rewrite/run/rule_scheduler.h"
#include "roe/lang/options.h"

namespace roe {

/// What runs a public `Scheduler` for one run, or null for the default one. `engine` and
/// `progress` must outlive it.
std::unique_ptr<RuleScheduler> make_rule_scheduler(const Scheduler& scheduler, const Engine& engine,
                                                   const Progress& progress);

}  // namespace roe
