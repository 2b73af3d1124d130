from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from egglog import bindings

# Its ruleset, whether it changed anything, the rows, the seconds of searching and applying and of
# rebuilding, and each rule that searched, with its matches and seconds.
Iteration = tuple[str, bool, int, float, float, list[tuple[str, int, float]]]


def run_report(iterations: Sequence[Iteration], is_settled: bool) -> bindings.RunReport:
    """roe merges as it rebuilds, so the time of merging is counted there."""
    reports = []
    matches: Counter[str] = Counter()
    by_rule: dict[str, timedelta] = defaultdict(timedelta)
    searching: dict[str, timedelta] = defaultdict(timedelta)
    rebuilding: dict[str, timedelta] = defaultdict(timedelta)
    for ruleset, changed, _, search_seconds, rebuild_seconds, rules in iterations:
        search, rebuild = timedelta(seconds=search_seconds), timedelta(seconds=rebuild_seconds)
        searching[ruleset] += search
        rebuilding[ruleset] += rebuild
        rule_reports = defaultdict(list)
        for name, count, seconds in rules:
            time = timedelta(seconds=seconds)
            matches[name] += count
            by_rule[name] += time
            rule_reports[name].append(bindings.RuleReport(None, time, count))
        ruleset_report = bindings.RuleSetReport(changed, rule_reports, search, timedelta())
        reports.append(bindings.IterationReport(ruleset_report, rebuild))
    updated = any(iteration[1] for iteration in iterations)
    merging = dict.fromkeys(searching, timedelta())
    can_stop = is_settled and not updated
    return bindings.RunReport(
        reports, updated, by_rule, matches, searching, merging, rebuilding, can_stop
    )
