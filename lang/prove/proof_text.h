#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "roe/support/error.h"

namespace roe::proof {

/// A proof for people. Claims are facts of the rule language, in which a long subterm has a name.
struct ProofText {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  struct Line {
    std::string claim;
    std::string reason;
    std::string rule = {};  ///< Its name, or the reason for an embedder's union.
    std::optional<SourceLocation> place = {};
    Pairs substitution = {};
    std::vector<std::size_t> premises = {};  ///< Counted from 1.
    std::vector<std::string> assumptions = {};
  };

  Pairs terms;
  std::vector<Line> steps;

  std::string to_text() const;
};

/// A whole proof file, from the records of so many proofs.
std::string file_of(std::string_view records, std::size_t proofs);

}  // namespace roe::proof
