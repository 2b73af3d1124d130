"""Prints, as JSON, what the engine under `egglog.bindings` answers to many small programs.

test_egglog.py runs this on egglog's own engine and on roe, in an empty folder.
"""

import json
import re
from pathlib import Path

from egglog import EGraph, f64, i64, relation, rule, var
from egglog import bindings as b

T = "(datatype T (N i64) (S String) (F T :cost 2) (Add T T) (Secret :unextractable))"
GROW = f'{T} (ruleset r) (rule ((N n) (< n 9)) ((N (+ n 1))) :ruleset r :name "grow") (N 0)'
TWO = f"{T} (let $x (Add (N 1) (N 1))) (union $x (F (N 2)))"
READS = f'{T} (function f () i64 :merge new) (set (f) 1) (N 0) (S "")'
PROGRAMS = [
    f"{TWO} (extract $x) (extract $x 5) (extract (+ 1 2)) (extract -0.0) (extract ())",
    f"{TWO} (extract $x :extractor greedy-dag) (extract $x 2 :extractor greedy-dag)",
    f"{TWO} (multi-extract 2 $x (N 1) 4) (multi-extract 1 $x :extractor greedy-dag)",
    f"{TWO} (multi-extract 1 :dag $x (F $x))",
    f"{TWO} (print-size) (print-size N) (print-function N) (print-function Add 1 :mode csv)",
    f'{TWO} (keep-best "F") (print-size)',
    f"{T} (Secret) (print-function Secret)",
    f"{T} (extract (Secret))",
    f'{T} (extract (S "a\\\\b\\"\\n;) \r\n"))',
    "(relation R (i64 bool)) (R 1 true) (print-function R) (check (R 1 _)) (fail (check (R 2 _)))",
    "(function u (f64) Unit :no-merge) (set (u 1e300) ()) (print-function u)",
    "(function f (i64) i64 :merge (max old new)) (set (f 1) 2) (set (f 1) 1) (extract (f 1))",
    "(function f () i64 :no-merge) (set (f) 1) (set (f) 2)",
    "(sort U) (constructor A () U :cost 7) (constructor H () U :internal-hidden) (H) (extract (A)) "
    "(print-size)",
    "(datatype* (A (Leaf) (Many As :cost 2)) (sort As (Vec A))) (extract (Many (vec-of (Leaf))))",
    "(sort V (Vec i64)) (sort W (Vec String)) (datatype E (Both V W)) "
    "(extract (Both (vec-empty) (vec-of))) (print-function Both)",
    '(sort M (Map i64 String)) (extract (map-insert (map-empty) 1 "a")) (extract (bigint 5))',
    f'{T} (sort Fn (UnstableFn (T) T)) (let $f (unstable-fn "Add" (N 2))) (extract $f) '
    "(extract (unstable-app $f (N 1)))",
    "(sort U) (sort E :internal-uf Up) (constructor Up (E E) U) (constructor A () E) "
    "(constructor B () E) (Up (A) (A)) (Up (B) (A)) (extract (B))",
    "(with-dynamic-cost (datatype D (A) (B))) (union (A) (B)) (set-cost (A) 9) (extract (A))",
    "(primitive twice (i64) i64 (* 2 _0)) (primitive one () i64 1) (extract (twice (one)))",
    f"{T} (rewrite (F a) a :subsume) (F (N 1)) (run 2) (extract (N 1) 9)",
    f"{T} (birewrite (Add a b) (Add b a) :when ((!= a b))) (Add (N 1) (N 2)) (run 3) (print-size)",
    f"{T} (rule ((= a (N n)) (> n 0)) ((let m (- 0 n)) (union a (N m)) (delete (N n))))"
    "(N 1) (run 1) (print-function N)",
    f'{T} (subsume (N 1)) (rule ((N n)) ((S "")) :internal-include-subsumed) (run 1) (print-size)',
    f'{T} (rule ((N n)) ((F (unstable-fresh! T :cost 2))) :name "a") (N 1) (run 1) (print-size F)',
    f'{T} (rule ((N n)) ((panic "stop"))) (N 1) (run 1)',
    f"{READS} (rule ((S s)) ((N (f))) :naive) (run 1) (set (f) 2) (run 1) (print-size N)",
    f"{READS} (rule ((S s)) ((N (f))) :unsafe-seminaive) (run 1) (set (f) 2) (run 1) (print-size)",
    f"{READS} (rewrite (S s) (N (f))) (run 1) (set (f) 2) (run 1) (print-size N)",
    f"{GROW} (run r 3) (run r 20 :until (N 5) (N 4)) (print-size N) (print-stats)",
    f"{GROW} (unstable-combined-ruleset all r) (run-schedule (saturate all)) (run all 1)",
    f"{GROW} (run-schedule (repeat 2 (run r) (print-size N)) (eval (N 20)) (extract (N 1)))",
    f"{GROW} (run-schedule (saturate (run r :until (N 3)))) (print-size N)",
    f"{GROW} (let-scheduler s (back-off :match-limit 5)) (run-schedule (run-with s r))",
    f"{GROW} (run-schedule (let-scheduler s (back-off)) (repeat 2 (run-with s r))) (print-size N)",
    f"{GROW} (push 2) (run r 2) (pop) (print-size N) (pop) (pop)",
    f"{GROW} (for ((N n)) ((F (N n)))) (print-size F)",
    f'{T} (include "more.egg") (print-size N)',
    '(include "absent.egg")',
    '(relation R (i64 String)) (input R "facts.tsv") (print-function R)',
    f'{T} (output "out.txt" (N 1) 2) (N 1) (print-function N :file "rows.txt")',
    "(fail (fail (check (= 1 2))))",
    "(print-size missing)",
    f"{TWO} (print-table-stats Add)",
    f"(datatype D (A :cost {2**53 + 1}) (B :cost {2**53}) (P D D)) (union (A) (B)) "
    "(extract (P (A) (A))) (extract (P (A) (A)) :extractor greedy-dag)",
]
SERIALIZED = (
    f"{T} (sort V (Vec T)) (constructor P (PyObject f64 V) T) (relation r (T)) "
    '(let $x (P (py-from-int 3) 1e30 (vec-of (Add (N 1) (N 2)) (S "a\\n")))) (r $x)'
)
NAMES = ["_", "0", "1.5", "true", "NaN", "a b", "f(x)", ";", '"', "\\", "é\n", ":name", "@", '@"a"']
WORDS = ["union", "set", "let", "run", "seq", "panic", "sort", "check", "extract", "delete"]
AT = b.RustSpan("cases", 1, 1)


def shown(output):
    def term(root):
        match node := output.termdag.get(root):
            case b.TermApp():
                return [node.name, *map(term, node.args)]
            case b.TermLit():
                return repr(node.value)
        return node.name

    match type(output).__name__:
        case "ExtractBest":
            return [term(output.term), output.cost]
        case "ExtractVariants":
            return sorted(map(term, output.terms), key=str)
        case "UserDefinedOutput" if output.output.as_multi_extract() is None:
            return str(output)
        case "UserDefinedOutput":
            output = output.output.as_multi_extract()
            return [sorted(map(term, terms), key=str) for terms in output.terms]
        case "PrintFunctionOutput":
            rows = sorted(([*map(term, row)] for row in output.terms), key=str)
            return [output.function.name(), rows, type(output.mode).__name__]
        case "RunScheduleOutput" | "OverallStatistics":
            report = output.report
            return [report.updated, sorted(k for k, n in report.num_matches_per_rule.items() if n)]
    return repr(output)


def answers(graph, commands):
    seen = []
    for command in commands:
        try:
            seen += map(shown, graph.run_program(command))
        except b.EggSmolError:
            return [*seen, "error"]
    return seen


def with_names(sort="U", function="f", variable="x", ruleset="r", global_="$g"):
    def call(name, *args):
        return b.Call(AT, name, list(args))

    def number(value):
        return b.Lit(AT, b.Int(value))

    x, same, other = b.Var(AT, variable), [number(7), number(7)], [number(1), number(2)]
    rewrite = b.Rewrite(AT, call(function, x, x), call("hit", x), [], "odd")
    scheduled = call("run-with", b.Var(AT, "s"), b.Var(AT, ruleset))
    graph = b.EGraph()
    commands = [
        b.Sort(AT, sort, None),
        b.Constructor(AT, function, b.Schema(["i64", "i64"], sort), 5, False),
        b.Constructor(AT, "hit", b.Schema(["i64"], sort), None, False),
        b.AddRuleset(AT, ruleset),
        b.RewriteCommand(ruleset, rewrite, False),
        b.ActionCommand(b.Let(AT, global_, call(function, *same))),
        b.ActionCommand(b.Expr_(AT, call(function, *other))),
        b.Check(AT, [b.Fact(call(function, *other))]),
        b.RunSchedule(b.Sequence(AT, [b.Saturate(AT, b.Run(AT, b.RunConfig(ruleset, None)))])),
        b.UserDefined(AT, "let-scheduler", [b.Var(AT, "s"), call("back-off")]),
        b.UserDefined(AT, "run-schedule", [scheduled]),
        b.Extract(AT, b.Var(AT, global_), number(0)),
        b.UserDefined(AT, "extract", [call(function, *other)]),
        b.PrintFunction(AT, function, None, None, b.DefaultPrintFunctionMode()),
        b.PrintSize(AT, function),
        b.PrintSize(AT, None),
    ]
    seen = answers(graph, commands)
    if "error" not in seen:
        found_sort, value = graph.eval_expr(b.Var(AT, global_))
        seen += [found_sort, value == graph.eval_expr(call(function, *same))[1]]
    return seen


def fires(name, row):
    pair, hit = relation("pair", i64, i64), relation("hit", i64)
    x, graph = var("x", i64, egg_name=name), EGraph(pair(*row))
    graph.register(rule(pair(x, x)).then(hit(1)))
    graph.run(1)
    return graph.check_bool(hit(1))


def serialized(change, **limits):
    """Each node's id, op and sorts, without the numbers, which are an engine's own."""
    graph = b.EGraph()
    graph.run_program(*graph.parse_program(SERIALIZED))
    written = graph.serialize([], **limits)
    graph.run_program(*graph.parse_program("(N 9)"))
    change(written, graph)
    text = json.loads(written.to_json())
    nodes, data = text["nodes"], text["class_data"]
    seen = [
        [re.sub(r"\d+", "", key), node["op"], data[node["eclass"]]["type"]]
        + [data[nodes[child]["eclass"]]["type"] for child in node["children"]]
        for key, node in nodes.items()
    ]
    names = sorted(fields["let"] for fields in data.values() if "let" in fields)
    return [sorted(seen), names, text["root_eclasses"], written.truncated_functions]


def serializations():
    def renamed_and_inlined(written, _):
        written.map_ops({"N": "Number"})
        written.inline_leaves()
        written.inline_leaves()

    graph = b.EGraph()
    graph.run_program(*graph.parse_program(f"{T} (let $x (F (N 1)))"))
    rooted = json.loads(graph.serialize([b.Call(AT, "N", [b.Lit(AT, b.Int(1))])]).to_json())
    return [
        serialized(lambda *_: None),
        serialized(lambda *_: None, max_calls_per_function=1),
        serialized(renamed_and_inlined),
        [rooted["class_data"][root] for root in rooted["root_eclasses"]],
        [fields for fields in rooted["class_data"].values() if "let" in fields],
    ]


def main():
    Path("more.egg").write_text("(rule ((N 1)) ((N 2))) (N 1) (run 1) (extract (N 2)) (run 1)")
    Path("data").mkdir()
    Path("data/facts.tsv").write_text("1\tone\n2\ttwo\n")
    cases = {}
    for text in PROGRAMS:
        for seminaive in (True, False):
            graph = b.EGraph(fact_directory="data", seminaive=seminaive)
            cases[f"{seminaive=} {text}"] = answers(graph, graph.parse_program(text))
    cases["files"] = [Path(name).read_text() for name in ("data/out.txt", "rows.txt")]
    for role in ("sort", "function", "variable", "ruleset", "global_"):
        for name in NAMES + WORDS:
            cases[f"name of a {role}: {name}"] = with_names(**{role: name})
    cases["variables"] = [fires("_", (1, 2)), fires("0", (7, 7))]
    cases["serialized"] = serializations()
    cases["zero"] = str(EGraph().extract(f64(-0.0)).value)
    print(json.dumps(cases))


if __name__ == "__main__":
    main()
