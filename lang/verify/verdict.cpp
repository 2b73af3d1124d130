#include "lang/verify/verdict.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <random>

#include "lang/verify/z3.h"
#include "support/stopwatch.h"

namespace roe::verify {
namespace {

constexpr unsigned kRandomTrials = 16;
constexpr double kShareOfTrials = 0.25;

// One search for a counterexample.
class Attempt {
 public:
  Attempt(const Meaning& meaning, const Obligation& obligation, const std::string& guesses,
          double seconds)
      : obligation_(obligation) {
    std::string all_hold = "(and true";
    for (const Obligation::Union& claim : obligation.unions) {
      all_hold += ' ' + claim.holds;
    }
    solver_.run(fmt::format("{}{}{}{}(assert (not {})))", meaning.commands(), smt_prelude(),
                            obligation.assumptions, guesses, all_hold));
    const auto milliseconds = static_cast<unsigned>(std::clamp(1000 * seconds, 1.0, 1e9));
    const Clock::time_point start = Clock::now();
    answer_ = solver_.run(fmt::format("(set-option :timeout {}) (check-sat)", milliseconds));
    if (answer_ == "unknown" && 1000 * seconds_since(start) < milliseconds - 1) {
      gave_up_ = solver_.run("(get-info :reason-unknown)");
    }
  }

  bool is_proof() const { return answer_ == "unsat"; }
  bool is_counterexample() const { return answer_ == "sat"; }
  bool ran_out_of_time() const { return gave_up_.empty(); }

  // Z3 takes Ctrl-C for itself while it works.
  bool was_interrupted() const {
    return gave_up_.find("canceled") != std::string::npos ||
           gave_up_.find("interrupted") != std::string::npos;
  }

  Verdict refutation() {
    Verdict verdict{Verdict::Kind::Refuted};
    for (const Obligation::Variable& variable : obligation_.variables) {
      const std::string value = value_of(variable.constant.text);
      verdict.values.emplace_back(variable.name, variable.is_i64 ? in_decimal(value) : value);
    }
    for (const Obligation::Union& claim : obligation_.unions) {
      verdict.left = value_of(claim.left);
      verdict.right = value_of(claim.right);
      if (value_of(claim.holds) == "false") {
        break;
      }
    }
    return verdict;
  }

 private:
  std::string value_of(const std::string& expression) {
    return on_one_line(solver_.run("(eval " + expression + " :completion true)"));
  }

  static std::string in_decimal(const std::string& value) {
    if (std::uint64_t bits = 0; value.starts_with("#x")) {
      std::from_chars(value.data() + 2, value.data() + value.size(), bits, 16);
      return std::to_string(static_cast<std::int64_t>(bits));
    }
    return value.starts_with("(- ") ? '-' + value.substr(3, value.size() - 4) : value;
  }

  const Obligation& obligation_;
  Z3 solver_;
  std::string answer_;
  std::string gave_up_;
};

// Fixes most of the variables. The rest, and a vector's bits above 64, are left to meet conditions.
std::string random_guesses(const Obligation& obligation, std::mt19937_64& random) {
  std::string guesses;
  for (const auto& [name, constant, is_i64] : obligation.variables) {
    const std::uint64_t bits = random();
    const std::uint64_t number = bits >> (random() % 2 == 0 ? 58 : random() % 64);
    if (random() % (is_i64 ? 2 : 8) == 0) {
      continue;
    }
    if (unsigned width = 0; constant.sort.starts_with("(_ BitVec ")) {
      std::from_chars(constant.sort.data() + 10, constant.sort.data() + constant.sort.size(),
                      width);
      guesses +=
          fmt::format("(assert (= ((_ extract {} 0) {}) (_ bv{} {})))", std::min(width, 64U) - 1,
                      constant.text, is_i64 ? number : bits, std::min(width, 64U));
    } else if (constant.sort == "Int" || constant.sort == "Real") {
      guesses += fmt::format("(assert (= {} (- {} 32)))", constant.text, number);
    } else if (constant.sort == kFloat64) {
      guesses += fmt::format("(assert (= {} ((_ to_fp 11 53) #x{:016x})))", constant.text, bits);
    }
  }
  return guesses;
}

}  // namespace

std::string_view name_of(Verdict::Kind kind) {
  constexpr std::array kNames = {"proved", "refuted", "unknown", "skipped"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Verdict judge(const Meaning& meaning, const Obligation& obligation, double seconds) {
  if (!obligation.why_skipped.empty()) {
    return {Verdict::Kind::Skipped, obligation.why_skipped};
  }
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): answers should repeat.
  std::string reason;
  for (unsigned trial = 0; trial <= kRandomTrials; ++trial) {
    Attempt attempt(meaning, obligation, trial == 0 ? "" : random_guesses(obligation, random),
                    seconds * (trial == 0 ? 1 - kShareOfTrials : kShareOfTrials / kRandomTrials));
    if (attempt.was_interrupted()) {
      throw Error("interrupted");
    }
    if (attempt.is_counterexample()) {
      return obligation.left_out.empty() ? attempt.refutation()
                                         : Verdict{Verdict::Kind::Skipped, obligation.left_out};
    }
    if (trial == 0 && attempt.is_proof()) {
      return {Verdict::Kind::Proved};
    }
    if (trial == 0) {
      reason = attempt.ran_out_of_time() ? "the solver ran out of time" : "the solver gave up";
    }
  }
  return {Verdict::Kind::Unknown, reason + ", and random values refuted nothing"};
}

}  // namespace roe::verify
