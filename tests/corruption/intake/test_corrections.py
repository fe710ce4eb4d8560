import pytest

import procrisk
from tests.support import table

CONTRACTS = """buyer,supplier,amount,year
Town,Juan Ficticio Pérez,1,2020
Town Hall,Alfa Ficticia SA,1,2020
Town,Beta Ficticia SA,1,2020
"""
LIST = "name\nJuan Ficticio Pérez\nAlfa Ficticia\nBeta Ficticia\n"
CORRECTIONS = """action,party,other,note
confirm,Juan Ficticio Pérez,Juan Ficticio Pérez,same address
Reject,ALFA FICTICIA,,
merge_buyers,Town Hall,Town,
reject,Nobody Ficticia,,
"""


def test_corrections_override_the_rules_and_stay_in_force(spark, tmp_path):
    for name, content in {"contracts": CONTRACTS, "list": LIST, "corrections": CORRECTIONS}.items():
        (tmp_path / f"{name}.csv").write_text(content)
    lake = tmp_path / "lake"

    def ingest(**settings):
        inputs = tmp_path / "contracts.csv", tmp_path / "list.csv"
        summary = procrisk.ingest(*inputs, lake, settings=procrisk.Settings(**settings), spark=spark)
        links = [
            sorted(zip(*(table(lake, name)[c] for c in ("supplier_name", "basis")), strict=True))
            for name in ("sanction_matches", "near_misses")
        ]
        return (
            *links,
            table(lake, "contracts")["buyer_id"].nunique(),
            sum("no effect" in note for note in summary.notes),
        )

    beta = ("Beta Ficticia SA", "name")
    assert ingest() == ([("Alfa Ficticia SA", "name"), beta], [("Juan Ficticio Pérez", "person_name")], 2, 0)
    corrected = ([beta, ("Juan Ficticio Pérez", "correction")], [], 1, 1)
    assert ingest(corrections=tmp_path / "corrections.csv") == corrected
    (tmp_path / "list.csv").write_text(LIST + "Gama Ficticia\n")
    assert ingest() == corrected

    (tmp_path / "corrections.csv").write_text(CORRECTIONS + "rejcet,Beta Ficticia,,\n")
    with pytest.raises(procrisk.ProcriskError, match=r"the action must be one of.*rejcet"):
        ingest(corrections=tmp_path / "corrections.csv")
