#include "roe/lang/term.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>
#include <unordered_set>

#include "lang/api/term_parts.h"
#include "lang/api/term_text.h"
#include "support/source.h"

namespace roe {

using detail::Access;
using detail::CallNode;
using detail::ClassNode;
using detail::TermNode;
using detail::TextNode;

namespace {

std::size_t mix_hash(std::size_t hash, std::size_t more) {
  hash = (std::rotl(hash, 23) ^ more) * 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 32);
}

std::optional<SortKind> literal_kind(Term::Kind kind) {
  switch (kind) {
    case Term::Kind::Unit:
      return SortKind::Unit;
    case Term::Kind::Bool:
      return SortKind::Bool;
    case Term::Kind::I64:
      return SortKind::I64;
    case Term::Kind::F64:
      return SortKind::F64;
    case Term::Kind::String:
      return SortKind::String;
    default:
      return std::nullopt;
  }
}

bool may_have_sort(const Term& term, const Sort& sort) {
  if (term.kind() == Term::Kind::Call) {
    const std::optional<Sort>& result = Access::data(term.op()).result;
    return !result || *result == sort;
  }
  if (term.kind() == Term::Kind::Class) {
    return Access::class_of(term).sort == sort;
  }
  return term.kind() == Term::Kind::Variable ||
         (literal_kind(term.kind()) == sort.kind() &&
          (sort.kind() != SortKind::String || sort.name() == "String"));
}

void require_kind(const Term& term, Term::Kind kind, std::string_view what) {
  if (term.kind() != kind) {
    throw Error(fmt::format("expected {}, found {}", what, brief(term)));
  }
}

// Everything but a call's arguments.
bool have_equal_heads(const Term& a, const Term& b) {
  if (a.kind() != b.kind() || Access::bits(a) != Access::bits(b) || a.hash() != b.hash()) {
    return false;
  }
  switch (a.kind()) {
    case Term::Kind::Call:
      return a.op() == b.op() && a.args().size() == b.args().size();
    case Term::Kind::String:
    case Term::Kind::Variable:
      return Access::text_of(a) == Access::text_of(b);
    case Term::Kind::Class:
      return Access::class_of(a).sort == Access::class_of(b).sort;
    default:
      return true;
  }
}

}  // namespace

Sort Access::sort(SortData data) { return Sort(std::make_shared<const SortData>(std::move(data))); }

Op Access::op(OpData data) {
  data.hash = std::hash<std::string>()(data.name);
  data.is_opaque = data.parameters.size() == 1 && data.parameters[0].kind() == SortKind::I64 &&
                   data.result && data.result->is_class() && data.name.ends_with(".opaque") &&
                   data.name == data.result->name() + ".opaque";
  return Op(std::make_shared<const OpData>(std::move(data)));
}

Op Op::overloaded(std::string name, std::optional<Sort> result) {
  return Access::op({.name = std::move(name), .result = std::move(result), .is_overloaded = true});
}

Term Access::call(const Op& op, std::vector<Term> args) {
  auto* node = new CallNode(op);
  node->hash = data(op).hash;
  for (const Term& argument : args) {
    node->hash = mix_hash(node->hash, argument.hash());
  }
  node->args = std::move(args);
  Term term;
  term.kind_ = Term::Kind::Call;
  term.node_ = node;
  return term;
}

Term Access::text(Term::Kind kind, std::string_view text, std::uint64_t bits,
                  std::optional<Sort> sort) {
  auto node = std::make_unique<TextNode>();
  node->kind = kind;
  node->hash = std::hash<std::string_view>()(text);
  node->text = text;
  node->sort = std::move(sort);
  Term term;
  term.kind_ = kind;
  term.bits_ = bits;
  term.node_ = node.release();
  return term;
}

Term Access::first_class(const Sort& sort, std::uint64_t graph) {
  auto* node = new ClassNode(sort);
  node->kind = Term::Kind::Class;
  node->graph = graph;
  Term term;
  term.kind_ = Term::Kind::Class;
  term.node_ = node;
  return term;
}

Sort::Sort(std::string name, SortKind kind)
    : Sort(Access::sort({std::move(name), kind, detail::OpData::kNoTable})) {}

Sort Sort::unit() { return Access::sort({"Unit", SortKind::Unit, index_of(kUnitSort)}); }
Sort Sort::boolean() { return Access::sort({"bool", SortKind::Bool, index_of(kBoolSort)}); }
Sort Sort::i64() { return Access::sort({"i64", SortKind::I64, index_of(kI64Sort)}); }
Sort Sort::f64() { return Access::sort({"f64", SortKind::F64, index_of(kF64Sort)}); }
Sort Sort::string() { return Access::sort({"String", SortKind::String, index_of(kStringSort)}); }

const std::string& Sort::name() const { return data_->name; }
SortKind Sort::kind() const { return data_->kind; }
bool Sort::is_class() const { return data_->kind == SortKind::Class; }

Op Sort::opaque() const {
  if (!is_class()) {
    throw Error(fmt::format("sort {} has no opaque leaves; only a `datatype` or a plain `sort` has",
                            abbreviate(name())));
  }
  return {name() + ".opaque", {i64()}, *this};
}

bool Sort::operator==(const Sort& other) const {
  return data_ == other.data_ || (data_->kind == other.data_->kind && name() == other.name());
}

Op::Op(std::string name, std::vector<Sort> parameters, const Sort& result)
    : Op(Access::op({std::move(name), std::move(parameters), result})) {}

const std::string& Op::name() const { return data_->name; }
std::span<const Sort> Op::parameters() const { return data_->parameters; }
bool Op::is_opaque() const { return data_->is_opaque; }

std::optional<Sort> Op::result() const {
  return data_->is_overloaded ? std::nullopt : data_->result;
}

Term Op::operator()(std::vector<Term> arguments) const {
  const std::vector<Sort>& wanted = data_->parameters;
  if (!data_->is_overloaded && arguments.size() != wanted.size()) {
    throw Error(fmt::format("`{}` takes {} argument{}, but is given {}", abbreviate(name()),
                            wanted.size(), wanted.size() == 1 ? "" : "s", arguments.size()));
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!may_have_sort(arguments[i], wanted[i])) {
      throw Error(fmt::format("argument {} of `{}` must have sort {}, but {} has sort {}", i + 1,
                              abbreviate(name()), wanted[i].name(), brief(arguments[i]),
                              arguments[i].sort().value_or(wanted[i]).name()));
    }
  }
  return Access::call(*this, std::move(arguments));
}

bool Op::operator==(const Op& other) const {
  const detail::OpData& a = *data_;
  const detail::OpData& b = *other.data_;
  const auto original = [](const detail::OpData& op) {
    return op.original ? op.original->data_.get() : &op;
  };
  return original(a) == original(b) ||
         (a.hash == b.hash && a.name == b.name && a.is_overloaded == b.is_overloaded &&
          (a.is_overloaded || (a.parameters == b.parameters && a.result == b.result)));
}

Term::Term(double value) : kind_(Kind::F64), bits_(std::bit_cast<std::uint64_t>(value)) {}
Term::Term(std::string_view text) : Term(Access::text(Kind::String, text)) {}

Term::Term(const Term& other) noexcept
    : kind_(other.kind_), bits_(other.bits_), node_(other.node_) {
  if (node_ != nullptr) {
    node_->holders.fetch_add(1, std::memory_order_relaxed);
  }
}

// A call's arguments are let go before it is deleted, so the recursion is one level deep.
void Term::release(TermNode* node) noexcept {
  TermNode* unheld = nullptr;
  const auto let_go = [&unheld](TermNode* held) {
    if (held != nullptr && held->holders.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      held->next_to_free = std::exchange(unheld, held);
    }
  };
  let_go(node);
  while (unheld != nullptr) {
    node = std::exchange(unheld, unheld->next_to_free);
    if (node->kind == Kind::Call) {
      auto* call = static_cast<CallNode*>(node);
      for (Term& argument : call->args) {
        let_go(std::exchange(argument.node_, nullptr));
      }
      delete call;
    } else if (node->kind == Kind::Class) {
      delete static_cast<ClassNode*>(node);
    } else {
      delete static_cast<TextNode*>(node);
    }
  }
}

std::optional<Sort> Term::sort() const {
  switch (kind_) {
    case Kind::Unit:
      return Sort::unit();
    case Kind::Bool:
      return Sort::boolean();
    case Kind::I64:
      return Sort::i64();
    case Kind::F64:
      return Sort::f64();
    case Kind::String:
      return Sort::string();
    case Kind::Call:
      return Access::data(op()).result;
    case Kind::Class:
      return Access::class_of(*this).sort;
    case Kind::Variable:
      break;
  }
  return static_cast<const TextNode*>(node_)->sort;
}

bool Term::is(const Op& op) const {
  return kind_ == Kind::Call && static_cast<const CallNode*>(node_)->op == op;
}

std::span<const Term> Term::args() const {
  return kind_ == Kind::Call ? static_cast<const CallNode*>(node_)->args : std::span<const Term>();
}

const Op& Term::op() const {
  require_kind(*this, Kind::Call, "a call");
  return static_cast<const CallNode*>(node_)->op;
}

const Term& Term::operator[](std::size_t argument) const {
  if (argument >= args().size()) {
    throw Error(fmt::format("{} has no argument at index {}", brief(*this), argument));
  }
  return args()[argument];
}

bool Term::as_bool() const {
  require_kind(*this, Kind::Bool, "a bool");
  return bits_ != 0;
}

std::int64_t Term::as_i64() const {
  require_kind(*this, Kind::I64, "an i64");
  return static_cast<std::int64_t>(bits_);
}

double Term::as_f64() const {
  require_kind(*this, Kind::F64, "an f64");
  return std::bit_cast<double>(bits_);
}

const std::string& Term::as_string() const {
  require_kind(*this, Kind::String, "a string");
  return Access::text_of(*this);
}

const std::string& Term::variable_name() const {
  require_kind(*this, Kind::Variable, "a variable");
  return Access::text_of(*this);
}

bool Term::operator==(const Term& other) const {
  std::vector<std::pair<const Term*, const Term*>> pending;
  std::set<std::pair<const TermNode*, const TermNode*>> seen;
  const auto may_be_equal = [&](const Term& a, const Term& b) {
    if (!have_equal_heads(a, b)) {
      return false;
    }
    if (a.kind_ == Kind::Call && a.node_ != b.node_ &&
        (!Access::may_be_shared(a) || seen.emplace(a.node_, b.node_).second)) {
      pending.emplace_back(&a, &b);
    }
    return true;
  };
  bool is_equal = may_be_equal(*this, other);
  while (is_equal && !pending.empty()) {
    const auto [a, b] = pending.back();
    pending.pop_back();
    is_equal = std::ranges::equal(a->args(), b->args(), may_be_equal);
  }
  return is_equal;
}

std::size_t Term::hash() const {
  return mix_hash(node_ != nullptr ? node_->hash : static_cast<std::size_t>(kind_), bits_);
}

Term var(std::string_view name) {
  name.remove_prefix(name.starts_with('?') ? 1 : 0);
  check_name(std::string("?").append(name));
  return Access::text(Term::Kind::Variable, name);
}

Term var(std::string_view name, const Sort& sort) {
  return Access::text(Term::Kind::Variable, Access::text_of(var(name)), 0, sort);
}

Term eq(Term a, Term b) { return Op::overloaded("=")(std::move(a), std::move(b)); }

Term any_of(std::vector<Term> facts) { return Op::overloaded("any-of")(std::move(facts)); }

Term actions::unite(Term a, Term b) { return Op::overloaded("union")(std::move(a), std::move(b)); }
Term actions::subsume(Term call) { return Op::overloaded("subsume")(std::move(call)); }
Term actions::remove(Term call) { return Op::overloaded("delete")(std::move(call)); }

Term actions::set(Term function_call, Term value) {
  return Op::overloaded("set")(std::move(function_call), std::move(value));
}

std::vector<Term> subterms(const std::vector<Term>& roots) {
  std::vector<Term> calls;
  std::unordered_set<const TermNode*> seen;
  for (const Term& root : roots) {
    detail::for_each_call(
        root, [&](const Term& call) { return !seen.insert(Access::node(call)).second; },
        [&](const Term& call) { calls.push_back(call); });
  }
  return calls;
}

std::vector<Term> subterms(const Term& root) { return subterms(std::vector{root}); }

}  // namespace roe
