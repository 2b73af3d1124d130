#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rewrite/run/iteration.h"
#include "rewrite/run/law_keeper.h"

namespace roe {

/// Places each iteration on the host or the device, and knows where the graph's rows are.
///
/// Iterations that stay on the device reach the host's graph when something needs it. If the device
/// fails before then, the host runs them again.
class Placer {
 public:
  Placer(RunContext& run, Agenda& agenda, Reporter& reporter, Iteration& iteration, LawKeeper& laws)
      : run_(run), agenda_(agenda), reporter_(reporter), iteration_(iteration), laws_(laws) {}

  void begin_run();
  void end_run() { reported_ = ahead_.size(); }

  /// Runs one iteration, and reports a stop as `Iteration::transact` does. `may_go_on` says that
  /// the schedule allows another iteration.
  std::optional<StopReason> advance(RuleList& list, RuleScheduler* scheduler, const Query* until,
                                    bool may_go_on);

  /// Asks the device if it has the rows and can run the query, and otherwise the host. The rows up
  /// to epoch `since` must hold no match.
  bool has_match(Plan& plan, const Poll& poll, Epoch since = 0);

  /// See `Runner` for these three.
  void update_host();

  std::optional<std::vector<Word>> look_up(const Action& action);
  std::optional<Excerpt> cheapest_rows(Key roots);

  /// Call when the host's graph is replaced. `rewind` also resets placement, as for a new graph.
  void drop_device_copy();
  void rewind() {
    drop_device_copy();
    gate_ = {};
  }

 private:
  // An iteration that only the device has seen.
  struct Resident {
    RuleList list;
    std::optional<std::size_t> row_limit;  // Set if the row limit ended the iteration.
  };

  std::optional<StopReason> advance_modulo_laws(RuleList& list, RuleScheduler* scheduler);
  void place(const RuleList& list, const RuleScheduler* scheduler, const Query* until,
             bool may_go_on);
  std::optional<StopReason> run_resident(const RuleList& list);
  void write_back();
  void forget_resident_iterations();
  void recover(const DeviceFailure& failure);
  void repeat_on_host(Resident& iteration, bool was_reported);

  template <class Question>
  std::invoke_result_t<Question> ask_device(const Question& question);

  RunContext& run_;
  Agenda& agenda_;
  Reporter& reporter_;
  Iteration& iteration_;
  LawKeeper& laws_;
  DeviceGate gate_;
  std::string reason_;
  std::vector<Resident> ahead_;
  std::size_t reported_ = 0;                    // How many of `ahead_` belong to ended runs.
  std::vector<RuleProgress> progress_on_host_;  // The rules' progress before `ahead_`.
};

}  // namespace roe
