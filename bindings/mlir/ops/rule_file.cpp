#include "ops/rule_file.h"

#include <llvm/Support/MemoryBuffer.h>
#include <roe/lang/command_runner.h>

#include <limits>

#include "ops/implied_regions.h"

namespace roe::mlir_pass {
namespace {

// The declarations of sorts, types and attributes, for rules that do not bring their own.
constexpr std::string_view kPrelude = R"((sort IntVec (Vec i64))
(sort FloatVec (Vec f64))
(datatype*
  (sort TypeVec (Vec Type))
  (Type (I1) (I4) (I8) (I16) (I32) (I64) (Int i64) (SInt i64) (UInt i64) (Index)
        (F16) (F32) (F64) (F80) (F128) (None) (Complex Type) (Tuple TypeVec)
        (Vector IntVec Type) (RankedTensor IntVec Type) (UnrankedTensor Type)
        (OpaqueType String))
  (sort AttrVec (Vec Attr))
  (Attr (NoAttr) (UnitAttr) (IntegerAttr i64 Type) (FloatAttr f64 Type) (StringAttr String)
        (TypeAttr Type) (SymbolRefAttr String) (ArrayAttr AttrVec)
        (DenseIntArrayAttr i64 IntVec Type) (DenseFPElementsAttr FloatVec Type)
        (OpaqueAttr String))
  (AttrPair (NamedAttr String Attr))
  (Region (Body i64))
  (Op (Value i64 Type) (Result i64 Op)))
)";

// What DialEgg's files lack of those.
constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kAdditions = {{
    {"Body", "(constructor Body (i64) Region)"},
    {"Result", "(constructor Result (i64 Op) Op)"},
}};

// Of two programs that are otherwise alike, the one with fewer constants wins.
constexpr double kShareOfConstant = 1.0 / 1024;

Commands read_commands(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    throw Error("cannot read " + path + ": " + file.getError().message());
  }
  return Commands((*file)->getBuffer().str(), path);
}

// Nothing unless the parameters are operands, attributes, regions and types, in that order.
std::optional<Signature> signature_of(const Op& constructor, OpShape shape) {
  std::span<const Sort> rest = constructor.parameters();
  const auto take = [&](std::initializer_list<llvm::StringRef> names) {
    unsigned count = 0;
    for (; !rest.empty() && llvm::is_contained(names, rest.front().name()); ++count) {
      rest = rest.subspan(1);
    }
    return count;
  };
  shape.operands = take({"Op"});
  const unsigned attributes = take({"Attr", "AttrPair"});
  shape.regions = take({"Region"});
  shape.results = take({"Type"});
  if (!rest.empty() || shape.results == 0) {
    return std::nullopt;
  }
  return Signature{constructor, std::move(shape), attributes};
}

mlir::DictionaryAttr defaults_of(mlir::OperationName name) {
  const mlir::OwningOpRef<mlir::Operation*> blank(mlir::Operation::create(
      mlir::OperationState(mlir::UnknownLoc::get(name.getContext()), name)));
  return blank.get()->getAttrDictionary();
}

}  // namespace

RuleText::RuleText(const std::string& path) {
  if (path.empty()) {
    return;
  }
  const Commands commands = read_commands(path);
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const std::vector<std::string_view> words = commands[i].words();
    const bool runs = !words.empty() && (words[0] == "run" || words[0] == "run-schedule");
    (runs ? runs_ : definitions_).push_back(commands[i]);
  }
  note_names(commands);
  for (const std::filesystem::path& included : files_read_by(path)) {
    if (has_rule_file_name(included) && std::filesystem::is_regular_file(included)) {
      note_names(read_commands(included));
    }
  }
}

void RuleText::note_names(const Commands& commands) {
  constexpr std::array kDeclaring = {"sort", "datatype", "constructor", "function"};
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const std::vector<std::string_view> words = commands[i].words();
    for (std::size_t at = 0; at < words.size(); ++at) {
      mentioned_.emplace(words[at]);
      if (words[0] == "datatype*" || (at != 0 && llvm::is_contained(kDeclaring, words[at - 1]))) {
        declared_.emplace(words[at]);
      }
    }
  }
}

bool RuleText::mentions(llvm::StringRef prefix) const {
  const auto first = mentioned_.lower_bound(prefix.str());
  return first != mentioned_.end() && first->starts_with(prefix);
}

std::string RuleText::declarations(const OpCatalog& catalog) const {
  const bool brings_its_own = declared_.contains("Op") && declared_.contains("Type");
  return brings_its_own ? "" : std::string(kPrelude) + catalog.declare(mentioned_, declared_);
}

Rules RuleText::load(const std::string& declarations, LanguageOptions language) const {
  language.allow_files = true;
  language.opaque_leaves = false;
  Graph graph{Rules(std::move(language))};
  graph.rules().load_text(declarations, "<declarations>");
  {
    CommandRunner runner(graph);
    llvm::for_each(definitions_, [&](const Commands& command) { runner.run(command); });
  }
  for (const auto& [name, declaration] : kAdditions) {
    if (declarations.empty() && !declared_.contains(std::string(name))) {
      graph.rules().load_text(declaration, "<declarations>");
    }
  }
  return graph.rules();
}

OpRules::OpRules(Rules loaded, const OpCatalog& catalog, mlir::Location location)
    : rules(std::move(loaded)) {
  const Sort op_sort = rules.sort("Op");
  for (const TableInfo& table : rules.list_tables()) {
    const std::string& name = table.op.name();
    vocabulary.try_emplace(name, table.op);
    if (table.is_function || table.op.result() != op_sort) {
      continue;
    }
    costs[name] = name == "Value" || name == "Result" ? 0 : std::numeric_limits<double>::infinity();
    const std::optional<mlir::OperationName> op = catalog.op_for(name);
    std::optional<Signature> signature =
        op ? signature_of(table.op, {*op, 0, catalog.attributes_of(*op)}) : std::nullopt;
    if (!signature) {
      if (op || location.getContext()->getLoadedDialect(llvm::StringRef(name).split('_').first)) {
        mlir::emitWarning(location)
            << "roe: `" << name << "` will never be built, because "
            << (op ? "its parameters are not operands, attributes, regions and types, in that order"
                   : "its dialect has no such op");
      }
      continue;
    }
    signature->defaults = defaults_of(*op);
    if (table.is_extractable) {
      costs[name] = static_cast<double>(table.cost) *
                    (op->hasTrait<mlir::OpTrait::ConstantLike>() ? kShareOfConstant : 1);
    }
    by_op[*op].push_back(&by_constructor.try_emplace(name, *std::move(signature)).first->second);
  }
  for (const char* const needed : {"Value", "NoAttr", "OpaqueType", "OpaqueAttr"}) {
    if (!vocabulary.contains(needed)) {
      throw Error(std::string("rules that declare the sort `Op` must also declare `") + needed +
                  "`");
    }
  }
}

}  // namespace roe::mlir_pass
