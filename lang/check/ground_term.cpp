#include "lang/check/ground_term.h"

#include "lang/check/overloads.h"

namespace roe {
namespace {

class GroundTermCompiler {
 public:
  GroundTermCompiler(Context& context, Action& action) : context_(context), action_(action) {}

  [[gnu::flatten]] std::optional<Value> compile(Form term, SortId sort) {
    if (!start(term, sort)) {
      return std::nullopt;
    }
    while (!open_.empty()) {
      Open& open = open_.end()[-1];
      if (const std::size_t next = open.next++; next < open.call.size()) {
        if (!start(open.call[next],
                   open.schema != nullptr ? open.schema->columns[next - 1] : kAnySort)) {
          return std::nullopt;
        }
      } else if (!finish(open)) {
        return std::nullopt;
      } else {
        open_.resize(open_.size() - 1);
      }
    }
    return Value{sorts_[0], registers_[0]};
  }

 private:
  // A call whose arguments are being compiled.
  struct Open {
    Form call;
    const Schema* schema;  // Null for a primitive.
    TableId table;
    SortId wanted;
    std::size_t next;
  };

  bool start(Form form, SortId wanted) {
    const Names& names = context_.scope.names;
    if (form.size() != 0) {
      if (!form[0].is_name()) {
        return false;
      }
      const auto* table = names.find<TableId>(form[0].text());
      const Schema* schema = table != nullptr ? &context_.graph().schema(*table) : nullptr;
      open_.push_back({form, schema, table != nullptr ? *table : TableId{}, wanted, 1});
      return schema == nullptr || schema->columns.size() == form.size();
    }
    if (form.is_name()) {
      const auto* global = names.find<Global>(form.text());
      return global != nullptr &&
             push(global->sort, wanted, action_.given(global->id, form.span()));
    }
    const Value literal = literal_value(context_.values(), form);
    return push(literal.sort, wanted, action_.given(literal.word, form.span()));
  }

  bool finish(const Open& open) {
    const std::size_t first = registers_.size() + 1 - open.call.size();
    const std::span operands = std::span(registers_).subspan(first);
    SortId sort = kAnySort;
    Register result = 0;
    if (open.schema != nullptr) {
      sort = open.schema->result();
      result = action_.on_table(open.schema->is_function() ? Action::Op::Read : Action::Op::Add,
                                open.table, operands, open.call.span());
    } else if (std::optional<Primitive> primitive = only_overload(open, first)) {
      sort = primitive->result;
      result = action_.compute(*std::move(primitive), operands, open.call.span());
    } else {
      return false;
    }
    registers_.resize(first);
    sorts_.resize(first);
    return push(sort, open.wanted, result);
  }

  [[gnu::noinline]] std::optional<Primitive> only_overload(const Open& open, std::size_t first) {
    sorts_.push_back(open.wanted);
    const CallSorts call = std::span(sorts_).subspan(first);
    const Overload* only = nullptr;
    for (const Overload& overload : context_.scope.catalog.overloads(open.call[0].text())) {
      if (may_fit(overload, call) && std::exchange(only, &overload) != nullptr) {
        return std::nullopt;
      }
    }
    const bool needs_checks = only == nullptr || only->primitive.effect == Effect::Writes;
    return needs_checks ? std::nullopt : resolve(*only, call);
  }

  bool push(SortId sort, SortId wanted, Register result) {
    registers_.push_back(result);
    sorts_.push_back(sort);
    return wanted == kAnySort || wanted == sort;
  }

  Context& context_;
  Action& action_;
  Buffer<Open> open_;
  Buffer<Register> registers_;  // Of the open calls' finished arguments.
  Buffer<SortId> sorts_;
};

}  // namespace

std::optional<Value> compile_ground_term(Context& context, Form term, std::optional<SortId> sort,
                                         Action& action) {
  constexpr std::size_t kBytesPerCall = 8;
  constexpr std::size_t kMostReserved = 1 << 16;
  if (action.code().empty()) {
    action.reserve(std::min(term.span().length / kBytesPerCall + 2, kMostReserved));
  }
  return GroundTermCompiler(context, action).compile(term, sort.value_or(kAnySort));
}

Value literal_value(Values& values, Form literal) {
  const std::string_view text = literal.span().text();
  switch (literal.kind()) {
    case Form::Kind::Bool:
      return {kBoolSort, from_bool(text == "true")};
    case Form::Kind::Integer:
      return {kI64Sort, values.from_i64(parse_i64(text).value_or(0))};
    case Form::Kind::Float:
      return {kF64Sort, values.from_f64(parse_f64(text).value_or(0))};
    case Form::Kind::String:
      return {kStringSort, text.find('\\') == std::string_view::npos
                               ? values.from_string(text.substr(1, text.size() - 2))
                               : values.from_string(literal.string("a string"))};
    default:
      return {kUnitSort, kUnit};
  }
}

}  // namespace roe
