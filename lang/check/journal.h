#pragma once

#include <optional>
#include <string>
#include <vector>

#include "egraph/values/word.h"
#include "syntax/reader.h"

namespace roe {

/// One step by which a scope came to have its sorts, tables, rules, globals and primitives. Taking
/// the steps again gives them the same ids, which is how a checkpoint keeps them.
struct Declaration {
  /// The numbers are part of the checkpoint's format.
  enum class Kind : std::uint8_t {
    Command = 0,        ///< `form`. In a file it may be one that fails after declaring a part.
    StrictCommand = 1,  ///< The same, under `Context::strict`.
    Global = 2,         ///< Of `sorts[0]`. `form` is its name.
    Callee = 3,         ///< Of `name`, for the function sort `sorts[0]`, binding the other sorts.
    Opaque = 4,         ///< The constructor `name`, from an i64 to `sorts[0]`.
    ClassGlobal = 5,    ///< A global `name` of `sorts[0]`, which the embedder made for a class.
    // These need the embedder.
    PureCallback = 6,  ///< The primitive `name`. `sorts` has its parameters, then its result.
    Callback = 7,      ///< The same, and it may read the graph.
    Analysis = 8,      ///< Of `sorts[0]`.
    ClassList = 9,     ///< Of `sorts[0]`.
    /// `form` combines a ruleset that is not declared yet. As a `Command` that has failed.
    EarlyCombination = 10,
    WritingCallback = 11,  ///< As `Callback`, and it may change the graph.
  };

  Kind kind;
  std::optional<KeptForm> form = {};  ///< Rules, merges and names point into its text.
  std::vector<SortId> sorts = {};
  std::string name = {};
  std::string description = {};  ///< Of a callback: what a program knows it by.
};

using Journal = std::vector<Declaration>;

}  // namespace roe
