#pragma once

// The answers to an editor's questions about one open file. Each takes the request's parameters.

#include "cli/lsp/workspace.h"

namespace roe::cli::lsp {

Json hover(Workspace& workspace, const Json& request);
Json definition(Workspace& workspace, const Json& request);
Json references(Workspace& workspace, const Json& request);
Json completions(Workspace& workspace, const Json& request);
Json symbols(Workspace& workspace, const Json& request);

/// Runs the file's program within limits, gives each rule of the open files a hint, and returns a
/// sentence on how the run went.
std::string run_for_hints(Workspace& workspace, const Workspace::File& file);

}  // namespace roe::cli::lsp
