#pragma once

#include <string>

#include "rewrite/engine/engine.h"

namespace roe {

/// Call while handling an error that ended a transaction. Throws it again, and where the engine
/// keeps a history, with the rule or the chain of rules that led to it.
[[noreturn]] void rethrow_with_blame(const Engine& engine, const Error& error);

/// The error with lines added below its message.
Error with_notes(const Error& error, const std::string& notes);

}  // namespace roe
