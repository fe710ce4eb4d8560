import io
import zipfile
from datetime import date

import pytest

from procrisk import load_settings
from procrisk.awards.exclusions import exclusion_reader
from procrisk.awards.signals import SIGNALS
from procrisk.awards.transaction_rows import transaction_reader
from procrisk.awards.vendors import matchable_name
from tests.support import ROOT, column, read

OF_2018 = (
    "award_id_piid,modification_number,parent_award_id,parent_award_agency_id,awarding_sub_agency_code,action_date,"
    "base_and_all_options_value,current_total_value_of_award,recipient_duns,type_of_set_aside_code,woman_owned_business"
)


def test_an_award_without_a_key_gets_the_one_that_later_layouts_publish():
    rows = "99AB0118F0001,0,99AB0117D0002,300,0300,29/09/2018,50000,50000,7654329,NONE,f\n"
    rows += "99AB0118F0001,P00001,99AB0117D0002,0300,300,13/10/2018,-500.5,49499.5,7654329,NONE,f"
    award, change = read(transaction_reader, f"{OF_2018}\n{rows}")["accepted"]
    assert award["award_id"] == change["award_id"] == "CONT_AWD_99AB0118F0001_0300_99AB0117D0002_0300"
    assert (award["office"], award["instrument"], award["vendor_duns"]) == ("99AB01", "FD", "007654329")
    assert (award["planned_value"], award["ceiling_change"]) == (50_000, None)
    assert (change["planned_value"], change["ceiling_change"], change["vendor"]) == (None, -500.5, None)


def test_nothing_that_is_read_tells_who_owns_the_vendor():
    def award(set_aside, is_woman_owned):
        return read(transaction_reader, f"{OF_2018}\nA,0,,,,2018-01-02,1,1,,{set_aside},{is_woman_owned}")["accepted"]

    assert award("WOSB", "t") == award("8AN", "f") == award("SDVOSBC", "f") == award("SBA", "f")
    assert [award(code, "f")[0]["set_aside"] for code in ("NONE", "SBP", "SBA", "")] == [
        "none",
        "partial",
        "total",
        None,
    ]


def test_the_papers_features_are_23_in_six_groups():
    groups = [signal.group for signal in SIGNALS.values() if signal.is_papers]
    assert [groups.count(group) for group in dict.fromkeys(groups)] == [7, 2, 6, 1, 4, 3]


def test_purchase_orders_are_read_through_a_mapping():
    content = "Orders\n\nPO;Placed;Budget;Paid;Pricing\n7;31.01.2024;12.000,50;;T&M\n8;soon;1,00;;\n9;01.02.2024;much;;"
    mapping = {"award_id": "po", "action_date": "placed", "planned_value": "budget", "current_value": "paid"}
    found = read(transaction_reader, content, award_columns=mapping)
    [order] = found["accepted"]
    assert (order["action_date"], order["planned_value"]) == (date(2024, 1, 31), 12_000.5)
    assert (order["pricing"], order["has_history"]) == ("time and materials", False)
    assert column(found["rejected"], "reason") == ["the action date is not a date", "the planned value is not a number"]


def test_transactions_without_their_modification_numbers_are_refused():
    found = read(transaction_reader, "award_id_piid,action_date,base_and_all_options_value\nA,2020-01-01,5")
    assert "no modification column" in found["error"][0]["reason"]


def test_sams_exclusions_keep_their_dates_and_no_name_of_a_person_or_ship():
    content = """Classification,Name,Unique Entity ID,Exclusion Type,Active Date,Termination Date
Firm,"Invented Works, LLC",abcdefgh1234,Ineligible,01/02/2020,Indefinite
Vessel,Invented Wave,,Prohibition,01/02/2020,03/04/2227
Firm,Invented Too,,Ineligible,01/02/2020,next week"""
    found = read(exclusion_reader, content)
    assert [(row["name_key"], row["uei"], row["starts_on"], row["ends_on"]) for row in found["accepted"]] == [
        ("INVENTEDWORKS", "ABCDEFGH1234", date(2020, 1, 2), None),
        (None, None, date(2020, 1, 2), None),
        ("INVENTEDTOO", None, None, None),
    ]
    assert "next week" in found["note"][0]["reason"]


def test_american_legal_forms_do_not_tell_names_apart():
    names = [
        "Zorblat & Sons Corp.",
        "The Zorblat and Sons Corporation",
        "ZORBLAT & SONS CO., INC.",
        "Zorblat Sons L.L.C.",
    ]
    assert set(map(matchable_name, names)) == {"ZORBLATSONS"} != {matchable_name("Zorblat Sons Spa")}


def test_a_spreadsheets_spellings_cost_no_row():
    rows = [
        "P1,Original,2020-01-01,Sales,50000,,TBD",
        'P1,1.1,2020-02-01,,,"($1,200.00)",',
        "P1,11,2020-03-01,IT,,-$5.00,",
    ]
    header = "contract_number,modification,action_date,bureau,planned_value,value_change,final_value"
    found = read(transaction_reader, "\n".join([header, *rows]))["accepted"]
    assert [(row["award_id"], row["modification"], row["value_change"]) for row in found] == [
        *(("P1", "0", None), ("P1", "1.1", -1_200), ("P1", "11", -5))
    ]


def test_subawards_in_a_download_are_passed_over():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("Contracts_PrimeTransactions_1.csv", f"{OF_2018}\nA,0,,,,2018-01-02,1,1,,,f")
        archive.writestr("Contracts_Subawards_1.csv", "subaward_number\n1")
    found = read(transaction_reader, content.getvalue(), "download.zip")
    assert [len(found[outcome]) for outcome in ("accepted", "note", "error")] == [1, 1, 0]


@pytest.mark.parametrize(("folder", "rows"), [("ice-2018-layout", 5_322), ("usaid-transactions", 63)])
def test_the_real_layouts_load(real_data, folder, rows):
    found = [read(transaction_reader, file.read_bytes(), file.name) for file in (real_data / "us" / folder).iterdir()]
    assert [each["rejected"] + each["error"] for each in found] == [[]] * 4
    assert sum(len(each["accepted"]) for each in found) == rows


def test_the_defence_mapping_reads_none_of_the_columns_that_leak(real_data):
    file, settings = real_data / "us/dod-contracts-csis.csv.gz", load_settings(ROOT / "conf/defence-contracts.yaml")
    rows = read(transaction_reader, file.read_bytes(), file.name, award_columns=settings.award_columns)["accepted"]
    assert sum((row["planned_value"] or 0) >= 10_000 for row in rows) == 8_823
    assert {*column(rows, "pricing"), *column(rows, "offers")} == {None}
