#include "egraph/egraph.h"

#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "support/property.h"
#include "support/reference.h"

namespace roe::test {
namespace {

// The same terms in the real graph and the reference. Op `i` has `i % 4` children.
struct Twins {
  static constexpr std::uint32_t kOps = 9;

  Twins() {
    for (std::uint32_t op = 0; op < kOps; ++op) {
      graph.add_table({.name = "op", .columns = std::vector<SortId>(op % 4 + 1, sort)});
    }
  }

  void edit(Choices& choices) {
    if (!ids.empty() && choices.one_in(5)) {
      const std::size_t a = choices.below(ids.size());
      const std::size_t b = choices.below(ids.size());
      graph.unite(sort, ids[a], ids[b]);
      reference.unite(a, b);
      return;
    }
    const std::uint32_t op = ids.empty() ? 0 : choices.below(kOps);
    std::vector<std::size_t> children(op % 4);
    std::vector<Word> key;
    for (std::size_t& child : children) {
      child = choices.below(ids.size());
      key.push_back(ids[child]);
    }
    ids.push_back(graph.add(TableId{op}, key));
    reference.add(op, children);
  }

  void edit_many(Choices& choices) {
    for (std::uint32_t edits = choices.below(20); edits != 0; --edits) {
      edit(choices);
    }
  }

  void expect_equal() {
    for (Word& id : ids) {
      id = graph.canonical(sort, id);
    }
    for (std::size_t a = 0; a < ids.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        ASSERT_EQ(ids[a] == ids[b], reference.equal(a, b));
      }
    }
    std::size_t rows = 0;
    for (std::uint32_t op = 0; op < kOps; ++op) {
      ASSERT_EQ(graph.table(TableId{op}).live(), reference.row_count(op));
      rows += reference.row_count(op);
    }
    ASSERT_EQ(graph.size().rows, rows);
  }

  EGraph graph;
  SortId sort = graph.values().add_sort({"Term"});
  ReferenceEGraph reference;
  std::vector<Word> ids;
};

TEST(EGraph, EqualsANaiveCongruenceClosure) {
  check_property(200, [](Choices& choices) {
    Twins twins;
    Workers workers;
    for (int round = 0; round < 5; ++round) {
      twins.graph.transact(workers, [&] { twins.edit_many(choices); });
      twins.graph.compact(workers);
      twins.expect_equal();
    }
  });
}

TEST(EGraph, RollingBackUndoesATransaction) {
  check_property(100, [](Choices& choices) {
    Twins twins;
    Workers workers;
    for (int round = 0; round < 4; ++round) {
      const ReferenceEGraph reference = twins.reference;
      const std::vector<Word> ids = twins.ids;
      twins.edit_many(choices);
      twins.graph.roll_back(workers);
      twins.reference = reference;
      twins.ids = ids;
      twins.expect_equal();
      twins.graph.transact(workers, [&] { twins.edit_many(choices); });
      twins.expect_equal();
    }
  });
}

// Two chains F(F(...A)) and F(F(...B)): uniting A and B takes one round of rebuilding a link.
class Chains : public testing::Test {
 protected:
  static constexpr std::uint32_t kLength = 50'000;

  Chains() {
    graph.transact(workers, [&] {
      for (Word end = 0; end < 2; ++end) {
        tops.at(end) = bottoms.at(end) = graph.add(leaf, std::array{end});
        for (std::uint32_t i = 0; i < kLength; ++i) {
          tops.at(end) = graph.add(link, std::array{tops.at(end)});
        }
      }
    });
  }

  void unite_bottoms(const Poll& poll) {
    graph.transact(workers, [&] { graph.unite(sort, bottoms[0], bottoms[1]); }, poll);
  }

  Workers workers;
  EGraph graph;
  SortId sort = graph.values().add_sort({"Term"});
  TableId leaf = graph.add_table({.name = "Leaf", .columns = {kI64Sort, sort}});
  TableId link = graph.add_table({.name = "F", .columns = {sort, sort}});
  std::array<Word, 2> bottoms{};
  std::array<Word, 2> tops{};
};

TEST_F(Chains, AnEarlyMergeLeavesItsSmallRoundsToTheCommit) {
  graph.transact(workers, [&] {
    graph.unite(sort, bottoms[0], bottoms[1]);
    graph.merge_early(EGraph::Merging::Most, workers, {});
    EXPECT_EQ(graph.classes().size() - graph.leader_count(), 2);
    EXPECT_TRUE(graph.may_have_duplicates(false));
  });
  EXPECT_EQ(graph.canonical(sort, tops[1]), tops[0]);
  EXPECT_EQ(graph.table(link).live(), kLength);
}

TEST_F(Chains, ARebuildOfManyRoundsVisitsUsersAndDoesNotSweep) {
  std::size_t polls = 0;  // One for every few thousand rows of work.
  unite_bottoms([&] { ++polls; });
  EXPECT_EQ(graph.canonical(sort, tops[1]), tops[0]);
  EXPECT_EQ(graph.table(link).live(), kLength);
  EXPECT_LT(polls, 500);
}

TEST_F(Chains, ARebuildThatIsStoppedHalfWayIsUndone) {
  const auto stop_late = [&] {
    if (graph.table(link).live() < kLength * 3 / 2) {
      throw std::runtime_error("stop");
    }
  };
  EXPECT_THROW(unite_bottoms(stop_late), std::runtime_error);
  EXPECT_NE(graph.canonical(sort, bottoms[1]), bottoms[0]);
  EXPECT_EQ(graph.table(link).live(), 2 * kLength);
  unite_bottoms({});
  EXPECT_EQ(graph.canonical(sort, tops[1]), tops[0]);
}

// Each union puts the leader under an older id, so the paths grow as long as the chain.
TEST(BulkAdding, FollowsAChainOfUnionsOnAnyThreads) {
  for (const unsigned threads : {1U, 3U}) {
    for (const Word size : {40U, 40'000U}) {
      Workers workers(threads);
      EGraph graph;
      const SortId sort = graph.values().add_sort({"T"});
      const TableId table = graph.add_table({.name = "F", .columns = {sort, sort}});
      std::vector<Word> keys(size);
      std::iota(keys.begin(), keys.end(), graph.make_classes(size));
      for (Word id = size - 1; id != 0; --id) {
        graph.unite(sort, id, id - 1);
      }
      std::vector<Word> results(size);
      graph.add_many(table, {std::array{Column{keys.data()}}, size, true}, results.data(), workers);
      EXPECT_EQ(graph.table(table).size(), 1);
      EXPECT_EQ(graph.classes().near_leader(size - 1), 0);
    }
  }
}

}  // namespace
}  // namespace roe::test
