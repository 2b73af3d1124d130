#pragma once

#include <span>
#include <string>
#include <vector>

#include "pass/backend.h"
#include "rewrite/engine/engine.h"

namespace roe {

/// One rule's search of a whole graph on one back end. Times are medians.
struct MatchTiming {
  RuleId rule;
  std::string backend;
  std::uint64_t matches = 0;
  double pack_seconds = 0;  ///< Packing and uploading are done once, for all rules.
  double upload_seconds = 0;
  double match_seconds = 0;  ///< With indexes and plans already made.
  double download_seconds = 0;
};

/// Times every rule on each back end without applying anything, back end by back end. Throws
/// `Error` if two of them find different matches.
std::vector<MatchTiming> time_matching(Engine& engine, std::span<const Backend> backends,
                                       Workers& workers);

}  // namespace roe
