"""The made-up buyers and suppliers behind the simulated files.

The constants are fitted by eye to the hyper-forest paper's Table 2, at its size of 1.54 million contracts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_SANCTIONED_SHARE_OF_CONTRACTS = 0.022
_FEWEST_SANCTIONED = 12
_CONTRACTS_PER_SUPPLIER = 6
_PAIR_SIZE_EXPONENT = 2.2
_LARGEST_PAIR_SHARE = 0.007
_SYLLABLES = np.array([consonant + vowel for consonant in "BKLMNRTZ" for vowel in ("A", "E", "Í", "U")], dtype=object)
_LETTERS = np.array(list("ABCDEFGHIJKLMNPQRSTUVWYZ"), dtype=object)
_SIZES = np.array(["Micro", "Pequeña", "Mediana", "No MIPYME", ""], dtype=object)
_TYPES = np.array(["Adquisiciones", "Servicios", "Obra Pública", "Servicios Relacionados con la OP", "Arrendamientos"])
_LEGAL_FORMS = np.array([" SA DE CV", ", S.A. DE C.V."], dtype=object)

Numbers = NDArray[np.int64]


class Market:
    """Suppliers are numbered from the busiest down. Each has a hidden leaning that shows faintly in its contracts."""

    def __init__(self, rows: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._suppliers = max(rows // _CONTRACTS_PER_SUPPLIER, 800)
        self._leaning = self._random.normal(size=self._suppliers)
        self._size = self._random.choice(len(_SIZES), self._suppliers, p=[0.28, 0.22, 0.13, 0.1, 0.27])
        self._trade = self._random.choice(len(_TYPES), self._suppliers, p=[0.5, 0.35, 0.11, 0.03, 0.01])
        self._contracts_won = np.zeros(self._suppliers, np.int64)

    def contracts(self, year: int, region: int, codes: range) -> pd.DataFrame:
        """One year's contracts of one region's buyers, under CompraNet's column names."""
        random, rows = self._random, len(codes)
        buyer, supplier, pair_size = self._pairs(rows)
        buyer += 10_000 * region
        self._contracts_won += np.bincount(supplier, minlength=self._suppliers)
        leaning = self._leaning[supplier]

        direct_odds = np.exp(0.05 + 0.62 * np.log(pair_size) + 0.6 * leaning)
        is_direct = random.random(rows) < direct_odds / (1 + direct_odds)
        tendered = random.choice(["Licitación Pública", "Invitación a Cuando Menos 3 Personas"], rows)
        log_amount = 11.9 + 1.5 * ~is_direct - 0.16 * np.log(pair_size) + 0.3 * leaning
        heavy_tail = (random.random(rows) < 0.03) * random.uniform(1, 5, rows)
        amount = np.exp(log_amount + random.normal(0, 1.5, rows) + heavy_tail)
        first_day = np.datetime64(f"{year}-01-01")
        start = first_day + (365 * random.random(rows) ** np.exp(0.15 - 0.15 * leaning)).astype(int)
        to_year_end = (first_day + np.timedelta64(364, "D") - start).astype(int)
        days = np.where(random.random(rows) < 0.36, to_year_end, random.lognormal(2.3, 1.7, rows).astype(int))
        is_dollars = random.random(rows) < 0.01
        code, buyer_text = _text(np.array(codes) + 1_000_000), _text(buyer + 1)
        unit = buyer_text + "U" + _text(random.integers(1, 4, rows))
        return pd.DataFrame(
            {
                "Orden de gobierno": np.where(buyer % 7 == 6, "GE", np.where(buyer % 19 == 18, "GM", "APF")),
                "Institución": "Institución Simulada " + buyer_text,
                "Clave de la UC": unit,
                "Nombre de la UC": "Unidad " + unit,
                "Número del procedimiento": "SIM-" + code,
                "Carácter del procedimiento": random.choice(
                    ["Nacional", "Internacional", "Internacional bajo TLC"], rows, p=[0.85, 0.07, 0.08]
                ),
                "Tipo de contratación": _TYPES[self._trade[supplier]],
                "Tipo de procedimiento": np.where(is_direct, "Adjudicación Directa Federal", tendered),
                "Código del contrato": code,
                "Título del contrato": "Contrato simulado " + code,
                "Fecha de inicio del contrato": start.astype(str),
                "Fecha de fin del contrato": (start + np.minimum(days, 2_000)).astype(str),
                "Importe del contrato": np.where(is_dollars, amount / 18, amount).round(2),
                "Moneda del contrato": np.where(is_dollars, "USD", "MXN"),
                "RFC": np.where(random.random(rows) < 0.26, _tax_ids(supplier), ""),
                "Proveedor o contratista": _names(supplier) + random.choice(_LEGAL_FORMS, rows),
                "Estratificación de la empresa": _SIZES[self._size[supplier]],
            }
        )

    def sanction_list(self, years: Sequence[int]) -> pd.DataFrame:
        """Sanction suppliers, by their leaning and mostly by chance, until they hold their share of the contracts."""
        random, won = self._random, self._contracts_won
        wanted = _SANCTIONED_SHARE_OF_CONTRACTS * won.sum()
        exposure = 1.1 * self._leaning + 0.35 * np.log1p(won) + random.gumbel(size=len(won))
        order = np.argsort(-exposure)
        order = order[(won[order] > 0) & (won[order] <= wanted / _FEWEST_SANCTIONED)]
        count = int(np.searchsorted(won[order].cumsum(), wanted)) + 1
        # After the sanctioned come as many that were only presumed or were cleared, as on the real list.
        listed = order[: 2 * count]
        status = np.where(
            np.arange(len(listed)) < count, "sanctioned", random.choice(["presumed", "cleared"], len(listed))
        )
        listed_on = np.datetime64(f"{years[0]}-07-01") + random.integers(0, 365 * (len(years) + 1), len(listed))
        return pd.DataFrame(
            {
                "name": _names(listed) + _LEGAL_FORMS[1],
                "tax_id": _tax_ids(listed),
                "list": "Simulated list",
                "status": status,
                "kind": "debarment",
                "listed_on": listed_on.astype(str),
            }
        )

    def _pairs(self, rows: int) -> tuple[Numbers, Numbers, Numbers]:
        """Each row's buyer, supplier and pair size. Large pairs belong to large buyers and busy suppliers."""
        random = self._random
        possible = np.arange(1, max(3, int(rows * _LARGEST_PAIR_SHARE)))
        weights = possible**-_PAIR_SIZE_EXPONENT
        sizes = random.choice(possible, rows, p=weights / weights.sum())
        sizes = sizes[: np.searchsorted(sizes.cumsum(), rows) + 1]
        buyers = max(20, int(2.5 * np.sqrt(rows)))
        buyer = (buyers ** (random.random(len(sizes)) ** (0.62 + (sizes - 1) / 22))).astype(np.int64) - 1
        supplier = (self._suppliers * random.random(len(sizes)) ** (1.6 + np.log(sizes) / 2)).astype(np.int64)
        order = random.permutation(rows)
        return np.repeat(buyer, sizes)[order], np.repeat(supplier, sizes)[order], np.repeat(sizes, sizes)[order]


def _text(numbers: NDArray[Any]) -> NDArray[np.object_]:
    return numbers.astype(str).astype(object)


def _spelled(numbers: Numbers, alphabet: NDArray[np.object_], length: int) -> NDArray[np.object_]:
    digits = [alphabet[numbers // len(alphabet) ** place % len(alphabet)] for place in range(length)]
    return np.asarray(np.add.reduce(digits))


def _names(suppliers: Numbers) -> NDArray[np.object_]:
    # An odd multiplier shuffles the numbers without a repeat, so that a name does not give away a size.
    return np.asarray("SIMULADA " + _spelled(suppliers * 387_420_489 % 32**6, _SYLLABLES, 6))


def _tax_ids(suppliers: Numbers) -> NDArray[np.object_]:
    """Shaped like a company's RFC, with a founding date that no calendar has."""
    return np.asarray(_spelled(suppliers, _LETTERS, 3) + "991399" + _spelled(suppliers // 24**3, _LETTERS, 3))
