#include <cstdlib>

#include "cli/commands.h"
#include "cli/terminal/heap.h"
#include "roe/support/error.h"

int main(int argc, char** argv) {
  namespace cli = roe::cli;
  cli::put_heap_on_huge_pages();
  // roe uses one stream. Setting up the usual eight queues is a third of CUDA's start on an H100.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  try {
    cli::CommandLine line(ROE_VERSION_TEXT);
    cli::add_run(line);
    cli::add_optimize(line);
    cli::add_extract(line);
    cli::add_compile(line);
    cli::add_exec(line);
    cli::add_snapshot(line);
    cli::add_bench(line);
    cli::add_compare(line);
    cli::add_check(line);
    cli::add_lsp(line);
    cli::add_verify(line);
    cli::add_check_proof(line);
    const cli::ExitStatus status = line.dispatch({argv + 1, argv + argc});
    if (status != cli::ExitStatus::BadInput) {
      cli::flush_results();
    }
    return static_cast<int>(status);
  } catch (const roe::Error& error) {
    cli::print_diagnostic(error.what());
  } catch (const std::bad_alloc&) {
    cli::print_diagnostic("error: out of memory");
  } catch (const std::exception& error) {
    cli::print_diagnostic(std::string("error: ") + error.what());
  }
  return static_cast<int>(cli::ExitStatus::BadInput);
}
