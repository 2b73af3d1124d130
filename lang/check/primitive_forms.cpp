#include "lang/check/primitive_forms.h"

#include <fmt/core.h>

#include "lang/check/rule_compiler.h"
#include "rewrite/rule/defined_primitive.h"

namespace roe {
namespace {

void refuse_recursion(std::string_view name, Form body) {
  for (std::vector pending = {body}; !pending.empty();) {
    const Form form = pending.back();
    pending.pop_back();
    if (form.head() == name ||
        (form.head() == "unstable-fn" && form.size() > 1 && form[1].span().text() == quote(name))) {
      form.fail(fmt::format("the primitive `{}` cannot call itself; rules can compute by recursion",
                            abbreviate(name)));
    }
    for (std::size_t i = form.size(); i > 1; --i) {
      pending.push_back(form[i - 1]);
    }
  }
}

}  // namespace

void declare_primitive(Context& context, Form form) {
  form.require_size(5, 5, "(primitive name (Sorts...) Sort body)");
  const Names& names = context.scope.names;
  const std::string_view name = form[1].name("the primitive's name");
  names.check_free(name, form[1].span());
  if (!context.scope.catalog.overloads(name).empty() || name == "unstable-fn" ||
      name == "unstable-fresh!") {
    form[1].fail(fmt::format("`{}` is already the name of a primitive", abbreviate(name)));
  }
  refuse_recursion(name, form[4]);

  // One parameter's sort may stand without parentheses.
  std::vector<SortId> parameters(form[2].is_list() ? form[2].size() : 1);
  std::vector<std::string> parameter_names(parameters.size());
  RuleCompiler compiler(context, true);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i] = names.sort(form[2].is_list() ? form[2][i] : form[2]);
    parameter_names[i] = fmt::format("_{}", i);
    compiler.add_parameter(parameter_names[i], form[4], parameters[i]);
  }
  const SortId result_sort = names.sort(form[3]);
  const NodeId result = compiler.add_value(form[4], result_sort);
  Action body = compiler.finish().action;
  context.scope.catalog.add(define_primitive(std::string(name), std::move(parameters), result_sort,
                                             std::move(body), compiler.register_of(result)));
}

}  // namespace roe
