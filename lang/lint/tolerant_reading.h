#pragma once

#include "lang/lint/program_check.h"

namespace roe {

/// Where a place is in a text.
std::size_t offset_of(const Source& source, const SourceLocation& place);

/// Reads what it can of a text. A command that cannot be read is reported and left out: that is,
/// the lines from one that starts with `(` up to the next such line. `skipped` gets their texts.
std::shared_ptr<const Document> read_tolerantly(Source source, CheckedProgram& into,
                                                std::vector<std::string>& skipped);

}  // namespace roe
