#include "rewrite/engine/law_state.h"

namespace roe {

void LawState::forget_sums() {
  Closure fresh;
  fresh.set_breadth(closure.breadth());
  std::swap(closure, fresh);
  if (!scopes_.empty() && !scopes_.back().forgotten) {
    scopes_.back().forgotten = std::move(fresh);
  }
  searched.clear();
  carried = 0;
  due.clear();
}

void LawState::restart(LawSource from) {
  forget_sums();
  LawProgress::operator=({.source = from});
}

void LawState::set_scope_start(LawState earlier) {
  forget_sums();
  earlier.closure.push_mark();
  scopes_.back() = {earlier, std::move(earlier.closure)};
}

void LawState::open_scope() {
  scopes_.push_back({*this});
  try {
    closure.push_mark();
  } catch (...) {
    scopes_.pop_back();
    forget_sums();
    throw;
  }
}

void LawState::close_scope(Workers& workers) {
  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  LawProgress::operator=(std::move(scope.progress));
  if (scope.forgotten) {
    closure = std::move(*scope.forgotten);
  }
  closure.pop_mark(workers);
}

}  // namespace roe
