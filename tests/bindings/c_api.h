#pragma once

#include <gmock/gmock.h>
#include <roe/roe.h>

#include <memory>
#include <string>

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

inline std::string message_of(roe_error* error) {
  const Owned<roe_error> owned(error, roe_error_free);
  return error != nullptr ? roe_error_message(error) : "no error";
}

inline void must(roe_error* error) { ASSERT_EQ(message_of(error), "no error"); }

template <class T, class Make, class... Arguments>
Owned<T> made(void (*free)(T*), Make make, Arguments... arguments) {
  T* handle = nullptr;
  must(make(arguments..., &handle));
  return {handle, free};
}

inline std::string text_of(const roe_term* term) {
  return made(roe_text_free, roe_term_to_text, term).get();
}

struct CApi : testing::Test {
  CApi() {
    must(roe_rules_load(rules.get(), "(datatype T (N i64) (S String) (F T) (G T T))", "t"));
  }

  Owned<roe_term> parse(const char* text) const {
    return made(roe_term_free, roe_term_parse, rules.get(), text);
  }
  Owned<roe_graph> graph_with(const char* commands) const {
    must(roe_rules_load(rules.get(), commands, "more"));
    return made(roe_graph_free, roe_graph_new, rules.get());
  }

  Owned<roe_rules> rules = made(roe_rules_free, roe_rules_new);
  Owned<roe_options> options = made(roe_options_free, roe_options_new);
};
