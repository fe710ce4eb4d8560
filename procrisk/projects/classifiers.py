"""One classifier for each family in the paper's list that has a kept Python implementation."""

from collections.abc import Callable
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def _boosting(variables: int, seed: int) -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(
        n_estimators=40, learning_rate=0.2, reg_lambda=1, n_jobs=1, deterministic=True, verbose=-1, random_state=seed
    )


def _one_rule(variables: int, seed: int) -> Any:
    """Intervals of the one variable that does best on the training rows."""
    rule = make_pipeline(FunctionTransformer(), DecisionTreeClassifier(max_leaf_nodes=20, random_state=seed))
    choices = [FunctionTransformer(_column, kw_args={"place": place}) for place in range(variables)]
    return GridSearchCV(rule, {"functiontransformer": choices}, cv=2)


def _column(x: Any, place: int) -> Any:
    return x[:, [place]]


# Stored models name these, so a name keeps its meaning.
FAMILIES: dict[str, Callable[[int, int], Any]] = {
    "weighted_knn": lambda _, seed: KNeighborsClassifier(7, weights="distance"),
    "nearest_neighbour": lambda _, seed: KNeighborsClassifier(1),
    "svm": lambda _, seed: CalibratedClassifierCV(SVC(break_ties=True), cv=2, ensemble=False),
    "random_forest": lambda _, seed: RandomForestClassifier(50, random_state=seed),
    "gradient_boosting": _boosting,
    "adaboost": lambda _, seed: AdaBoostClassifier(n_estimators=10, random_state=seed),
    "entropy_tree": lambda _, seed: DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=seed),
    "pruned_tree": lambda _, seed: DecisionTreeClassifier(min_samples_leaf=7, ccp_alpha=0.001, random_state=seed),
    "neural_network": lambda _, seed: MLPClassifier((32,), learning_rate_init=0.02, max_iter=30, random_state=seed),
    "logistic": lambda _, seed: LogisticRegression(),
    "elastic_net": lambda _, seed: SGDClassifier("log_loss", penalty="elasticnet", random_state=seed),
    "liblinear": lambda _, seed: OneVsRestClassifier(LogisticRegression(solver="liblinear", random_state=seed)),
    "lda": lambda _, seed: LinearDiscriminantAnalysis(),
    "naive_bayes": lambda _, seed: GaussianNB(),
    "one_rule": _one_rule,
    "featureless": lambda _, seed: DummyClassifier(),
}


def classifier(name: str, variables: int, seed: int) -> Any:
    return make_pipeline(StandardScaler(), FAMILIES[name](variables, seed))
