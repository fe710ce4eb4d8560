import io
import re
import time
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from urllib.request import urlopen

import pandas as pd
import pytest
from pypdf import PdfReader

import procrisk
from procrisk import ProcriskError, Settings
from procrisk.cli.main import main
from procrisk.desk import verdicts
from procrisk.desk.app import create_app
from procrisk.desk.snapshot import Snapshot
from procrisk.lake.location import Location
from procrisk.lake.store import FORMAT_VERSION, Lake
from procrisk.lake.tables.reviews import VERDICTS
from tests.desk.conftest import FORMULA, serving
from tests.support import FAST, table

PAGES = ["/", "/awards", "/units", "/projects", "/cases", "/model", "/data"]


def client_of(lake, **options):
    snapshot = Snapshot(Settings(lake=lake))
    return create_app(lambda: snapshot, **options).test_client()


@pytest.fixture(scope="module")
def client(desk_lake):
    return client_of(desk_lake)


def queue(client, **filters):
    return pd.read_csv(io.BytesIO(client.get("/queue.csv", query_string=filters).data))


@pytest.mark.parametrize("path", [*PAGES, "/?level=contract"])
def test_a_page_and_the_first_link_of_each_kind_open(client, path):
    page = client.get(path)
    assert "SIMULATED" in page.text
    links = {link.partition("?")[0]: link for link in reversed(re.findall(r'href="(/[^"]*\?[^"]*)"', page.text))}
    for link in links.values():
        opened = client.get(unescape(link))
        assert opened.status_code == 200
        assert "<img alt" in opened.text or link.startswith("/units")


@pytest.mark.parametrize("path", PAGES)
def test_an_empty_page_names_its_command(tmp_path, path):
    assert "This page is filled by: procrisk " in client_of(tmp_path).get(path).text


def test_the_queue_is_ordered_filtered_and_cut(client, desk_lake):
    rows = queue(client, level="contract", order="money", budget=400)
    assert len(rows) == 400
    assert rows.sort_values(["during_debarment", "at_risk"], ascending=False, kind="stable").equals(rows)
    assert rows["during_debarment"][0]
    expected = table(desk_lake, "contract_scores").query("year == 2019 and risk_band == 'high'")
    assert set(queue(client, level="contract", year=2019, band="high")["contract_id"].astype(str)) == set(
        expected["contract_id"]
    )
    assert queue(client, flag="R010")["flags"].str.contains("R010").all()


def test_a_fine_is_no_debarment_and_a_name_no_formula(client):
    barred, fined = queue(client, buyer="ciudad n").itertuples()
    assert (barred.past_sanctions, fined.past_sanctions, fined.during_debarment) == (
        "Debarred 2020–2021",
        "Fined 2020",
        False,
    )
    assert fined.supplier_name == f"'{FORMULA}"


def test_any_spelling_of_a_tax_id_finds_the_whole_supplier(client, desk_lake):
    largest = table(desk_lake, "supplier_scores").query("not supplier_id.str.startswith('S-')").nlargest(1, "contracts")
    assert list(queue(client, search=largest["supplier_id"].item().lower())["contracts"]) == list(largest["contracts"])


def test_a_model_that_failed_is_not_shown_as_sound(client):
    assert "FAILED validation" in client.get("/").text


def test_a_match_that_is_withdrawn_accuses_nobody_even_before_rescoring(spark, own_lake):
    procrisk.ingest(lake=own_lake, settings=Settings(remove="list.csv"), spark=spark)
    client = client_of(own_lake)
    assert not queue(client, buyer="ciudad n")["during_debarment"].any()
    page = client.get("/contract", query_string={"id": "a/../b?c#d"}).text
    assert ("debarment" in page, "have changed since these scores" in page) == (False, True)


def test_a_low_score_is_explained_too(client, desk_lake):
    lowest = table(desk_lake, "supplier_scores").nlargest(1, "risk_rank")["supplier_id"].item()
    assert procrisk.explain(lowest, desk_lake).reasons in unescape(
        client.get("/supplier", query_string={"id": lowest}).text
    )


def test_units_by_id_and_the_project_form(client, desk_lake):
    first, second = table(desk_lake, "unit_scores")["unit_id"][:2]
    page = client.get("/units", query_string={"ids": f"{first}, {second} nobody"}).text
    assert (page.count('href="/unit?'), "Not found: nobody." in page) == (2, True)
    assert "Actual days: 2, where" in client.get("/projects?planned_days=400&actual_days=2&total_value=200000").text


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/supplier?id=' OR 1=1 --", 404, "No supplier with a score has the id"),
        ("/?budget=999999", 400, "budget is"),
        ("/?flag=R999", 400, "No flag has the code"),
        ("/projects?total_value=1.000", 400, "could be 1.0 or 1000.0"),
        ("/queue.csv?search=zzzzzz", 400, "Nothing fits"),
    ],
)
def test_bad_requests_name_their_cause(client, path, status, message):
    answer = client.get(path)
    assert (answer.status_code, message in answer.text) == (status, True)


def test_other_hosts_and_other_sites_are_refused(own_lake):
    client, path, form = client_of(own_lake), "/contract?id=plain", {"verdict": "cleared"}
    assert [
        client.get("/", headers={"Host": host}).status_code
        for host in ("evil.test", "localhost.evil.test:80", "[::1]:80")
    ] == [400, 400, 200]
    stale = client.post(path, data=form | {"note": "An hour's work"})
    assert (stale.status_code, "An hour's work" in unescape(stale.text)) == (403, True)
    form["token"] = re.search(r'name="token" value="(.+?)"', client.get(path).text)[1]
    assert client.post(path, data=form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.post(path, data=form | {"note": "x" * 5_001}).status_code == 400
    assert not (own_lake / "verdicts").exists()
    assert client.post(path, data=form).status_code == 303


def test_a_wider_audience_needs_a_password(tmp_path, monkeypatch):
    monkeypatch.delenv("PROCRISK_PASSWORD", raising=False)
    with pytest.raises(ProcriskError, match="PROCRISK_PASSWORD"):
        procrisk.serve(tmp_path / "absent", host="0.0.0.0")
    client = client_of(tmp_path, password="a long password")
    assert [client.get("/", auth=auth).status_code for auth in (None, ("a", "wróng"), ("a", "a long password"))] == [
        401,
        401,
        200,
    ]


def test_a_suppliers_page_says_how_few_with_its_score_are_sanctioned(client, desk_lake):
    first = table(desk_lake, "supplier_scores").query("risk_rank == 1").iloc[0]
    page = client.get("/supplier", query_string={"id": first["supplier_id"]}).text
    assert f"not a probability. An estimated {first['probability']:.1%} of suppliers" in page


def test_reports_are_whole_files(desk_lake, tmp_path):
    main(["report", "--lake", str(desk_lake), "--out", str(tmp_path / "summary.html")])
    summary = (tmp_path / "summary.html").read_text()
    assert "Reviewing the top 5% would find" in summary
    assert set(re.findall(r'<[^<>]+ (?:href|src)="(.{5})', summary)) == {"data:"}
    unit = table(desk_lake, "unit_scores").iloc[0]
    agency = table(desk_lake, "unit_agencies").set_index("agency").loc[unit["agency"]]
    text = PdfReader(procrisk.report(desk_lake, tmp_path / "unit.pdf", unit=unit["unit_id"])).pages[0].extract_text()
    assert f"{agency['mean_risk']:.3f}" in text
    assert f"{agency['max_risk']:.3f}" in text


def test_verdicts_become_labels_while_the_desk_keeps_answering(spark, own_lake):
    before = table(own_lake, "supplier_scores")
    confirmed, undone = before.query("not sanctioned")["supplier_id"][:2]
    for id, verdict in ((confirmed, "confirmed"), (undone, "confirmed"), (undone, "cleared")):
        verdicts.record(own_lake, "supplier", id, id, verdict, "", "")
    with serving(own_lake) as address, ThreadPoolExecutor(1) as pool:
        job = pool.submit(procrisk.train, own_lake, settings=FAST.overridden(use_verdicts=True), spark=spark)
        while not job.done():
            assert "100 suppliers to review" in urlopen(address).read().decode()
            time.sleep(0.5)
        assert job.result().sanctioned_suppliers == before["sanctioned"].sum() + 1
        assert any(
            job.result().run_id in urlopen(f"{address}/data").read().decode() or time.sleep(1) for _ in range(60)
        )
    assert Lake(spark, Location(str(own_lake), False)).facts(VERDICTS)["format"] == FORMAT_VERSION
