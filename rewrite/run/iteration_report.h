#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "rewrite/rule/rule_book.h"

namespace roe {

/// What one rule did in one iteration.
struct RuleReport {
  RuleId rule{};
  std::uint64_t matches = 0;
  /// Before congruence. A function's row counts when it is added and when its value changes.
  /// Only with `RunnerOptions::detailed`.
  EGraph::Effects effects = {};
  /// A device works on all rules at once, so what it did is in neither of these.
  double search_seconds = 0;
  double apply_seconds = 0;
};

/// What a device did since it was last asked.
struct DeviceActivity {
  double start_seconds = 0;
  double pack_seconds = 0;
  double upload_seconds = 0;    ///< Of rows.
  double download_seconds = 0;  ///< Of matches and rows.
  std::uint64_t images = 0;     ///< Whole snapshots among the uploads.
  std::uint64_t matches_downloaded = 0;
  std::uint64_t launches = 0;
  std::uint64_t synchronisations = 0;
  std::uint64_t bytes_uploaded = 0;
  std::uint64_t bytes_downloaded = 0;
  std::uint64_t pool_bytes = 0;  ///< All that the memory pool has taken from the device so far.

  void add(const DeviceActivity& later) {
    using Self = DeviceActivity;
    for (const auto seconds : {&Self::start_seconds, &Self::pack_seconds, &Self::upload_seconds,
                               &Self::download_seconds}) {
      this->*seconds += later.*seconds;
    }
    for (const auto count :
         {&Self::images, &Self::matches_downloaded, &Self::launches, &Self::synchronisations,
          &Self::bytes_uploaded, &Self::bytes_downloaded}) {
      this->*count += later.*count;
    }
    pool_bytes = later.pool_bytes;
  }
};

enum class Placement : std::uint8_t {
  Host,
  DeviceMatching,  ///< The device matched, and the host applied and rebuilt.
  Resident,        ///< The device did it all.
};

/// Its views last only as long as the call that is given it.
struct IterationReport {
  std::string_view ruleset;
  std::string_view backend = "cpu";
  Placement placement = Placement::Host;
  std::string_view placement_reason = {};  ///< Empty where there is no device to choose.
  std::uint64_t matches = 0;
  std::size_t rows = 0;  ///< After the iteration.
  bool changed = false;
  double search_seconds = 0;
  double apply_seconds = 0;
  double rebuild_seconds = 0;
  DeviceActivity device = {};

  std::size_t classes = 0;                 ///< Only with `RunnerOptions::detailed`.
  std::span<const RuleReport> rules = {};  ///< Those that had anything new to search.
};

}  // namespace roe
