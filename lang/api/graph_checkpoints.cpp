// The calls of Graph that save and load it.

#include <fmt/core.h>

#include <deque>

#include "lang/api/session.h"
#include "lang/checkpoint/checkpoint.h"
#include "roe/lang/graph.h"
#include "support/files.h"

namespace roe {

using detail::Access;
using detail::Session;

namespace {

[[noreturn]] void fail_missing(const std::string& what) {
  throw Error(fmt::format("it needs {}, which the rules that were given do not have", what));
}

// A checkpoint is being read, so the session's handles are not up to date.
Op op_of(Session& session, const Declaration& callback) {
  std::vector<Sort> sorts;
  for (const SortId id : callback.sorts) {
    const SortInfo& sort = session.store().values().sort(id);
    sorts.emplace_back(sort.name, sort.kind);
  }
  return {callback.name, {sorts.begin(), sorts.end() - 1}, sorts.back()};
}

PrimitiveOptions options_of(const Declaration& callback) {
  return {callback.kind != Declaration::Kind::PureCallback, false, callback.description,
          callback.kind == Declaration::Kind::WritingCallback};
}

std::string signature(const Op& op, const PrimitiveOptions& options) {
  std::string text;
  for (const Sort& sort : op.parameters()) {
    text += sort.name() + ' ';
  }
  return on_one_line(fmt::format("{}-> {} on {}", text, op.result().value_or(Sort::unit()).name(),
                                 options.writes_graph  ? "terms, with changes"
                                 : options.reads_graph ? "terms"
                                                       : "plain values"));
}

// The callbacks of other rules. Where several fit, they are taken in the order in which they were
// added.
CallbackSource callbacks_of(Session& source) {
  std::map<std::string, std::deque<const Declaration*>> unused;
  for (const Declaration& declaration : source.context().journal) {
    unused[declaration.description].push_back(&declaration);
  }
  const auto primitive = [&source, unused](const Op& op, const PrimitiveOptions& options) mutable {
    std::deque<const Declaration*>& fitting = unused[options.description];
    if (fitting.empty() || options.description.empty()) {
      fail_missing(on_one_line(options.description));
    }
    const std::string wanted = signature(op, options);
    const auto signature_of = [&](const Declaration* given) {
      return signature(op_of(source, *given), options_of(*given));
    };
    const auto given = std::ranges::find(fitting, wanted, signature_of);
    if (given == fitting.end()) {
      throw Error(fmt::format("it needs {} as `{}`, and the rules that were given have it as `{}`",
                              on_one_line(options.description), wanted,
                              signature_of(fitting.front())));
    }
    Rules::Primitive code = source.code_of(**given);
    fitting.erase(given);
    return code;
  };
  const auto analysis = [&source](const Sort& sort, std::size_t position) {
    const auto* same = source.context().scope.names.find<SortId>(sort.name());
    if (same == nullptr || position >= source.analyses().of_sort(*same).size()) {
      fail_missing(fmt::format("analysis {} of sort {}", position + 1, abbreviate(sort.name())));
    }
    return *source.analyses().of_sort(*same)[position];
  };
  return {primitive, analysis};
}

void bind(Session& session, const CallbackSource& source, const Declaration& wanted) {
  const auto idle = session.doing(Session::Activity::Idle);
  const SortId sort = wanted.sorts.front();
  if (wanted.kind == Declaration::Kind::ClassList) {
    session.add_class_list(sort);
  } else if (wanted.kind == Declaration::Kind::Analysis && source.analysis) {
    const SortInfo& info = session.store().values().sort(sort);
    session.add_analysis(
        sort, source.analysis({info.name, info.kind}, session.analyses().of_sort(sort).size()));
  } else if (wanted.kind != Declaration::Kind::Analysis && source.primitive) {
    const PrimitiveOptions options = options_of(wanted);
    session.add_primitive(wanted.name, wanted.sorts,
                          source.primitive(op_of(session, wanted), options), options);
  } else {
    Checkpoint::fail_without_embedder(session.store().values(), wanted);
  }
}

template <class Stored>
void restore(Session& session, const CallbackSource& source, const Stored& stored,
             void (*read)(Interpreter&, Stored, const Checkpoint::Bind&)) {
  if (!session.context().journal.empty()) {
    throw Error("a checkpoint can only be read into a graph in which nothing has been declared");
  }
  session.declare([&](Interpreter& interpreter) {
    read(interpreter, stored, [&](const Declaration& wanted) { bind(session, source, wanted); });
  });
}

}  // namespace

std::string Graph::to_bytes() const {
  Session& session = Access::session(rules_);
  session.require(Session::Activity::Hook);
  const Values& values = session.store().values();
  for (std::uint32_t index = index_of(kStringSort) + 1; index < values.sort_count(); ++index) {
    if (const SortInfo& sort = values.sort(SortId{index}); sort.kind == SortKind::String) {
      throw Error(fmt::format("a checkpoint cannot keep the text sort {}", abbreviate(sort.name)));
    }
  }
  for (const Declaration& declared : session.context().journal) {
    if (!declared.description.empty() && session.overload_of(declared).repeated != 0) {
      throw Error(fmt::format("a checkpoint cannot keep {}, which is variadic",
                              on_one_line(declared.description)));
    }
  }
  return Checkpoint::to_bytes(session.interpreter());
}

void Graph::save(const std::filesystem::path& path) const { write_synced_file(path, to_bytes()); }

void Graph::restore_file(const std::filesystem::path& path, const CallbackSource& callbacks) {
  restore<const std::filesystem::path&>(Access::session(rules_), callbacks, path, Checkpoint::load);
}

void Graph::restore_bytes(std::string_view bytes, const CallbackSource& callbacks) {
  restore(Access::session(rules_), callbacks, bytes, Checkpoint::from_bytes);
}

Graph Graph::load(const std::filesystem::path& path, const Rules& callbacks) {
  Session& source = Access::session(callbacks);
  Graph graph(Access::rules(source.blank()));
  graph.restore_file(path, callbacks_of(source));
  return graph;
}

}  // namespace roe
