#pragma once

#include "lang/check/declarations.h"

namespace roe {

/// The law that a constructor declares, if any. Throws `Error` if it does not fit the columns.
std::optional<Law> declared_law(const Values& values, const TableDeclaration& table,
                                std::span<const SortId> columns);

/// Rewrites that say what a constructor's law does, for those who check rules.
std::vector<Rule> rules_of_law(const EGraph& graph, TableId table, Span place);

}  // namespace roe
