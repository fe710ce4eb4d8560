import pytest

from procrisk import ProcriskError
from procrisk.cases.extraction import extract
from procrisk.cases.glossary import load_glossary

GLOSSARY = load_glossary(None)
JUDGMENT = """安徽省某县人民法院
刑事判决书
（2019）皖0000刑初12号
被告人甄无名，男，1968年3月1日出生于江苏省，原系某县住房和城乡建设局副局长。现已审理终结。
经审理查明，被告人甄无名在招标文件和评标中提供帮助，收受贾某30万元。
本院认为，被告人甄无名收受财物共计人民币三十二万五千元，已构成受贿罪。判决如下：并处罚金五十万元。
二〇二〇年一月五日
"""


@pytest.mark.parametrize(
    "text", [JUDGMENT, JUDGMENT.replace("三十二万", " 三十二\n万").replace("建设局", "建\r\n设局")]
)
def test_each_value_comes_with_its_passage(text):
    found = extract(text, GLOSSARY)
    traits = [found[name] for name in ("province", "age", "amount", "position", "department", "rank")]
    assert traits == ["Anhui", 52, 325_000, "deputy_head", "administrative", "grassroots"]
    assert (found["stages"], found["behaviours"]) == (
        {"preparation": 1, "bidding": 1},
        {"help": 1, "accept": 2, "bribe": 1},
    )
    assert found["passages"]["amount"].endswith("共计人民币三十二万五千元")
    assert found["passages"]["position"] == "原系某县住房和城乡建设局副局长"


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("收受1,250,000.5元", 1_250_000.5),
        ("收受１２．５万余元", 125_000),
        ("收受1亿2000万元", 120_000_000),
        ("收受叁拾万元", 300_000),
        ("收受贾甲5万元。收受贾乙5万元", 100_000),
        ("受贿30万元。受贿数额在三万元以上不满二十万元的", 300_000),
        ("受贿30万元，被告人贾某受贿共计500万元", 300_000),
        ("收受10万元港币", None),
        ("收受5万美元", None),
        ("犯受贿罪，并处罚金10万元", None),
    ],
)
def test_amounts(text, amount):
    assert extract(f"被告人甄某{text}。", GLOSSARY)["amount"] == amount


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("某省农业农村厅厅长", ("head", "administrative", "senior")),
        ("洛阳市住房和城乡建设局局长", ("head", "administrative", "middle")),
        ("某村村委会主任", ("head", "party_government", "non_state")),
        ("某医院基建科副科长", ("department_manager", "owner_unit", "grassroots")),
        ("某县县长贾某的司机", (None, None, None)),
    ],
)
def test_posts(post, expected):
    found = extract(f"被告人甄某系{post}。证人甄某甲系某市市长。", GLOSSARY)
    assert (found["position"], found["department"], found["rank"]) == expected


def test_a_user_replaces_one_file_of_the_glossary(tmp_path):
    (tmp_path / "stages.yaml").write_text("judging: [评标]", encoding="utf-8")
    assert extract(JUDGMENT, load_glossary(str(tmp_path)))["stages"] == {"judging": 1}
    (tmp_path / "stage.yaml").write_text("")
    with pytest.raises(ProcriskError, match="must be a folder with some of behaviours, posts, provinces, stages"):
        load_glossary(str(tmp_path))
