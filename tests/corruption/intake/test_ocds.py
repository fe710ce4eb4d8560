import gzip
import json

import pytest

from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.corruption.intake.ocds.processes import process_row
from procrisk.corruption.intake.ocds.releases import merged
from procrisk.corruption.intake.sanction_rows import sanction_reader
from procrisk.parties.matching import Entry, Matcher, Spelling
from procrisk.parties.names import name_key
from tests.support import column, read

RELEASE = {"ocid": "p", "id": "1", "date": "2020-01-01T00:00:00Z", "buyer": {"name": "Añil"}, "tender": {"id": "t"}}
A, B = {"id": "XX-REG-11223", "name": "Alpha Ltd"}, {"id": "XX-REG-44556", "name": "Beta Ltd"}
FRAMEWORK = {"techniques": {"hasFrameworkAgreement": True}}


def process_of(content, name="f.json"):
    rows = read(contract_reader, content if isinstance(content, bytes) else json.dumps(content), name)["accepted"]
    return process_row(merged([(row["release"], name) for row in rows])[0])


def award(id, amount, *suppliers, **more):
    return {"id": id, "status": "active", "value": {"amount": amount}, "suppliers": list(suppliers or [A]), **more}


def contract(id, amount=None, of="1", **more):
    return {"id": id, "awardID": of, "value": {"amount": amount}, **more}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.json", json.dumps(RELEASE, indent=1).encode("utf-16")),
        ("f.json", json.dumps({"releases": [RELEASE]}, ensure_ascii=False).encode("cp1252")),
        ("f.json", json.dumps([{"records": [{"ocid": "p", "releases": [RELEASE]}]}], indent=1).encode()),
        (
            "f.json",
            json.dumps({"ocid": "p", "releases": [{"url": "x"}], "compiledRelease": RELEASE}).encode("utf-8-sig"),
        ),
        ("f.jsonl.gz", gzip.compress(f"{{broken\r\n{json.dumps(RELEASE)}\r\n\r\n".encode())),
    ],
    ids=["bare", "package", "records", "compiled", "lines"],
)
def test_every_wrapping_gives_the_process(name, content):
    assert process_of(content, name)["buyer_name"] == "Añil"


def test_what_cannot_be_read_is_named():
    links = json.dumps({"records": [{"ocid": "p", "releases": [{"url": "x"}]}]})
    assert column(read(contract_reader, links, "f.json")["rejected"], "reason") == [
        "the record only links to its releases"
    ]
    assert "not valid JSON" in read(contract_reader, json.dumps(RELEASE, indent=1)[:-5], "f.json")["error"][0]["reason"]
    assert (
        "damaged"
        in read(contract_reader, gzip.compress(json.dumps(RELEASE).encode())[:-9], "f.json.gz")["error"][0]["reason"]
    )


def test_a_flat_table_with_an_ocid_is_no_release():
    flat = json.dumps([{"ocid": "p", "buyer": "B", "supplier": "S", "amount": 1, "year": 2020}])
    assert column(read(contract_reader, flat, "f.json")["accepted"], "amount") == [1]


@pytest.mark.parametrize(
    ("parts", "counted"),
    [
        ({"awards": [award("1", 100)], "contracts": [contract("c", 90)]}, [90]),
        ({"awards": [award("1", 100)], "contracts": [contract("c")]}, [100]),
        ({"awards": [award("1", 100, A, B)]}, [50, 50]),
        ({"awards": [award("1", 100)], "contracts": [contract("c", 100), contract("d", 100)]}, [50, 50]),
        ({"awards": [award("1", 100)], "contracts": [contract("c", 60), contract("d", 30)]}, [60, 30]),
        ({"awards": [award("1", 100), award("2", 100, B)], "tender": {"value": {"amount": 100}}}, [50, 50]),
        ({"awards": [award("1", 100), award("2", 100, B)], "tender": {"value": {"amount": 250}}}, [100, 100]),
        (
            {"awards": [award("1", 100), award("1", 100), award("1", 70, B)], "contracts": [contract("c", 100)]},
            [100, 70],
        ),
        ({"awards": [award("1", 100, status="cancelled"), award("2", 80, status="pending")]}, []),
        ({"awards": [award("1", 100)], "contracts": [contract("c", 100, status="cancelled")]}, []),
        (
            {"awards": [award("1", 60), award("2", 40)], "contracts": [contract("c", 100), contract("c", 100, "2")]},
            [50, 50],
        ),
        ({"awards": [award("1", 100), award("1", 100, date="2020-01-05")]}, [100]),
        (
            {
                "awards": [award("1", 100), award("2", 70, B)],
                "contracts": [contract("c", 75, None, suppliers=[B]), contract("d", 100, None)],
            },
            [100, 75],
        ),
        ({"awards": [award("1", 1e6, A, B)], "tender": FRAMEWORK}, []),
        (
            {
                "awards": [award("1", 1e6, relatedLot="f"), award("2", 5, relatedLot="o")],
                "tender": {"lots": [{"id": "f", **FRAMEWORK}]},
            },
            [5],
        ),
        (
            {"awards": [award("1", 1e6)], "contracts": [contract("c", 1e6), contract("d", 40)], "tender": FRAMEWORK},
            [40],
        ),
        (
            {"awards": [award("1", 40)], "tender": FRAMEWORK, "relatedProcesses": [{"relationship": ["framework"]}]},
            [40],
        ),
    ],
)
def test_money_counts_once(parts, counted):
    rows = [row for row in process_of(RELEASE | parts)["contracts"] if not row["reason"]]
    assert column(rows, "amount") == counted
    assert len(set(column(rows, "contract_id"))) == len(rows)


def test_an_unknown_status_is_named_as_the_cause():
    process = process_of(RELEASE | {"awards": [award("1", 100, status="vigente"), award("2", 80, status=" Active")]})
    unknown, active = (row["reason"] for row in process["contracts"])
    assert "status is none of the standard's" in unknown
    assert active is None


def test_releases_merge_in_the_order_of_their_instants():
    first = RELEASE | {
        "date": "2020-01-02T01:00:00+05:00",
        "awards": [award("1", 100)],
        "tender": {"title": "x", "value": {"amount": 1}},
    }
    later = RELEASE | {"date": "2020-01-01T23:00:00Z", "awards": [{"id": 1, "value": {"amount": 120}}], "tender": None}
    process = process_of({"releases": [later, first, later]})
    assert (column(process["contracts"], "amount"), process["title"]) == ([120], None)


def test_a_supplier_takes_no_other_partys_number():
    town = {"id": "1", "name": "Town", "identifier": {"scheme": "XX-REG", "id": "70011"}}
    generic = {"id": "MX-RFC-XEXX010101000", "name": "Beta Ltd"}
    rows = process_of(
        RELEASE | {"parties": [town], "awards": [award("1", 2, {"id": "1", "name": "Alpha Ltd"}, generic)]}
    )["contracts"]
    assert [(row["supplier"], row["supplier_id"], row["supplier_tax_id"]) for row in rows] == [
        ("Alpha Ltd", None, None),
        ("Beta Ltd", None, None),
    ]


def test_a_supplier_whose_id_comes_later_is_one_and_its_award_keeps_its_id():
    first = RELEASE | {"id": "9", "awards": [award("1", 100, {"name": A["name"]})]}
    later = RELEASE | {"id": "10", "awards": [award("1", 90)], "contracts": [contract("c")]}
    [row] = process_of([later, first])["contracts"]
    assert (row["contract_id"], row["supplier_id"], row["amount"]) == ("p/1", A["id"], 90)


def test_days_are_those_of_the_publishers_calendar():
    bids = {"details": [{"date": "2020-03-10T19:30-06:00"}]}
    process = process_of(
        RELEASE
        | {
            "tender": {"tenderPeriod": {"endDate": "2020-03-10"}},
            "bids": bids,
            "awards": [award("1", 1, date="2020-03-11T00:00:00-06:00")],
        }
    )
    assert process["bids"][0]["submitted_at"] < process["deadline"]
    assert process["decision_days"] == 1


def test_an_id_that_holds_for_one_process_names_no_supplier():
    local = [{"id": "ORG-0002", "name": "Alpha Ltd"}, {"id": "2", "name": "Beta Ltd"}]
    parties = [{**local[1], "identifier": {"scheme": "XX-REG", "id": "44556"}}]
    rows = process_of(RELEASE | {"parties": parties, "awards": [award("1", 2, *local)]})["contracts"]
    assert [(row["supplier_id"], row["supplier_tax_id"]) for row in rows] == [
        (None, None),
        ("XX-REG-44556", "44556"),
    ]


@pytest.mark.parametrize("number", [1, 2])
def test_merging_agrees_with_ocdskit(real_data, number):
    folder = real_data / "ocds/compile-cases"
    ours, theirs = (
        process_of((folder / f"{kind}-{number}.json").read_bytes()) for kind in ("release-package", "compiled-release")
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("name", "tax_id", "country", "basis"),
    [
        ("Gamma Obras SRL", "7788990", None, "identifier_and_name"),
        ("Unrelated Bakery Ltd", "7788990", "py", "identifier_only"),
        ("Gamma Obras SRL", "5551212", "py", "other_tax_id"),
        ("Gamma Obras SRL", None, None, "name_only"),
        ("Gamma Obras SRL", None, "co", "name_only"),
        ("Gamma Obras SRL", None, "PY", "name"),
        ("Gamma Obras Ltd", None, "py", "other_legal_form"),
        ("Gamma Works", None, "py", "name_only"),
    ],
)
def test_opensanctions_matches_only_on_two_grounds(name, tax_id, country, basis):
    listed = (
        "id,schema,name,aliases,birth_date,countries,addresses,identifiers,sanctions,phones,emails,dataset,first_seen\n"
        "1,Company,GAMMA OBRAS S.R.L.,Gamma Works,,br;py,,77-8899-0;X91,Debarred,,,A bank,2023-04-05T10:00:00\n"
        "2,Person,Nadie Ficticio,,,py,,,,,,Politicians,2023-04-05T10:00:00\n"
        "3,Company,Delta SA,,,py,,,69-B - Desvirtuado - 2020,,,A tax office,2023-04-05T10:00:00\n"
    )
    firm, politician, cleared = read(sanction_reader, listed, country=country)["accepted"]
    assert (politician["status"], str(firm["listed_on"])) == ("mentioned", "2023-04-05")
    assert cleared["status"] == "mentioned"
    found = Matcher([Entry(*map(firm.get, Entry._fields))]).findings([Spelling(name, name_key(name), tax_id, False)])
    assert list(found.values()) == [basis]
