#include "extract/dag/solver.h"

#include <filesystem>

#include "support/shared_library.h"

namespace roe::dag {

// Beside the program's bin/, as in roe's own build and installation; then on the library path,
// where linking to roe puts it. The parent of any other folder may be one that anybody can write
// to.
MakeSolver* load_solver() {
  std::error_code ignored;
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  const std::filesystem::path beside =
      folder.filename() == "bin" ? folder.parent_path() / ROE_PLUGIN_FOLDER : "";
  const SharedLibrary plugin(
      {(beside / ROE_CBC_PLUGIN).string(), ROE_CBC_PLUGIN},
      "install CBC (coinor-libcbc-dev on Debian), and build roe again if it was not there before");
  return ROE_FUNCTION_FROM(plugin, roe_make_cbc_solver);
}

}  // namespace roe::dag
