"""From parsed options to a call, and to the text that it prints."""

import shlex
from argparse import Namespace

import procrisk
from procrisk.errors import ProcriskError
from procrisk.reports import tabular
from procrisk.reports.wording import SIMULATED
from procrisk.settings import Settings, load_settings
from procrisk.spark.jars import needed_jars

_OPTIONS_THAT_ARE_SETTINGS = (
    *("contracts", "sanctions", "corrections", "awards", "exclusions", "units", "replaces", "remove"),
    *("projects", "amendments", "cases"),
    *("lake", "schema", "as_of", "preset", "seed", "recent_years"),
)
_OPTIONS_THAT_ARE_ARGUMENTS = (
    *("to", "first", "last", "budget", "max_per_supplier", "out", "score_only", "label", "label_list", "id", "agency"),
    *("port", "host", "allow_host", "supplier", "buyer", "unit"),
)
_SIMULATIONS = {
    "contracts": ("simulate", 100_000, "run"),
    "ocds": ("simulate_ocds", 100_000, "run"),
    "awards": ("simulate_awards", 100_000, "cost-growth"),
    "units": ("simulate_units", 5_480, "unit-risk"),
    "projects": ("simulate_projects", 20_942, "project-profiles"),
    "cases": ("simulate_cases", 1_737, "case-profiles"),
}
_FORMATS = {"table": tabular.as_table, "csv": tabular.as_csv, "json": tabular.as_json}


def execute(options: Namespace) -> str:
    if options.command == "jars":
        return ",".join(map(str, needed_jars()))
    given = {name: getattr(options, name, None) for name in _OPTIONS_THAT_ARE_SETTINGS}
    settings = load_settings(options.config, options.set).overridden(**given)
    if options.command == "sql":
        table = procrisk.sql(options.query, settings=settings)
        rows = list(zip(*(column.to_pylist() for column in table.columns), strict=True))
        return _FORMATS[options.format](table.column_names, rows)
    if options.command == "explain":
        return str(procrisk.explain(options.id, out=options.out, unit=options.unit, settings=settings))
    if options.command == "simulate":
        return _simulate(options, settings)
    try:
        if getattr(options, "values", None):
            return str(procrisk.project_profile(options.values, settings=settings))
        job = getattr(procrisk, options.command.replace("-", "_"))
    except ModuleNotFoundError as error:
        raise ProcriskError(f'{error}. In procrisk\'s folder, run: pip install ".[all]"') from None
    arguments = {
        name: value for name in _OPTIONS_THAT_ARE_ARGUMENTS if (value := getattr(options, name, None)) is not None
    }
    result = job(settings=settings, **arguments)
    return f"Wrote {result}" if options.command == "report" else f"\n{result or ''}"


def _simulate(options: Namespace, settings: Settings) -> str:
    write, usual_rows, command = _SIMULATIONS[options.what]
    rows = usual_rows if options.rows is None else options.rows
    files = getattr(procrisk, write)(rows, options.to, settings.seed)
    inputs = [word for name, path in vars(files).items() for word in (f"--{name}", str(path))]
    return (
        f"Wrote {rows:,} simulated rows into {options.to}.\n{SIMULATED}\n\n"
        f"Try next:\n  {shlex.join(['procrisk', command, *inputs])} --lake simulated-lake"
    )
