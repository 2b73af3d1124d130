#include "pass/tensor_dialect.h"

#include "lang/syntax/forms.h"
#include "lang/syntax/shipped_rules.h"

namespace roe {

InterpreterOptions tensor_interpreter_options(const TensorCompileOptions& compile) {
  InterpreterOptions options;
  options.exact_floats = true;
  options.on_warning = compile.on_warning;
  return options;
}

void declare_tensor_dialect(Interpreter& interpreter, const HostOps& host_ops) {
  interpreter.run(shipped_source("tensor_dialect"));
  for (const HostOp& op : host_ops.all()) {
    Forms operands;
    for (std::size_t i = 0; i < op.operand_count; ++i) {
      operands += "Tensor";
    }
    interpreter.run_document(std::make_shared<const Document>(
        Forms::list({"constructor", op.name, Forms::list({operands}), "Tensor"}), "<host ops>", 1));
  }
}

}  // namespace roe
