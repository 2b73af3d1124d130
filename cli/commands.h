#pragma once

#include "cli/command_line.h"
#include "cli/streams.h"

namespace roe::cli {

void add_run(CommandLine& line);
void add_compile_and_exec(CommandLine& line);
void add_bench(CommandLine& line);

}  // namespace roe::cli
