"""Applying the flags to their subjects: a row of `red_flags` for each, and all that concern a contract."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.red_flags import lots, parties
from procrisk.red_flags.catalogue import BITS, DEBARRED, Coverage, Inputs
from procrisk.red_flags.contracts import CONTRACT, contract_facts, party_id
from procrisk.red_flags.rules import IS_CLEAR, IS_RAISED, Rule
from procrisk.red_flags.tenders import TENDER, with_tender_terms
from procrisk.settings import RedFlagSettings
from procrisk.spark.plans import together

Keep = Callable[[DataFrame], DataFrame]
_SUBJECT = ("subject_type", "subject_id", "year")
_PARTS = {"": "state", "_value": "value", "_threshold": "threshold"}
_MASKS = ("raised_bits", "judged_bits")


@dataclass(frozen=True)
class Verdicts:
    """A row per subject. Each code has a column with its state, and two with its value and threshold."""

    rows: DataFrame
    rules: dict[str, Rule]
    # It repeats other subjects' flags, so it adds nothing to a contract's.
    is_derived: bool = False

    def long(self) -> DataFrame:
        each = (
            F.struct(F.lit(code).alias("code"), *(F.col(f"{code}{part}").alias(name) for part, name in _PARTS.items()))
            for code in self.rules
        )
        rows = self.rows.select(*_SUBJECT, F.inline(F.array(*each))).where(F.col("state").isNotNull())
        state, value, threshold = map(F.col, _PARTS.values())

        def by_code(of_rule: Callable[[Rule], Column]) -> Column:
            return F.coalesce(*(F.when(F.col("code") == code, of_rule(rule)) for code, rule in self.rules.items()))

        is_judged = state <= IS_CLEAR
        return rows.select(
            "code",
            *_SUBJECT,
            by_code(lambda rule: rule.status(state)).alias("status"),
            F.when(is_judged, value).alias("value"),
            F.when(is_judged, threshold).alias("threshold"),
            by_code(lambda rule: rule.reason(state, value, threshold)).alias("reason"),
        )

    def masks(self) -> list[Column]:
        return [
            reduce(add, (F.when(F.col(code) <= most, BITS[code]).otherwise(0) for code in self.rules), F.lit(0)).alias(
                name
            )
            for name, most in zip(_MASKS, (IS_RAISED, IS_CLEAR), strict=True)
        ]


class Flagging:
    """`keep` holds rows that are used more than once."""

    def __init__(self, inputs: Inputs, coverage: Coverage, settings: RedFlagSettings, keep: Keep) -> None:
        self._inputs, self._coverage, self._settings, self._keep = inputs, coverage, settings, keep
        [self._of_contracts], self._of_bids, self._of_parties = together(
            self._contracts, self._processes, self._parties
        )

    def red_flags(self) -> DataFrame | None:
        parts = [each.long() for each in (self._of_contracts, *self._of_bids, *self._of_parties) if each.rules]
        return reduce(DataFrame.unionByName, parts) if parts else None

    def contract_flags(self) -> DataFrame:
        rows = self._of_contracts.rows.select(
            F.col("subject_id").alias("contract_id"),
            "year",
            "supplier_id",
            "buyer_id",
            "ocid",
            "party_id",
            *self._of_contracts.masks(),
        )
        others = [each for each in (*self._of_bids, *self._of_parties) if each.rules and not each.is_derived]
        if others:
            masks = reduce(DataFrame.unionByName, (each.rows.select(*_SUBJECT, *each.masks()) for each in others))
            kinds = {"buyer": F.col("buyer_id"), "supplier": F.col("party_id")}
            of_parties = masks.where(F.col("judged_bits") > 0)
            for kind, id in kinds.items():
                own = of_parties.where(F.col("subject_type") == kind).groupBy(
                    "subject_id", F.col("year").alias("its_year")
                )
                rows = _with_masks(
                    rows,
                    own.agg(*(F.bit_or(name).alias(name) for name in _MASKS)),
                    (id == F.col("subject_id")) & (F.col("year") == F.col("its_year")),
                )
            own_process = of_parties.where(F.col("subject_type") == "process").select("subject_id", *_MASKS)
            rows = _with_masks(rows, own_process.hint("shuffle_hash"), F.col("ocid") == F.col("subject_id"))
        codes = [flag.code for flag in self._coverage.supported]
        in_index = [code for code in codes if code != DEBARRED]
        raised = F.col("raised_bits")
        return rows.withColumns(
            {
                "flag_index": F.bit_count(raised.bitwiseAND(sum(map(BITS.__getitem__, in_index))))
                / max(1, len(in_index)),
                "raised": F.concat_ws(
                    ",", *(F.when(raised.bitwiseAND(BITS[code]) > 0, code) for code in codes), F.lit(None)
                ),
            }
        )

    def _contracts(self) -> list[Verdicts]:
        known = self._coverage.of_contracts
        facts = contract_facts(self._inputs.contracts, self._inputs.matches, "market" in known, self._settings)
        # An OCDS contract's tender is judged as its process.
        of_tender = {
            code: replace(rule, concerns=F.col("ocid").isNull()) for code, rule in self._rules(TENDER, known).items()
        }
        subjects = with_tender_terms(facts).withColumns(
            {"subject_type": F.lit(CONTRACT), "subject_id": F.col("contract_id"), "party_id": party_id()}
        )
        kept = ("supplier_id", "party_id", "buyer_id", "ocid")
        return [self._judged(subjects, of_tender | self._rules(CONTRACT, known), kept)]

    def _processes(self) -> list[Verdicts]:
        procedures, bids, known = self._inputs.procedures, self._inputs.bids, self._coverage.of_processes
        if procedures is None or bids is None:
            return []
        of_tender, of_lots = self._rules(TENDER, known), self._rules(lots.LOT, known)
        as_process = {"subject_type": F.lit("process"), "subject_id": F.col("ocid")}
        if not of_lots:
            return [self._judged(procedures.withColumns(as_process), of_tender)]
        rules = of_tender | of_lots
        facts = self._keep(lots.bid_facts(procedures, bids))
        fenced = lots.with_gap_fences(facts, self._settings) if "R024" in of_lots else facts
        blamed = {code: rule for code, rule in of_lots.items() if rule.blames is not None}
        marks = [
            F.coalesce(rule.blames, F.lit(False)).alias(f"{code}_blames")
            for code, rule in blamed.items()
            if rule.blames is not None
        ]
        judged = fenced.select("ocid", "year", "tenderer_id", "is_joint", *_columns(rules), *marks)
        processes = self._keep(_worst_lots(judged, rules).withColumns(as_process))
        found = [Verdicts(processes, rules), _of_tenderers(judged, blamed)]
        if of_bidding := self._rules(parties.BIDDING, known):
            bidding = parties.with_bidding_fences(
                self._keep(parties.bidding_facts(facts, self._settings)), self._settings
            )
            found.append(self._judged(bidding, of_bidding))
        return found

    def _parties(self) -> list[Verdicts]:
        inputs, coverage, settings, found = self._inputs, self._coverage, self._settings, []
        if of_buyers := self._rules(parties.BUYER, coverage.of_contracts):
            buyers = self._keep(parties.buyer_facts(inputs.contracts)).withColumn("subject_type", F.lit("buyer"))
            found.append(
                self._judged(parties.with_buyer_fences(buyers, settings) if "R013" in of_buyers else buyers, of_buyers)
            )
        if of_sellers := self._rules(parties.SELLER, coverage.of_contracts | coverage.of_processes):
            sellers = self._keep(parties.seller_facts(inputs.contracts, inputs.procedures, settings))
            found.append(
                self._judged(
                    parties.with_seller_fences(sellers, settings).withColumn("subject_type", F.lit("supplier")),
                    of_sellers,
                )
            )
        return found

    def _rules(self, grain: str, known: set[str]) -> dict[str, Rule]:
        return {flag.code: flag.rule(self._settings) for flag in self._coverage.flags(grain, known)}

    def _judged(self, subjects: DataFrame, rules: dict[str, Rule], kept: Sequence[str] = ()) -> Verdicts:
        rows = subjects.select(*_SUBJECT, *kept, *_columns(rules))
        # Only the contracts' facts are costly to make twice.
        return Verdicts(self._keep(rows) if kept else rows, rules)


def _columns(rules: dict[str, Rule]) -> list[Column]:
    return [
        column
        for code, rule in rules.items()
        for column in (
            rule.state().alias(code),
            rule.value.cast("double").alias(f"{code}_value"),
            F.lit(rule.threshold).cast("double").alias(f"{code}_threshold"),
        )
    ]


def _worst_lots(bids: DataFrame, rules: dict[str, Rule]) -> DataFrame:
    """A process takes the least state among its bids, with that bid's figures."""
    columns = []
    for code in rules:
        # One number orders by state and then by value, so that equal states give the same figures on any partitions.
        value = F.coalesce(f"{code}_value", F.lit(0.0))
        order = F.col(code) * 4 + F.atan(F.signum(value) * F.log1p(F.abs(value)))
        columns += [
            F.min(code).alias(code),
            *(F.min_by(f"{code}{part}", order).alias(f"{code}{part}") for part in ("_value", "_threshold")),
        ]
    return bids.groupBy("ocid", "year").agg(*columns)


def _of_tenderers(bids: DataFrame, rules: dict[str, Rule]) -> Verdicts:
    """A tenderer has a lot's flag if one of its bids has a part in it."""
    counts = {
        f"{code}_{name}": F.count_if(condition)
        for code in rules
        for name, condition in (
            ("raised", (F.col(code) == IS_RAISED) & F.col(f"{code}_blames")),
            ("judged", F.col(code) <= IS_CLEAR),
        )
    }
    sole = bids.where(F.col("tenderer_id").isNotNull() & ~F.col("is_joint"))
    rows = sole.groupBy("year", F.col("tenderer_id").alias("subject_id")).agg(
        *(own.alias(name) for name, own in counts.items())
    )
    own_rules = {
        code: Rule(
            "Its bids that have a part in this flag: {value}.",
            F.col(f"{code}_raised"),
            F.col(f"{code}_raised") > 0,
            1,
            exempt={"None of its bids could be judged.": F.col(f"{code}_judged") == 0},
        )
        for code in rules
    }
    return Verdicts(
        rows.withColumn("subject_type", F.lit("supplier")).select(*_SUBJECT, *_columns(own_rules)),
        own_rules,
        is_derived=True,
    )


def _with_masks(rows: DataFrame, others: DataFrame, is_its: Column) -> DataFrame:
    joined = rows.join(others.withColumnsRenamed({name: f"other_{name}" for name in _MASKS}), is_its, "left")
    merged = joined.withColumns({name: F.col(name).bitwiseOR(F.coalesce(f"other_{name}", F.lit(0))) for name in _MASKS})
    return merged.select(*rows.columns)
