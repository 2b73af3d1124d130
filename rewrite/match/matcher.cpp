#include "rewrite/match/matcher.h"

namespace roe {
namespace {

class FirstMatch final : public MatchSink {
 public:
  bool take(Key words, std::size_t count) override {
    found_.emplace(words.begin(),
                   words.begin() + static_cast<std::ptrdiff_t>(words.size() / count));
    return false;
  }
  std::optional<std::vector<Word>> found() && { return std::move(found_); }

 private:
  std::optional<std::vector<Word>> found_;
};

}  // namespace

std::optional<std::vector<Word>> first_match(Matcher& matcher, EGraph& graph, Plan& plan,
                                             Key givens, const Poll& poll, Epoch since) {
  FirstMatch sink;
  matcher.search(graph, {plan, givens, since, poll, true, true}, sink);
  return std::move(sink).found();
}

}  // namespace roe
