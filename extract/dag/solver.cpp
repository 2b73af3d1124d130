#include "extract/dag/solver.h"

#include "support/shared_library.h"

namespace roe::dag {

MakeSolver* load_solver() {
  const SharedLibrary plugin = SharedLibrary::plugin(
      ROE_PLUGIN_FOLDER, ROE_CBC_PLUGIN,
      "install CBC (coinor-libcbc-dev on Debian), and build roe again if it was not there before");
  return ROE_FUNCTION_FROM(plugin, roe_make_cbc_solver);
}

}  // namespace roe::dag
