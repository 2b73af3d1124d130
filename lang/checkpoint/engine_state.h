#pragma once

// What a checkpoint holds of one scope beside its declarations: classes, rows, globals' values,
// what each rule has seen, and the named schedulers.

#include "lang/check/scope.h"
#include "rewrite/run/back_off.h"
#include "support/framed_file.h"

namespace roe {

void write_engine_state(ByteWriter& out, const Engine& engine, const Scope& scope,
                        const Schedulers& schedulers);

/// Into an engine that has the same declarations, and no class or row. Throws `Error`.
void read_engine_state(ByteReader& in, std::uint64_t version, Engine& engine, Scope& scope,
                       Schedulers& schedulers, Workers& workers);

}  // namespace roe
