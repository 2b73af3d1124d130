// The stages of the DAG search, each alone: together, the early ones hide faults in the late ones.

#include "extract/dag/dag_search.h"

#include <gmock/gmock.h>

#include "extract/dag/bottom_up.h"
#include "extract/dag/windows.h"
#include "random_graphs.h"

namespace roe::test {
namespace {

using dag::Problem;
using dag::Selection;

constexpr std::uint64_t kPlenty = std::uint64_t{1} << 60;
constexpr double kRounding = 1e-7;
const Deadline never{{}, kLeftOut};

Problem problem_of(const CostedGraph& costed) {
  Problem problem;
  const Groups nodes = costed.graph.nodes_by_class();
  for (std::uint32_t index = 0; index < costed.graph.class_count(); ++index) {
    for (const std::uint32_t node : nodes[index]) {
      std::vector children(costed.graph.children(node).begin(), costed.graph.children(node).end());
      problem.add_node(costed.costs[node], children);
    }
    problem.end_class();
  }
  std::vector<dag::Class> roots = costed.roots;
  problem.finish(roots);
  return problem;
}

Selection best_trees(const Problem& problem) {
  return dag::cheapest_trees(problem, problem.costs()).selection;
}

bool is_acyclic(const Problem& problem, const Selection& selection) {
  std::vector<bool> done(problem.class_count());
  return std::ranges::all_of(dag::used_classes(problem, selection), [&](dag::Class index) {
    done[index] = problem.owner(selection[index]) == index &&
                  std::ranges::all_of(problem.children(selection[index]),
                                      [&](dag::Class child) { return done[child]; });
    return done[index];
  });
}

#define ROE_SKIP_WITHOUT_SOLVER()  \
  try {                            \
    dag::load_solver();            \
  } catch (const Error& error) {   \
    GTEST_SKIP() << error.cause(); \
  }

// The least cost by the solver alone, with no simplification and no search of ours.
double least_by_branching(const Problem& problem, int relaxations) {
  const Selection start = best_trees(problem);
  const double known = dag::cost_of(problem, start) + 1;
  dag::IntegerProgram program(problem, known, *dag::load_solver());
  Effort effort(kPlenty, never);
  for (int round = 0; round < relaxations; ++round) {
    program.relax(effort);
  }
  dag::IntegerProgram::Outcome outcome;
  while (!outcome.is_stuck) {
    outcome = program.branch(known, effort);
  }
  return outcome.bound.value;
}

TEST(DagSearch, AWorkingDagStaysValidThroughAnyChangesAndUndoes) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Problem problem = problem_of(tangled_graph(seed, 40));
    dag::WorkingDag working(problem);
    working.reset(best_trees(problem));
    working.set_estimates(std::vector<double>(problem.class_count()));
    dag::WorkingDag::Mark mark = working.mark();
    for (std::uint32_t step = 0; step < 300; ++step) {
      const dag::Node node = (step * step * 31 + seed) % problem.node_count();
      const double before = working.cost();
      if (step % 23 == 0) {
        step % 2 == 0 ? working.undo(mark) : void(mark = working.mark());
      } else if (working.uses(problem.owner(node)) != 0 && step % 4 != 0) {
        ASSERT_TRUE(!working.force(node) || working.choice(problem.owner(node)) == node);
      } else if (working.uses(problem.owner(node)) != 0) {
        const bool has_improved = working.improve(problem.owner(node));
        ASSERT_EQ(has_improved, working.cost() < before);
      }
      ASSERT_TRUE(is_acyclic(problem, working.selection())) << seed;
      ASSERT_NEAR(working.cost(), dag::cost_of(problem, working.selection()), kRounding) << seed;
    }
  }
}

// Brute force finds the least selection with a node by leaving out the others of its class.
void expect_true_bounds(const CostedGraph& costed, const dag::DualBound& bound) {
  const Problem problem = problem_of(costed);
  ASSERT_LE(bound.value, least_dag_cost(costed).value_or(0) + kRounding);
  const std::vector<double> bounds = dag::bounds_by_node(problem, bound);
  for (const dag::Node node : problem.nodes(problem.roots().back())) {
    CostedGraph forced = costed;
    for (const dag::Node other : problem.nodes(problem.owner(node))) {
      forced.costs[other] = other == node ? costed.costs[node] : kLeftOut;
    }
    ASSERT_LE(bounds[node], least_dag_cost(forced).value_or(kLeftOut) + kRounding);
  }
}

TEST(DagSearch, DualAscentGivesTrueBoundsWheneverItStops) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const CostedGraph costed = tangled_graph(seed, 7);
    Effort effort(seed % 3 == 0 ? std::uint64_t{10} * seed : kPlenty, never);
    expect_true_bounds(costed, dag::ascend(problem_of(costed), effort));
  }
}

TEST(DagSearch, TheSolverAloneEqualsBruteForce) {
  ROE_SKIP_WITHOUT_SOLVER();
  for (unsigned seed = 0; seed < 40; ++seed) {
    const CostedGraph costed = tangled_graph(seed, 7);
    const Problem problem = problem_of(costed);
    ASSERT_NEAR(least_by_branching(problem, seed % 4 < 2 ? 0 : 5),
                least_dag_cost(costed).value_or(-1), kRounding)
        << seed;
    dag::IntegerProgram program(problem, 100, *dag::load_solver());
    Effort effort(kPlenty, never);
    program.relax(effort);
    expect_true_bounds(costed, program.relax(effort).bound);
  }
}

TEST(DagSearch, OnLargerGraphsTheWholeSearchEqualsTheSolverAlone) {
  ROE_SKIP_WITHOUT_SOLVER();
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Problem problem = problem_of(tangled_graph(seed, 20 + seed / 2));
    const double least = least_by_branching(problem, 10);
    const dag::Answer answer = dag::search_exactly(problem, {best_trees(problem)}, never);
    ASSERT_TRUE(is_acyclic(problem, answer.selection)) << seed;
    ASSERT_NEAR(dag::cost_of(problem, answer.selection), least, kRounding) << seed;
    ASSERT_NEAR(answer.lower_bound, least, kRounding) << seed;
    ASSERT_LE(dag::search_greedily(problem, {best_trees(problem)}, never).lower_bound,
              least + kRounding);
  }
}

TEST(DagSearch, AWindowClosesNoCycleAndSavesWhatItSays) {
  double saved = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Problem problem = problem_of(tangled_graph(seed, 60));
    dag::Windows windows(problem, best_trees(problem));
    for (std::size_t width = 1; width < 30; width *= 3) {
      windows.begin_sweep(width, 10 + seed * 4);
      while (const dag::Windows::Window* window = windows.next()) {
        const Selection chosen =
            dag::SplitSearch(window->problem, {window->selection}, 20, never).answer().selection;
        const double saving = dag::cost_of(window->problem, window->selection) -
                              dag::cost_of(window->problem, chosen);
        const double before = dag::cost_of(problem, windows.selection());
        windows.offer(chosen);
        ASSERT_TRUE(is_acyclic(problem, windows.selection())) << seed;
        ASSERT_LE(dag::cost_of(problem, windows.selection()), before - saving + kRounding) << seed;
        saved += saving;
      }
    }
  }
  EXPECT_GT(saved, 0);
}

// Each pair of points is a root that costs 1, or nothing with both points. All points together cost
// less than all pairs, but no point pays until half of the others are there.
TEST(DagSearch, GreedyNeverLosesToTheInputs) {
  for (const std::uint32_t points : {60U, 150U}) {
    const double price = (points - 2) / 2.0;
    CostedGraph costed;
    std::vector<bool> is_input(points, true);
    for (std::uint32_t point = 0; point < points; ++point) {
      costed.add(point, price, {});
    }
    for (std::uint32_t pair = 0; pair < points * points; ++pair) {
      if (pair / points < pair % points) {
        costed.roots.push_back(costed.graph.class_count());
        costed.add(costed.roots.back(), 1, {});
        costed.add(costed.roots.back(), 0, {pair / points, pair % points});
        is_input.insert(is_input.end(), {false, true});
      }
    }
    const Problem problem = problem_of(costed);
    const auto cost_from = [&](const dag::Start& start) {
      return dag::cost_of(problem, dag::search_greedily(problem, start, never).selection);
    };
    EXPECT_EQ(cost_from({best_trees(problem), [&] { return is_input; }}), points * price);
    EXPECT_GT(cost_from({best_trees(problem)}), points * price);
  }
}

// Each pair of points is a root that needs one of the two. All points but one are needed, while
// fractions get by with half of each.
Problem all_pairs(std::uint32_t points) {
  CostedGraph costed;
  for (std::uint32_t point = 0; point < points; ++point) {
    costed.add(point, 1, {});
  }
  for (std::uint32_t pair = 0; pair < points * points; ++pair) {
    if (pair / points < pair % points) {
      costed.roots.push_back(costed.graph.class_count());
      costed.add(costed.roots.back(), 0, {pair / points});
      costed.add(costed.roots.back(), 0, {pair % points});
    }
  }
  return problem_of(costed);
}

TEST(DagSearch, BranchingClosesAGapThatNoRelaxationDoesAndPrintsNothing) {
  ROE_SKIP_WITHOUT_SOLVER();
  const Problem problem = all_pairs(9);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const dag::Answer answer = dag::search_exactly(problem, {best_trees(problem)}, never);
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(answer.lower_bound, 8);
  EXPECT_EQ(answer.warning, "");
}

// CBC takes an interrupted node for an infeasible one, which would pass for a proof.
TEST(DagSearch, AnInterruptedSolverClaimsNothingFalse) {
  ROE_SKIP_WITHOUT_SOLVER();
  const Problem problem = problem_of(tangled_graph(7, 40));
  const Selection start = best_trees(problem);
  const double known = dag::cost_of(problem, start);
  const double least = least_by_branching(problem, 10);
  ASSERT_LT(least, known);
  for (std::uint64_t steps = 0; steps < 3'000'000; steps += steps / 2 + 1000) {
    dag::IntegerProgram program(problem, known, *dag::load_solver());
    Effort relaxing(steps, never);
    ASSERT_LE(program.relax(relaxing).bound.value, least + kRounding) << steps;
    Effort branching(steps, never);
    ASSERT_LE(program.branch(known, branching).bound.value, least + kRounding) << steps;
  }
}

TEST(DagSearch, WithoutTheSolverItWarnsAndStillBoundsTheCost) {
  static std::atomic<bool> has_tried;
  has_tried = false;
  const Problem problem = all_pairs(9);
  const dag::Answer answer = dag::search_exactly(
      problem, {best_trees(problem)}, {{}, kLeftOut, &has_tried}, []() -> dag::MakeSolver* {
        has_tried = true;
        throw Error("it is not here");
      });
  EXPECT_THAT(answer.warning, testing::HasSubstr("without its solver: it is not here"));
  EXPECT_EQ(dag::cost_of(problem, answer.selection), 8);
  EXPECT_THAT(answer.lower_bound, testing::AllOf(testing::Ge(4), testing::Lt(8)));
}

}  // namespace
}  // namespace roe::test
