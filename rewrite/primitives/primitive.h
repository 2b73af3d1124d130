#pragma once

// The primitives folder holds the functions that rules call but that have no table, such as `+` and
// `vec-of`. Each file adds one family of them to the `PrimitiveCatalog`.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "egraph/egraph.h"

namespace roe {

struct Call;
struct Definition;

/// Returns `kNoValue` if the call has no value. Must be thread-safe unless its effect is `Writes`.
using PrimitiveFunction = Word (*)(const Call& call);

enum class Effect : std::uint8_t {
  None,
  Packs,   ///< Its result is the container of exactly its arguments, so a matcher may unpack it.
  Calls,   ///< Uses tables: it reads them, and in an action may add terms.
  Writes,  ///< Changes the e-graph, so only an action may call it.
};

/// The state of a primitive that the embedding program supplies. Such a primitive runs only on the
/// thread that called roe.
struct NativeCode {
  virtual ~NativeCode() = default;
};

/// A primitive at one signature.
struct Primitive {
  std::string_view name;
  PrimitiveFunction function = nullptr;
  std::vector<SortId> parameters;
  SortId result{};
  Effect effect = Effect::None;
  std::shared_ptr<const NativeCode> native = {};
  std::shared_ptr<const Definition> definition = {};  ///< If a program defined it.

  /// True unless it uses tables or is the embedder's.
  bool is_pure() const { return !native && effect <= Effect::Packs; }
};

/// What an `unstable-fn` value calls: a table or a primitive.
struct FunctionTarget final : Callee {
  std::optional<TableId> table;
  Primitive primitive;
};

/// How deep function values and defined primitives may call one another.
inline constexpr unsigned kMaxCallDepth = 200;

/// One evaluation of a primitive.
struct Call {
  EGraph& graph;
  WorkMeter& meter;
  const Primitive& primitive;
  Key args;
  bool in_query;
  unsigned depth = 0;

  Values& values() const { return graph.values(); }
  std::int64_t i64(std::size_t arg) const { return values().to_i64(args[arg]); }
  double f64(std::size_t arg) const { return values().to_f64(args[arg]); }
  std::string_view string(std::size_t arg) const { return values().to_string(args[arg]); }
  Key items(std::size_t arg) const { return values().words(args[arg]); }

  Word of_i64(std::int64_t value) const { return values().from_i64(value); }
  Word of_size(std::size_t size) const { return of_i64(static_cast<std::int64_t>(size)); }

  /// Makes a container of the result's sort. `of_items` needs normal form; `of_unordered` does not.
  Word of_items(Key words) const { return values().intern(primitive.result, words); }
  Word of_unordered(std::vector<Word> words) const {
    return values().make_container(primitive.result, words);
  }

  /// Applies a function value. In a query a constructor is only looked up.
  Word apply(Word function, Key arguments) const;
};

/// The one way to run a primitive. It charges the meter for all the words that the call could read
/// or write, so a primitive needs no code of its own to keep to the limits.
inline Word evaluate(const Call& call) {
  // An embedder's code may take any time.
  constexpr std::size_t kWorkOfACallback = WorkMeter::kWorkPerPoll / 4;
  constexpr std::size_t kWorkOfACall = 8;
  const Word result = call.primitive.function(call);
  const Pool& pool = call.values().pool();
  std::size_t work =
      (call.primitive.native ? kWorkOfACallback : kWorkOfACall) + pool.weight(result);
  for (const Word argument : call.args) {
    work += pool.weight(argument);
  }
  call.meter.charge(work);
  return result;
}

/// Evaluates one call as a query would, without checking any limit.
inline Word evaluate_once(EGraph& graph, const Primitive& primitive, Key args) {
  WorkMeter meter;
  return evaluate({graph, meter, primitive, args, true});
}

constexpr Word unit_if(bool holds) { return holds ? kUnit : kNoValue; }
constexpr Word from_bool(bool value) { return value ? 1 : 0; }

/// `unstable-fn`, whose first argument is the word that `Values::add_callee` gave.
Word make_function_value(const Call& call);

/// `get-size!` and `get-node-size!`.
Word count_rows(const Call& call);
Word count_nodes(const Call& call);

/// `unstable-subst`.
Word substitute(const Call& call);

/// `value-eq`.
Word words_equal(const Call& call);

}  // namespace roe
