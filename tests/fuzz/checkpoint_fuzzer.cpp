// Feeds arbitrary bytes, under a true checksum, to the loader of checkpoints. What it accepts must
// run, print, and be saved and loaded again.

#include "lang/checkpoint/checkpoint.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::string file(data, size);
  if (size >= roe::FileFrame::kBytes) {
    roe::Checkpoint::kFrame.close(file);
  }
  roe::InterpreterOptions options;
  options.runner.limits = {.rows = 2000, .seconds = 0.05};
  options.allow_files = false;
  options.print_lets = true;
  options.on_output = [](const roe::printed::Output& output) { roe::printed::to_json(output); };
  roe::Interpreter loaded(options);
  try {
    roe::Checkpoint::from_bytes(loaded, file);
  } catch (const roe::Error&) {
    return 0;
  }
  for (const char* command :
       {"(run-schedule (repeat 3 (run-with slow both)))", "(pop)", "(union (A) (B))",
        "(run both 2)", "(extract $start 3)", "(print-function holders)",
        "(print-function scalars)", "(print-stats)"}) {
    try {
      loaded.run({"fuzz.egg", command});
    } catch (const roe::Error& error) {
      if (!error.location()) {
        throw;
      }
    }
  }
  roe::Interpreter again(options);
  roe::Checkpoint::from_bytes(again, roe::Checkpoint::to_bytes(loaded));
  return 0;
}
