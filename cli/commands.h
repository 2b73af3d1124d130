#pragma once

// The cli folder is the `roe` command. Each file in its commands folder adds a subcommand, with a
// function that is declared here.

#include "cli/command_line.h"
#include "cli/terminal/streams.h"
#include "roe/extract/method.h"

namespace roe::cli {

void add_run(CommandLine& line);
void add_optimize(CommandLine& line);
void add_extract(CommandLine& line);
void add_compile(CommandLine& line);
void add_exec(CommandLine& line);
void add_snapshot(CommandLine& line);
void add_bench(CommandLine& line);
void add_compare(CommandLine& line);
void add_check(CommandLine& line);
void add_lsp(CommandLine& line);
void add_verify(CommandLine& line);
void add_check_proof(CommandLine& line);

/// An option that names an extraction method.
void declare_method(Options options, const std::string& name, const std::string& help,
                    const std::function<void(ExtractionMethod)>& take);

}  // namespace roe::cli
