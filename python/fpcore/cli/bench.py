"""`fpcore bench`."""

from __future__ import annotations

from fpcore.cli import common


def register(commands: common.Commands) -> None:
    parser = common.command(commands, "bench", run)
    parser.add_argument(
        "--runs", type=common.at_least(1), default=100, help="for each figure (default: 100)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    common.add_detector(parser, with_threshold=False)


def run(options: common.Options) -> int:
    """Check the model's outputs and its speed on this machine."""
    from fpcore.cli import benchmark

    report = benchmark.measure(options.model, options.device, options.runs)
    if options.json:
        print(common.as_json(report))
    else:
        lists = [value for value in report.values() if isinstance(value, list)]
        facts = {
            name: value for name, value in report.items() if not isinstance(value, list | dict)
        }
        summary = [
            {"item": name, "value": value} for name, value in (report["versions"] | facts).items()
        ]
        print("\n\n".join(common.table(rows, decimals=2) for rows in (*lists, summary)))
    return 0 if report["samples_match"] and report["within_budget"] else 1
