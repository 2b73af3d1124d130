#include "c_api.h"

#include <array>
#include <thread>
#include <utility>

namespace {

using testing::HasSubstr;

TEST_F(CApi, AnErrorHasItsPlaceAndLeavesTheOutParameterAlone) {
  EXPECT_THAT(roe_version(), testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
  roe_error* const error = roe_rules_load(rules.get(), "\n (rewrite (H x) x)", "mine.egg");
  EXPECT_EQ(roe_error_line(error), 2);
  EXPECT_EQ(roe_error_column(error), 12);
  EXPECT_THAT(message_of(error), HasSubstr("mine.egg:2:12"));
  roe_term* term = nullptr;
  EXPECT_THAT(message_of(roe_term_call(rules.get(), "F", nullptr, 0, &term)),
              HasSubstr("takes 1 argument"));
  EXPECT_EQ(term, nullptr);
  EXPECT_THAT(message_of(roe_rules_load(rules.get(), "(include \"a.egg\")", "")),
              HasSubstr("file"));
}

TEST_F(CApi, TermsAreBuiltAndTakenApart) {
  const Owned<roe_term> bytes = made(roe_term_free, roe_term_string, "a\0b", std::size_t{3});
  std::array<const roe_term*, 2> arguments = {bytes.get()};
  const Owned<roe_term> leaf =
      made(roe_term_free, roe_term_call, rules.get(), "S", arguments.data(), std::size_t{1});
  arguments = {leaf.get(), leaf.get()};
  const Owned<roe_term> pair =
      made(roe_term_free, roe_term_call, rules.get(), "G", arguments.data(), std::size_t{2});
  EXPECT_STREQ(roe_term_name(pair.get()), "G");
  EXPECT_EQ(roe_term_argument(pair.get(), 2), nullptr);
  EXPECT_EQ(roe_term_identity(roe_term_argument(pair.get(), 1)), roe_term_identity(leaf.get()));
  EXPECT_NE(roe_term_identity(pair.get()), roe_term_identity(leaf.get()));
  std::size_t size = 0;
  const char* text = roe_term_as_string(roe_term_argument(leaf.get(), 0), &size);
  EXPECT_EQ(std::string(text, size), std::string("a\0b", 3));
  EXPECT_EQ(roe_term_as_string(pair.get(), nullptr), nullptr);
  EXPECT_EQ(roe_term_as_f64(made(roe_term_free, roe_term_f64, 0.5).get()), 0.5);
  EXPECT_TRUE(roe_term_as_bool(made(roe_term_free, roe_term_bool, true).get()));
  EXPECT_EQ(roe_term_kind(made(roe_term_free, roe_term_unit).get()), ROE_UNIT);
}

TEST_F(CApi, ADeepResultOutlivesAllThatMadeIt) {
  Owned<roe_term> term = parse("(N 7)");
  for (int depth = 0; depth < 100'000; ++depth) {
    const roe_term* below = term.get();
    term = made(roe_term_free, roe_term_call, rules.get(), "F", &below, std::size_t{1});
  }
  auto optimizer = made(roe_optimizer_free, roe_optimizer_new, rules.get(), nullptr);
  rules.reset();
  const auto result =
      made(roe_result_free, roe_optimizer_optimize, optimizer.get(), term.get(), nullptr);
  optimizer.reset();
  EXPECT_EQ(roe_result_cost(result.get()), 100'002);
  EXPECT_EQ(text_of(roe_result_term(result.get())), text_of(term.get()));
}

TEST_F(CApi, AnOptimizerProvesThroughGuides) {
  must(roe_rules_load(rules.get(), "(rewrite (F (N n)) (F (N (+ n 1))))", "t"));
  roe_options_set_effort(options.get(), 1);
  const auto optimizer = made(roe_optimizer_free, roe_optimizer_new, rules.get(), options.get());
  const auto start = parse("(F (N 0))");
  const auto end = parse("(F (N 50))");
  const auto guide = parse("(F (N 25))");
  const auto prove = [&](std::size_t guides) {
    const roe_term* const first = guide.get();
    return made(roe_result_free, roe_optimizer_prove, optimizer.get(), start.get(), end.get(),
                &first, guides, nullptr);
  };
  EXPECT_EQ(roe_result_stop_reason(prove(0).get()), ROE_FINISHED);
  EXPECT_EQ(roe_result_stop_reason(prove(1).get()), ROE_GOAL);
  EXPECT_EQ(roe_result_input_cost(prove(1).get()), 3);
  roe_options_set_effort(options.get(), 0);
  roe_optimizer* refused = nullptr;
  EXPECT_THAT(message_of(roe_optimizer_new(rules.get(), options.get(), &refused)),
              HasSubstr("at least 1"));
}

TEST_F(CApi, ACallbacksErrorComesOutUnchangedAndItsDataIsReleasedOnce) {
  struct State {
    roe_error* error = roe_error_new("mine");
    int releases = 0;
  } state;
  const auto next = [](void* data, const roe_term* const* arguments, std::size_t,
                       roe_term** result) {
    roe_error* const error = std::exchange(static_cast<State*>(data)->error, nullptr);
    return error != nullptr ? error : roe_term_i64(roe_term_as_i64(arguments[0]) + 1, result);
  };
  const auto release = [](void* data) { ++static_cast<State*>(data)->releases; };
  const char* const sort = "i64";
  EXPECT_THAT(message_of(roe_rules_add_primitive(rules.get(), "next", &sort, 1, "i65", next, &state,
                                                 release)),
              HasSubstr("unknown sort `i65`"));
  EXPECT_EQ(state.releases, 1);
  must(roe_rules_add_primitive(rules.get(), "next", &sort, 1, sort, next, &state, release));
  Owned<roe_graph> graph = graph_with("(rewrite (F (N n)) (N (next n))) (F (N 1))");

  roe_error* const mine = state.error;
  roe_result* none = nullptr;
  EXPECT_EQ(roe_graph_run(graph.get(), nullptr, nullptr, &none), mine);
  roe_error_free(mine);
  EXPECT_STREQ(made(roe_text_free, roe_graph_execute, graph.get(), "(run 1) (extract (F (N 1)))",
                    nullptr, nullptr)
                   .get(),
               "(N 2)\n");
  rules.reset();
  EXPECT_EQ(state.releases, 1);
  graph.reset();
  EXPECT_EQ(state.releases, 2);
}

TEST_F(CApi, CostsChooseTheTerm) {
  const Owned<roe_graph> graph = graph_with("");
  const Owned<roe_term> small = parse("(N 1)");
  const Owned<roe_term> large = parse("(F (S \"s\"))");
  bool is_equal = false;
  must(roe_graph_unite(graph.get(), small.get(), large.get()));
  must(roe_graph_equal(graph.get(), small.get(), large.get(), &is_equal));
  EXPECT_TRUE(is_equal);
  const auto dear_numbers = [](void*, const roe_term* node, double* cost) -> roe_error* {
    *cost = roe_term_name(node) == std::string("N") ? 9 : 2;
    return nullptr;
  };
  must(roe_options_set_cost(options.get(), dear_numbers, nullptr, nullptr));
  must(roe_options_set_extraction(options.get(), ROE_GREEDY, 10));
  const auto best =
      made(roe_result_free, roe_graph_extract, graph.get(), small.get(), options.get(), nullptr);
  EXPECT_EQ(text_of(roe_result_term(best.get())), "(F (S \"s\"))");
  EXPECT_EQ(roe_result_cost(best.get()), 4);
}

TEST_F(CApi, LimitsAndAnotherThreadStopARun) {
  const Owned<roe_graph> graph = graph_with("(rule ((N n)) ((N (+ n 1))))");
  must(roe_graph_add(graph.get(), parse("(N 0)").get()));
  const Owned<roe_stop> stop = made(roe_stop_free, roe_stop_new);
  const auto run = [&] {
    return made(roe_result_free, roe_graph_run, graph.get(), options.get(), stop.get());
  };
  roe_options_set_iteration_limit(options.get(), 5);
  EXPECT_EQ(roe_result_rows(run().get()), 6);
  roe_options_set_iteration_limit(options.get(), SIZE_MAX);
  roe_options_set_row_limit(options.get(), 50);
  EXPECT_EQ(roe_result_stop_reason(run().get()), ROE_ROW_LIMIT);
  roe_options_set_row_limit(options.get(), SIZE_MAX);
  const std::jthread other([&] { roe_stop_request(stop.get()); });
  EXPECT_EQ(roe_result_stop_reason(run().get()), ROE_CANCELLED);
  EXPECT_EQ(roe_result_term(run().get()), nullptr);
}

TEST_F(CApi, ALimitOnCommandsMustBeSetAndIsNeverSilent) {
  const char* const count = "(rule ((N x) (< x 11000)) ((N (+ x 1)))) (N 0)";
  const char* const run = "(run-schedule (saturate (run))) (print-size N)";
  const auto execute = [&](const Owned<roe_graph>& graph) -> std::string {
    return made(roe_text_free, roe_graph_execute, graph.get(), run, options.get(), nullptr).get();
  };
  EXPECT_EQ(execute(graph_with(count)), "11001\n");

  roe_options_set_row_limit(options.get(), 100);
  char* printed = nullptr;
  EXPECT_THAT(
      message_of(roe_graph_execute(graph_with("").get(), run, options.get(), nullptr, &printed)),
      HasSubstr("the row limit was reached"));

  std::string warnings;
  const auto keep = [](void* data, const char* message) -> roe_error* {
    *static_cast<std::string*>(data) += message;
    return nullptr;
  };
  must(roe_rules_set_on_warning(rules.get(), keep, &warnings, nullptr));
  EXPECT_EQ(execute(graph_with("")), "101\n");
  EXPECT_THAT(warnings, HasSubstr("the row limit was reached"));
}

}  // namespace
