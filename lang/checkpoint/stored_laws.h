#pragma once

#include "lang/checkpoint/cells.h"
#include "rewrite/engine/engine.h"

namespace roe {

/// The laws' part of a checkpoint. Which sums are active, and so which groupings get added, depends
/// on the order in which they were met. Deriving them again from the rows would not bring that
/// back.
class StoredLaws {
 public:
  static void write(ByteWriter& out, CellWriter& cells, const Engine& engine);

  /// Call once the engine has its rows and globals.
  static void read(ByteReader& in, CellReader& cells, Engine& engine);

 private:
  static void write_closure(ByteWriter& out, CellWriter& cells, const Engine& engine);
  static void read_closure(ByteReader& in, CellReader& cells, EGraph& graph, Closure& closure);
};

}  // namespace roe
