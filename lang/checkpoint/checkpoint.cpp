#include "lang/checkpoint/checkpoint.h"

#include <fmt/core.h>

#include "lang/check/declarations.h"
#include "lang/check/function_values.h"
#include "lang/checkpoint/engine_state.h"

namespace roe {
namespace {

// A form is read back at its own line and, unless that takes too many spaces, its own column.
constexpr std::size_t kMostIndent = 200;

// The settings with which a graph was made, and must go on.
constexpr std::uint32_t kExactFloats = 1;
constexpr std::uint32_t kModuloAc = 2;

void write_declarations(ByteWriter& out, std::span<const Declaration> declarations) {
  out.number(declarations.size());
  for (const Declaration& declaration : declarations) {
    out.number(static_cast<std::size_t>(declaration.kind));
    out.list(declaration.sorts);
    if (const auto& form = declaration.form) {
      const SourceLocation place = locate(form->span());
      out.list(place.file);
      out.number(place.line);
      out.number(std::min<std::size_t>(place.column - 1, kMostIndent));
      out.list(form->span().text());
    } else {
      out.list(declaration.name);
      out.list(declaration.description);
    }
  }
}

Declaration read_declaration(ByteReader& in, Interpreter& interpreter) {
  using enum Declaration::Kind;
  const Values& values = interpreter.context().values();
  Declaration declaration{in.kind(WritingCallback), {}, in.list<SortId>()};
  const bool is_command = declaration.kind == Command || declaration.kind == StrictCommand ||
                          declaration.kind == EarlyCombination;
  const auto is_known = [&](SortId sort) { return index_of(sort) < values.sort_count(); };
  require_well_formed(
      is_command == declaration.sorts.empty() && std::ranges::all_of(declaration.sorts, is_known),
      "a declaration has an unknown sort");
  if (!is_command && declaration.kind != Global) {
    declaration.name = in.text();
    declaration.description = in.text();
    return declaration;
  }
  Source source{.name = in.text(), .text = {}, .first_line = in.number()};
  source.text.assign(in.number_below(kMostIndent + 1, "a column"), ' ');
  source.text += in.take(in.number());
  const std::shared_ptr<const Document> document = interpreter.read(std::move(source));
  const Form forms = document->forms();
  require_well_formed(forms.size() == 1, "a declaration is not one form");
  declaration.form = forms[0];
  return declaration;
}

void declare_callee(Context& context, const Declaration& declaration) {
  const SortId sort = declaration.sorts.front();
  require_well_formed(context.values().sort(sort).kind == SortKind::Function,
                      "a function value has a sort of another kind");
  Callee callee;
  callee.name = declaration.name;
  callee.bound.assign(declaration.sorts.begin() + 1, declaration.sorts.end());
  // The command that first named it may have made it again already.
  if (!context.scope.callees.contains({callee.name, sort, callee.bound})) {
    find_callee(context, sort, callee);
  }
}

// Rules alone have no history to lose.
void require_no_lost_history(const Engine& engine) {
  if (engine.history && (engine.graph.size().rows != 0 || engine.graph.classes().size() != 0)) {
    throw Error("a checkpoint keeps no history, so its graph cannot be explained");
  }
}

std::size_t likely_bytes(const EGraph& graph) {
  std::size_t words = graph.classes().size();
  for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
    const Table& table = graph.table(TableId{index});
    words += table.words().size() + (table.size() - table.live());
  }
  return sizeof(Word) * (words + words / 16) + graph.values().pool().bytes();
}

}  // namespace

void Checkpoint::fail_without_embedder(const Values& values, const Declaration& declaration) {
  const std::string sort = abbreviate(values.sort(declaration.sorts.front()).name);
  std::string needed = on_one_line(declaration.description);
  if (declaration.kind == Declaration::Kind::Analysis) {
    needed = fmt::format("an analysis of sort {}", sort);
  } else if (declaration.kind == Declaration::Kind::ClassList) {
    needed = fmt::format("a rule that matches every class of sort {}", sort);
  }
  throw Error(
      fmt::format("it needs {}, which only a program can give, through `Graph::load`", needed));
}

// What each open scope would go back to, outermost first. The scopes are closed in a copy.
std::vector<std::string> Checkpoint::states_of_scopes(Interpreter& interpreter) {
  std::vector<std::string> states(interpreter.saved_.size());
  if (states.empty()) {
    return states;
  }
  Engine engine = interpreter.engine_;
  Scope scope = interpreter.scope_;
  Journal journal = interpreter.journal_;
  Context context{engine, scope, journal, false, {}};
  for (std::size_t i = states.size(); i-- != 0;) {
    Interpreter::Saved(interpreter.saved_[i]).go_back(context, interpreter.runner_.workers());
    ByteWriter out(states[i]);
    write_engine_state(out, engine, scope, interpreter.saved_[i].schedulers);
  }
  return states;
}

std::string Checkpoint::to_bytes(Interpreter& interpreter) {
  interpreter.runner_.update_host();
  const std::vector<std::string> scopes = states_of_scopes(interpreter);
  std::size_t bytes = likely_bytes(interpreter.engine_.graph);
  for (const std::string& state : scopes) {
    bytes += state.size();
  }
  std::string file(FileFrame::kBytes, '\0');
  file.reserve(bytes + 256 * interpreter.journal_.size());
  ByteWriter out(file);
  out.number((interpreter.engine_.graph.values().exact_floats() ? kExactFloats : 0) |
             (interpreter.engine_.laws.source == LawSource::RulesAsRead ? kModuloAc : 0));
  out.number(interpreter.given_advice_.size());
  for (const std::string& advice : interpreter.given_advice_) {
    out.list(advice);
  }
  const std::span<const Declaration> journal = interpreter.journal_;
  std::size_t written = 0;
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    const Interpreter::Saved& saved = interpreter.saved_[i];
    write_declarations(out, journal.first(saved.mark.declarations()).subspan(written));
    written = saved.mark.declarations();
    out.plain(saved.pushes);
    file += scopes[i];
  }
  write_declarations(out, journal.subspan(written));
  out.plain(std::uint64_t{0});
  write_engine_state(out, interpreter.engine_, interpreter.scope_,
                     interpreter.runner_.schedulers());
  interpreter.totals_.write(out);
  kFrame.close(file);
  return file;
}

// The interpreter itself has only declarations until the last scope. Each scope will go back to a
// copy of those so far, which is given its rows.
void Checkpoint::from_bytes(Interpreter& interpreter, std::string_view file, const Bind& bind) {
  ByteReader in(kFrame.open(file));
  const auto version = ByteReader(file.substr(kFrame.magic.size())).plain<std::uint64_t>();
  Engine& engine = interpreter.engine_;
  const std::uint32_t settings = in.number_below(std::size_t{2} * kModuloAc, "its settings");
  if ((settings & kModuloAc) != 0) {
    engine.laws.source = LawSource::RulesAsRead;
  }
  if ((settings & kExactFloats) != 0) {
    engine.graph.values().keep_floats_exact();
  } else if (engine.graph.values().exact_floats()) {
    throw Error(
        "it was saved without exact floats, so its rules have taken 0.0 and -0.0 for equal");
  }
  for (std::uint32_t left = in.number(); left != 0; --left) {
    interpreter.given_advice_.insert(in.text());
  }
  Workers& workers = interpreter.runner_.workers();
  for (;;) {
    for (std::uint32_t left = in.number(); left != 0; --left) {
      declare_again(interpreter, in, bind);
    }
    const auto pushes = in.plain<std::uint64_t>();
    if (pushes == 0) {
      break;
    }
    Engine earlier = engine;
    Scope scope = interpreter.scope_;
    interpreter.push(pushes);
    Interpreter::Saved& saved = interpreter.saved_.back();
    read_engine_state(in, version, earlier, scope, saved.schedulers, workers);
    require_no_lost_history(earlier);
    saved.scheduler_names = std::move(scope.schedulers);
    Engine::Scope& opened = engine.scopes.back();
    opened.rules_with_progress = earlier.progress.size();
    for (std::uint32_t index = 0; index < earlier.progress.size(); ++index) {
      opened.progress.emplace(RuleId{index}, std::move(earlier.progress[index]));
    }
    engine.laws.set_scope_start(std::move(earlier.laws));
    engine.graph.set_scope_start(std::move(earlier.graph));
  }
  read_engine_state(in, version, engine, interpreter.scope_, interpreter.runner_.schedulers(),
                    workers);
  require_no_lost_history(engine);
  interpreter.totals_.read(in, engine.rules);
  require_well_formed(in.left() == 0, "there are bytes after its end");
}

void Checkpoint::load(Interpreter& interpreter, const std::filesystem::path& path,
                      const Bind& bind) {
  const std::string file = kFrame.read(path);
  try {
    from_bytes(interpreter, file, bind);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load `{}`: {}", path.string(), error.cause()));
  }
}

// A global gets its value with the rows.
void Checkpoint::declare_again(Interpreter& interpreter, ByteReader& in, const Bind& bind) {
  using enum Declaration::Kind;
  const Declaration declaration = read_declaration(in, interpreter);
  Context& context = interpreter.context_;
  if (declaration.form && declaration.kind == Global) {
    declare_global(context, *declaration.form, {declaration.sorts.front(), 0});
  } else if (declaration.form) {
    interpreter.declare_again(*declaration.form, declaration.kind);
  } else if (declaration.kind == ClassGlobal) {
    declare_class_global(context, declaration.name, {declaration.sorts.front(), 0});
  } else if (declaration.kind == Callee) {
    declare_callee(context, declaration);
  } else if (declaration.kind == Opaque) {
    require_well_formed(context.values().sort(declaration.sorts.front()).is_class(),
                        "a constructor has a sort with no classes");
    declare_opaque_constructor(context, declaration.name, declaration.sorts.front());
  } else if (bind) {
    bind(declaration);
  } else {
    fail_without_embedder(context.values(), declaration);
  }
}

}  // namespace roe
