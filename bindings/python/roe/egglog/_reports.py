from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from egglog import bindings

from .._reports import Iteration


def run_report(iterations: Sequence[Iteration], is_settled: bool) -> bindings.RunReport:
    """roe merges as it rebuilds, so the time of merging is counted there."""
    reports = []
    matches: Counter[str] = Counter()
    by_rule: dict[str, timedelta] = defaultdict(timedelta)
    searching: dict[str, timedelta] = defaultdict(timedelta)
    rebuilding: dict[str, timedelta] = defaultdict(timedelta)
    for step in iterations:
        search = timedelta(seconds=step.search_seconds + step.apply_seconds)
        rebuild = timedelta(seconds=step.rebuild_seconds)
        searching[step.ruleset] += search
        rebuilding[step.ruleset] += rebuild
        rule_reports = defaultdict(list)
        for tally in step.rules:
            time = timedelta(seconds=tally.search_seconds + tally.apply_seconds)
            matches[tally.rule.name] += tally.matches
            by_rule[tally.rule.name] += time
            rule_reports[tally.rule.name].append(bindings.RuleReport(None, time, tally.matches))
        ruleset_report = bindings.RuleSetReport(step.changed, rule_reports, search, timedelta())
        reports.append(bindings.IterationReport(ruleset_report, rebuild))
    updated = any(step.changed for step in iterations)
    merging = dict.fromkeys(searching, timedelta())
    can_stop = [is_settled and not updated] if hasattr(bindings.RunReport, "can_stop") else []
    return bindings.RunReport(
        reports, updated, by_rule, matches, searching, merging, rebuilding, *can_stop
    )
