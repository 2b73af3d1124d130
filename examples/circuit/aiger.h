#pragma once

// Reads and writes combinational circuits in AIGER, the format of https://fmv.jku.at/aiger.

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "circuit.h"

namespace circuit {

enum class Format : std::uint8_t { Binary, Ascii };

struct Aiger {
  Circuit circuit;
  std::vector<std::string> symbols;  ///< The lines of the symbol table, such as "i0 carry".
};

/// Reads either format, up to version 1.9, and keeps the order of inputs and outputs. Comments are
/// dropped. Memory follows the size of `bytes`, whatever the header claims.
///
/// Throws `std::runtime_error`, with `name`, the place and the cause, if the circuit is malformed
/// or sequential.
Aiger read_aiger(std::string_view name, std::string_view bytes);

void write_aiger(std::ostream& stream, const Aiger& aiger, Format format);

}  // namespace circuit
