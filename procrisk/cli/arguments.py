"""The commands and their options. This imports nothing heavy, so that `--help` answers at once."""

from argparse import ArgumentParser

from procrisk.version import VERSION

_PATHS = "files, folders, globs or cluster URIs"
_OF_THE_LAKES_FILES = {
    "--replaces": "files in the lake that the given ones are newer snapshots of: paths, folders, globs or bare names",
    "--remove": "files whose rows are to leave the lake",
}
_JOBS = {
    "demo": "run the main job on simulated data (default lake: demo-lake)",
    "run": "read contracts and sanction lists, train a model, and write the scores; with no list, rank by red flags",
    "ingest": "step 1 of run: add new files of contracts or lists to the lake, and replace corrected ones",
    "flags": "raise red flags on the lake's contracts and processes, after adding any files",
    "features": "step 2 of run: compute the features of contracts and suppliers",
    "train": "step 3 of run: train, evaluate and register a model",
    "score": "step 4 of run: score the contracts with the registered model",
    "update": "ingest and score as one job, for a nightly schedule",
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="procrisk",
        description="Tells auditors which public contracts and suppliers to examine. Start with `procrisk demo`.",
    )
    parser.add_argument("--version", action="version", version=f"procrisk {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, uses_lake: bool = True) -> ArgumentParser:
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if uses_lake:
            where = command.add_mutually_exclusive_group()
            where.add_argument("--lake", metavar="DIR", help="the folder or URI that holds the Delta tables")
            where.add_argument("--schema", metavar="CATALOG.SCHEMA", help="use catalog tables in place of a lake")
        command.add_argument("--config", metavar="FILE", help="settings, as YAML")
        command.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="one setting; may repeat")
        return command

    def add_inputs(command: ArgumentParser, **inputs: str) -> None:
        for option, meaning in inputs.items():
            command.add_argument(f"--{option}", metavar="PATH", nargs="+", action="extend", help=meaning)
        for option, meaning in _OF_THE_LAKES_FILES.items():
            command.add_argument(option, metavar="SOURCE", nargs="+", action="extend", help=meaning)

    for name, summary in _JOBS.items():
        job = add(name, summary)
        if name in ("run", "ingest", "update", "flags"):
            add_inputs(
                job,
                contracts=f"CompraNet, OCDS or plain: {_PATHS}",
                sanctions=_PATHS,
                corrections="your decisions on who is who",
            )
        if name in ("score", "update"):
            job.add_argument("--recent-years", metavar="N", help="write the contract scores of the last N years only")
        job.add_argument("--as-of", metavar="DATE", help="backtest: use only what was known on this date (YYYY-MM-DD)")
        job.add_argument(
            "--preset", choices=["default", "paper"], help="paper: the hyper-forest paper's method, for comparison only"
        )

    growth = add("cost-growth", "rank new awards by their risk of growing past their planned value")
    add_inputs(
        growth, awards=f"USAspending transactions, or any table of awards: {_PATHS}", exclusions="SAM.gov's extract"
    )

    risk = add("unit-risk", "rank management units with a Bayesian model that reads as rules")
    risk.add_argument("--units", metavar="PATH", nargs="+", action="extend", help="default: the lake's buyers")
    risk.add_argument("--label", metavar="COLUMN", help="yes or no for each unit")
    risk.add_argument("--label-list", metavar="PATH", nargs="+", action="extend", help="or a list of the positive ones")
    risk.add_argument("--id", metavar="COLUMN", help="default: unit_id or id, or else the row's number")
    risk.add_argument("--agency", metavar="COLUMN", help="for each agency's mean and maximum")

    projects = add("project-profiles", "find the usual shapes of funded projects, and the projects that fit none")
    given = projects.add_mutually_exclusive_group()
    given.add_argument(
        "--projects", metavar="PATH", nargs="+", action="extend", help="SICONV's agreements, or any table"
    )
    given.add_argument("--values", metavar="N", nargs="+", help="one project's N1 to N7, with NA for an unknown one")
    projects.add_argument("--amendments", metavar="PATH", nargs="+", action="extend", help="to count N6 and N7 from")

    cases = add("case-profiles", "group corruption cases by who was tried, and for what")
    cases.add_argument("--cases", metavar="PATH", nargs="+", action="extend", help="Chinese judgments, tables, or both")

    for analysis in (growth, risk, projects):
        analysis.add_argument("--score-only", action="store_true", help="use the registered model, and train none")

    rollback = add("rollback", "make the previous champion the champion again, and score with it")
    rollback.add_argument("--to", metavar="VERSION", type=int, help="another version of the registered model")

    add("maintain", "compact the tables, and delete the files that only old versions need")

    export = add("export", "freeze a review list in the lake, and write it as xlsx or CSV")
    export.add_argument("--from", dest="first", metavar="DATE", required=True, help="earliest start (YYYY-MM-DD)")
    export.add_argument("--to", dest="last", metavar="DATE", required=True, help="latest start")
    export.add_argument("--budget", metavar="N", type=int, help="contracts on the list (default: 100)")
    export.add_argument("--max-per-supplier", metavar="K", type=int, help="the most of one supplier (default: 3)")
    export.add_argument("--out", metavar="FILE", help="a new .xlsx or .csv (default: review-FROM-to-TO.xlsx)")

    add("study", "repeat the hyper-forest paper's analysis on the lake's contracts, into MLflow")

    explain = add("explain", "say why a supplier, contract, buyer, award or unit has its score")
    explain.add_argument("id", help="a supplier_id, tax id, contract_id, buyer_id, award_id or unit_id")
    explain.add_argument("--unit", action="store_true", help="its unit-risk score, if the id is a buyer's too")
    explain.add_argument("--out", metavar="FILE", help="a new .png, to draw the waterfall in")

    serve = add("serve", "open the auditor's desk, a web app over a local lake")
    serve.add_argument("--port", metavar="N", type=int, help="default: 8050")
    serve.add_argument("--host", metavar="ADDRESS", help="default: 127.0.0.1; any other needs PROCRISK_PASSWORD")
    serve.add_argument("--allow-host", metavar="NAME", nargs="+", action="extend", help="other names of this server")

    report = add("report", "write a summary of the latest scores, or a dossier, as HTML or PDF")
    subject = report.add_mutually_exclusive_group()
    for kind in ("supplier", "buyer", "unit"):
        subject.add_argument(f"--{kind}", metavar="ID", help=f"a dossier on this {kind}")
    report.add_argument("--out", metavar="FILE", help="a new .html or .pdf (default: summary.html, or KIND-ID.pdf)")

    sql = add("sql", "query the tables by their bare names")
    sql.add_argument("query", help='such as "SELECT * FROM supplier_scores ORDER BY risk_rank LIMIT 10"')
    sql.add_argument("--format", choices=["table", "csv", "json"], default="table")

    simulate = add("simulate", "write simulated input for any analysis", uses_lake=False)
    simulate.add_argument(
        "--what",
        choices=["contracts", "ocds", "awards", "units", "projects", "cases"],
        default="contracts",
        help="default: contracts",
    )
    simulate.add_argument("--rows", metavar="N", type=int, help="default: 100000, or the size of the paper's data")
    simulate.add_argument("--seed", metavar="S", type=int, help="the same seed gives the same files (default: 0)")
    simulate.add_argument("--to", metavar="DIR", required=True, help="gets a folder for each input")

    commands.add_parser("jars", help="fetch the jars that procrisk needs, and print them for spark-submit --jars")
    return parser
