#include "rewrite/match/subjoin_answers.h"

#include <algorithm>

namespace roe {
namespace {

constexpr std::size_t kMostAnswerWords = std::size_t{1} << 20;

}  // namespace

void SubjoinAnswers::clear() {
  table_.clear();
  words_ = {};
  open_ = nullptr;
  distinct_.reset();
}

void SubjoinAnswers::note(const Plan& plan, const PlanNode& node, const Word* bindings,
                          std::uint64_t work) {
  if (!table_.is_full()) {
    table_.add(plan, node, bindings, {work});
  }
}

void SubjoinAnswers::begin_recording(const Search& search, const PlanNode& node, Answers& answers) {
  const std::vector<Var>& outputs = search.plan.query().outputs;
  const std::vector<Var> bound = search.plan.live_vars(node, outputs);
  answers = {.work = answers.work, .first_word = words_.size()};
  for (std::uint32_t place = 0; place < outputs.size(); ++place) {
    if (std::ranges::binary_search(bound, outputs[place])) {
      answers.bound_outputs.push_back(place);
    }
  }
  open_ = &answers;
  ++recordings_;
  width_ = outputs.size();
  most_matches_ = std::min(answers.work / search.least_work_of_an_answer,
                           (kMostAnswerWords - words_.size()) / std::max<std::size_t>(width_, 1));
  if (search.skips_repeats) {
    distinct_.emplace(to_u32(width_));
  }
}

void SubjoinAnswers::take(const Word* words, std::size_t count) {
  for (std::size_t i = 0; i < count && open_->count <= most_matches_; ++i) {
    const Key match(words + i * width_, width_);
    if (distinct_) {
      if (distinct_->find(match) != kNoRow) {
        continue;
      }
      distinct_->append(match, kUnit);
    }
    words_.append(match);
    ++open_->count;
  }
}

void SubjoinAnswers::end_recording(std::optional<std::uint64_t> conflict) {
  Answers& answers = *std::exchange(open_, nullptr);
  distinct_.reset();
  if (conflict && answers.count <= most_matches_) {
    answers.state = Answers::State::Recorded;
    answers.conflict = *conflict;
  } else {
    answers.state = conflict ? Answers::State::TooMany : Answers::State::Noted;
    words_.resize(answers.first_word);
  }
}

void SubjoinAnswers::replay(const Answers& answers, std::span<const Var> outputs,
                            const Word* bindings, Buffer<Word>& matches) const {
  const std::size_t first = matches.size();
  matches.append(Key(words_).subspan(answers.first_word, answers.count * outputs.size()));
  for (const std::uint32_t place : answers.bound_outputs) {
    for (std::size_t at = first + place; at < matches.size(); at += outputs.size()) {
      matches[at] = bindings[outputs[place]];
    }
  }
}

}  // namespace roe
