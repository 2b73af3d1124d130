// The proof checker, the solver's front and the device each have their own code for primitives.
// These tests fail for a primitive of the catalog that one of them lacks, until it is either added
// there or listed here as unsupported.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <set>
#include <sstream>

#include "gpu/join/rule_support.h"
#include "proof/ledger.h"
#include "rewrite/primitives/primitive_families.h"
#include "verify/base_values.h"

namespace roe::test {
namespace {

// Names of primitives, by the sort of their first parameter, or under `containers` if they take or
// give one.
using PrimitiveList = std::multimap<std::string, std::string>;

// Neither the solver nor the device has any of these.
constexpr const char* kContainerPrimitives =
    "map-contains map-empty map-fold-kv map-get map-insert map-length map-not-contains map-of "
    "map-remove maybe-none maybe-some maybe-unwrap maybe-unwrap-or multiset-contains "
    "multiset-contains-swapped multiset-count multiset-insert multiset-intersection "
    "multiset-length multiset-not-contains multiset-not-contains-swapped multiset-of multiset-pick "
    "multiset-pick-max multiset-remove multiset-remove-swapped multiset-reset-counts "
    "multiset-single multiset-subtract multiset-subtract-swapped multiset-sum "
    "multiset-sum-multisets multiset-union-values pair pair-first pair-second set-contains "
    "set-diff set-empty set-get set-insert set-intersect set-length set-not-contains set-of "
    "set-remove set-union unstable-app unstable-catch unstable-maybe-match "
    "unstable-multiset-clear-index unstable-multiset-fill-index unstable-multiset-filter "
    "unstable-multiset-filter-not unstable-multiset-flat-map unstable-multiset-map "
    "unstable-multiset-reduce unstable-subst unstable-vec-map vec-append vec-contains vec-empty "
    "vec-get "
    "vec-length vec-not-contains vec-of vec-pop vec-push vec-range vec-remove vec-set vec-union";

class PrimitiveCoverage : public testing::Test {
 protected:
  // Some primitives exist only for containers of integers, of classes or of containers.
  PrimitiveCoverage() {
    const SortId term = declare(SortKind::Class, {}, "(A)");
    for (const SortId of : {kI64Sort, term}) {
      const std::string item = samples_.at(of);
      declare(SortKind::Vec, {of}, fmt::format("(vec-of {})", item));
      declare(SortKind::Set, {of}, fmt::format("(set-of {})", item));
      declare(SortKind::Map, {of, of}, fmt::format("(map-of {0} {0})", item));
      declare(SortKind::Pair, {of, of}, fmt::format("(pair {0} {0})", item));
      declare(SortKind::Maybe, {of}, fmt::format("(maybe-some {})", item));
      const SortId bag = declare(SortKind::MultiSet, {of}, fmt::format("(multiset-of {})", item));
      declare(SortKind::MultiSet, {bag}, fmt::format("(multiset-of {})", samples_.at(bag)));
      for (const std::vector<SortId>& signature :
           std::vector<std::vector<SortId>>{{of},
                                            {of, of},
                                            {of, kUnitSort},
                                            {of, bag},
                                            {of, of, of},
                                            {bag, of, kI64Sort},
                                            {of, of, of, of}}) {
        declare(SortKind::Function, signature, R"((unstable-fn "A"))");
      }
    }
  }

  // Fails unless `knows` is false for exactly the listed primitives.
  void expect_unsupported(const std::function<bool(const Primitive&)>& knows,
                          const PrimitiveList& list) {
    std::set<std::string> listed;
    for (const auto& [sort, names] : list) {
      std::istringstream stream(names);
      for (std::string name; stream >> name;) {
        listed.insert(fmt::format("{} on {}", name, sort));
      }
    }
    std::set<std::string> unknown;
    for (const Primitive& primitive : primitives()) {
      if (!knows(primitive)) {
        unknown.insert(fmt::format("{} on {}", primitive.name, family_of(primitive)));
      }
    }
    for (const std::string& primitive : unknown) {
      EXPECT_EQ(listed.erase(primitive), 1)
          << primitive << " is neither known nor listed as unsupported";
    }
    EXPECT_THAT(listed, testing::IsEmpty())
        << "these are listed as unsupported, but are known or gone";
  }

  // Every overload. One for any sort is taken at i64, and repeated parameters are given once.
  std::vector<Primitive> primitives() const {
    std::vector<Primitive> all;
    for (const std::string_view name : catalog_.names()) {
      for (const Overload& overload : catalog_.overloads(name)) {
        Primitive& primitive = all.emplace_back(overload.primitive);
        std::ranges::replace(primitive.parameters, kAnySort, kI64Sort);
        primitive.result = primitive.result == kAnySort ? kI64Sort : primitive.result;
      }
    }
    return all;
  }

  std::string sample_call(const Primitive& primitive) const {
    std::string call = fmt::format("({}", primitive.name);
    for (const SortId sort : primitive.parameters) {
      call += ' ' + samples_.at(sort);
    }
    return call + ')';
  }

  Values& values() { return graph_.values(); }

 private:
  SortId declare(SortKind kind, const std::vector<SortId>& parts, const std::string& sample) {
    const SortId sort = values().add_sort({fmt::format("S{}", samples_.size()), kind, parts});
    catalog_.add_sort(values(), sort);
    samples_[sort] = sample;
    return sort;
  }

  std::string family_of(const Primitive& primitive) {
    const auto is_container = [&](SortId sort) { return values().sort(sort).is_container(); };
    if (is_container(primitive.result) || std::ranges::any_of(primitive.parameters, is_container)) {
      return "containers";
    }
    return primitive.parameters.empty() ? "nothing" : values().sort(primitive.parameters[0]).name;
  }

  EGraph graph_;
  PrimitiveCatalog catalog_;
  std::map<SortId, std::string> samples_ = {{kUnitSort, "()"},
                                            {kBoolSort, "true"},
                                            {kI64Sort, "1"},
                                            {kF64Sort, "1.0"},
                                            {kStringSort, R"("1")"},
                                            {kBigIntSort, "(bigint 1)"},
                                            {kBigRatSort, "(bigrat (bigint 1) (bigint 1))"},
                                            {kRationalSort, "(rational 1 1)"}};
};

TEST_F(PrimitiveCoverage, TheSortsHereBringEveryPrimitiveThatTakesAFunction) {
  std::set<std::string_view> names;
  for (const Primitive& primitive : primitives()) {
    names.insert(primitive.name);
  }
  EXPECT_THAT(names, testing::IsSupersetOf(kHigherOrderNames));
}

// The evaluator asks its oracle for the value of a call that it does not know.
struct UnknownCallOracle final : proof::SilentOracle {
  bool holds(proof::Id /*call*/) override { return true; }
  void assume(proof::Id /*fact*/) override {}
  proof::Id foreign(Form /*form*/, proof::Ids /*arguments*/) override {
    was_asked = true;
    refuse();
  }

  bool was_asked = false;
};

TEST_F(PrimitiveCoverage, OfTheProofChecker) {
  const auto knows = [&](const Primitive& primitive) {
    const Document document(
        Source{"test.egg", fmt::format("(datatype E (A)) (check {})", sample_call(primitive))});
    proof::Program program({});
    program.add(document.forms()[0]);
    program.add(document.forms()[1]);
    proof::Terms terms(false);
    UnknownCallOracle oracle;
    try {
      proof::Evaluator(program, terms, oracle).run({2, 0}, program.parts().at({2, 0}));
    } catch (const Error& error) {
      EXPECT_TRUE(oracle.was_asked || error.cause().ends_with("has no value")) << error.what();
    }
    return !oracle.was_asked;
  };
  expect_unsupported(
      knows,
      {{"String", "get-size!"}, {"containers", "unstable-subst"}, {"nothing", "get-node-size!"}});
}

TEST_F(PrimitiveCoverage, OfTheSolver) {
  const auto knows = [&](const Primitive& primitive) {
    std::vector<verify::Smt> arguments(primitive.parameters.size());
    std::ranges::transform(primitive.parameters, arguments.begin(), [&](SortId sort) {
      return verify::Smt{"x", verify::smt_sort(values().sort(sort).kind, {})};
    });
    return verify::smt_primitive(values(), primitive, arguments, {}).has_value();
  };
  expect_unsupported(knows, {{"BigInt", "& << >> ^ bits to-string |"},
                             {"BigRat", "cbrt denom log numer pow sqrt to-f64 to-i64"},
                             {"Rational", "cbrt denom log numer pow sqrt to-f64 to-i64"},
                             {"String", "count-matches from-string get-size! replace"},
                             {"containers", kContainerPrimitives},
                             {"f64", "% ^ exp log to-i64 to-string"},
                             {"i64", "ordering-max ordering-min to-string"},
                             {"nothing", "get-node-size!"}});
}

TEST_F(PrimitiveCoverage, OfTheDevice) {
  const auto knows = [](const Primitive& primitive) {
    return gpu::device_operation(primitive).has_value();
  };
  expect_unsupported(knows, {{"BigInt",
                              "% & * + - / < << <= > >= >> ^ bigrat bits bool-< bool-<= bool-= "
                              "bool-> bool->= max min not-Z to-string |"},
                             {"BigRat",
                              "* + - / < <= > >= abs cbrt ceil denom floor log max min neg numer "
                              "pow round sqrt to-f64 to-i64"},
                             {"Rational",
                              "* + - / < <= > >= abs cbrt ceil denom floor log max min neg numer "
                              "pow round sqrt to-f64 to-i64"},
                             {"String", "+ count-matches from-string get-size! replace"},
                             {"bool", "=> and not or xor"},
                             {"containers", kContainerPrimitives},
                             {"f64", "^ exp f64-is-finite log to-string"},
                             {"i64", "bigint ordering-max ordering-min rational to-string"},
                             {"nothing", "get-node-size!"}});
}

}  // namespace
}  // namespace roe::test
