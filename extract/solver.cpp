#include "extract/solver.h"

#include <filesystem>

#include "egraph/shared_library.h"

namespace roe::dag {

// Beside the program, as in roe's own build and installation; then on the library path, where
// linking to roe puts it.
MakeSolver* load_solver() {
  std::error_code ignored;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  const SharedLibrary plugin(
      {(program.parent_path().parent_path() / ROE_PLUGIN_FOLDER / ROE_CBC_PLUGIN).string(),
       ROE_CBC_PLUGIN},
      "install CBC (coinor-libcbc-dev on Debian), and build roe again if it was not there before");
  return ROE_FUNCTION_FROM(plugin, roe_make_cbc_solver);
}

}  // namespace roe::dag
