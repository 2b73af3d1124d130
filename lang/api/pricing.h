#pragma once

#include "lang/api/session.h"

namespace roe {

/// What the options say about extraction, in the engine's terms. It refers to all its arguments.
TermPrinter::Pricing pricing_of(detail::Session& session, const Graph& graph,
                                const Options& options, const std::atomic<bool>* cancel);

}  // namespace roe
