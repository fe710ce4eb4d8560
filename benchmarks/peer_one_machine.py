"""Peer (a): the paper's model on one machine, with DuckDB and the faster of scikit-learn and its Intel extension.

Usage: peer_one_machine.py SIMULATED_FOLDER OUTPUT_FOLDER. It times one forest, and prints the total for all as JSON.
"""

import json
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import duckdb
import numpy as np
from deltalake import write_deltalake

TREES = 500
FEATURES = """
WITH contracts AS (
    SELECT "Código del contrato" AS id, "Institución" AS buyer, left("Proveedor o contratista", 21) AS supplier,
           "Fecha de inicio del contrato" AS starts, "Fecha de fin del contrato" AS ends, year(starts) AS year,
           "Importe del contrato" * IF("Moneda del contrato" = 'USD', 18, 1) AS spending,
           "Tipo de procedimiento" LIKE 'Adj%' AS direct, (dayofyear(starts) + 6) // 7 AS week,
           hash("Orden de gobierno") % 97 AS go, hash("Carácter del procedimiento") % 97 AS pc,
           hash("Tipo de contratación") % 97 AS ct, hash("Tipo de procedimiento") % 97 AS pt,
           hash("Estratificación de la empresa") % 97 AS size
    FROM read_csv($contracts, encoding = 'latin-1')
), pairs AS (
    SELECT buyer, supplier, year, count(*) AS t_cont, sum(spending) AS t_spending, count_if(direct)::INT AS t_ad,
           count(DISTINCT week) AS weeks, max(t_cont) OVER own AS t_cont_max, max(t_spending) OVER own AS t_spending_max
    FROM contracts GROUP BY buyer, supplier, year WINDOW own AS (PARTITION BY buyer, year)
)
SELECT id, year, supplier IN (
           SELECT left(name, 21) FROM read_csv($sanctions, encoding = 'latin-1') WHERE status = 'sanctioned'
       ) AS label,
       go, pc, ct, pt, size, week, (dayofyear(ends) + 6) // 7, (ends - starts) // 7 + 1, spending,
       t_cont, t_spending, t_ad, weeks, t_cont_max, t_spending_max, t_ad / t_cont,
       0.33 * t_cont / t_cont_max + 0.66 * t_spending / t_spending_max, t_cont / weeks, t_spending / weeks
FROM contracts JOIN pairs USING (buyer, supplier, year)
"""


def main(folder: str, output: str) -> None:
    start = time.monotonic()
    files = {name: f"{folder}/{name}/*.csv" for name in ("contracts", "sanctions")}
    rows = duckdb.execute(FEATURES, files).df()
    x, y = rows.iloc[:, 3:].to_numpy(np.float32), rows["label"].to_numpy()
    random = np.random.default_rng(0)
    positives, negatives = (random.permutation(np.flatnonzero(y == label)) for label in (True, False))
    half = len(positives) // 2
    sample, forests = np.r_[positives[:half], negatives[:half]], round(len(negatives) / len(positives))
    once = time.monotonic() - start

    per_forest = {}
    for library in filter(find_spec, ("sklearn", "sklearnex")):
        classifier = import_module(f"{library}.ensemble").RandomForestClassifier
        # What only the first forest pays must not be scaled up.
        classifier(2, n_jobs=-1).fit(x[sample], y[sample]).predict(x)
        forest = classifier(TREES, n_jobs=-1, random_state=0)
        start = time.monotonic()
        votes = forest.fit(x[sample], y[sample]).predict(x)
        per_forest[library] = time.monotonic() - start

    start = time.monotonic()
    write_deltalake(Path(output), rows[["id", "year"]].assign(score=votes), partition_by="year")
    once += time.monotonic() - start
    best = min(per_forest, key=per_forest.__getitem__)
    method = f"{best}, 1 of {forests} forests timed"
    print(json.dumps({"seconds": once + forests * per_forest[best], "method": method}))


if __name__ == "__main__":
    main(*sys.argv[1:])
