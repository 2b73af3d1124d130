/* Optimizes one term from C, with a primitive of its own. */

#include <roe/roe.h>
#include <stdio.h>
#include <stdlib.h>

static const char* const rule_text =
    "(datatype Expr (Num i64) (Var String) (Mul Expr Expr :cost 4) (Shl Expr i64))\n"
    "(rewrite (Mul a b) (Mul b a))\n"
    "(rewrite (Mul a (Num n)) (Shl a bits) :when ((= bits (exact-log2 n))))";

static void check(roe_error* error) {
  if (error != NULL) {
    fprintf(stderr, "%s\n", roe_error_message(error));
    roe_error_free(error);
    exit(EXIT_FAILURE);
  }
}

static roe_error* exact_log2(void* data, const roe_term* const* arguments, size_t count,
                             roe_term** result) {
  (void)data, (void)count;
  for (int64_t bits = 0; bits < 63; ++bits) {
    if (roe_term_as_i64(arguments[0]) == (int64_t)1 << bits) {
      return roe_term_i64(bits, result);
    }
  }
  return NULL;
}

int main(void) {
  const char* const parameters[] = {"i64"};
  roe_rules* rules;
  check(roe_rules_new(&rules));
  check(roe_rules_add_primitive(rules, "exact-log2", parameters, 1, "i64", exact_log2, NULL, NULL));
  check(roe_rules_load(rules, rule_text, "rules"));

  roe_optimizer* optimizer;
  roe_term* term;
  roe_result* result;
  char* text;
  check(roe_optimizer_new(rules, NULL, &optimizer));
  check(roe_term_parse(rules, "(Mul (Num 8) (Var \"x\"))", &term));
  check(roe_optimizer_optimize(optimizer, term, NULL, &result));
  check(roe_term_to_text(roe_result_term(result), &text));
  printf("%s at cost %g\n", text, roe_result_cost(result));

  roe_text_free(text);
  roe_result_free(result);
  roe_term_free(term);
  roe_optimizer_free(optimizer);
  roe_rules_free(rules);
  return 0;
}
