"""Runs and registered models in MLflow."""

import logging
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from procrisk.ensembles import storage
from procrisk.ensembles.model import Ensemble
from procrisk.errors import ProcriskError
from procrisk.lake.location import Location
from procrisk.settings import MlflowSettings
from procrisk.text import without_secrets

# MLflow reads this as it is imported, which is why its imports wait inside the functions.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
# Its defaults keep an unreachable server's error back for four minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")

# The model that scores, and the newest one, whether it passed validation or not.
CHAMPION, CHALLENGER = "champion", "challenger"

_LOCAL_STORE = "mlflow.db"
_LOCAL_ARTIFACTS = "mlflow-artifacts"
_MODEL_PATH = "model"
_ENSEMBLE_PATH = "ensemble"
_PREDICTION_NEEDS = ("lightgbm", "numba", "numpy", "pandas", "pydantic", "PyYAML", "scipy")
_MAX_PARAMETER_LENGTH = 6000


class LoggedRun(NamedTuple):
    id: str
    artifact_uri: str


class Registered(NamedTuple):
    name: str
    version: str

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.version}"


class Package(NamedTuple):
    """What MLflow needs to store a model. `loader` is a module whose `_load_pyfunc` reads what `save` wrote."""

    save: Callable[[Path], None]
    loader: str
    inputs: Sequence[str]
    outputs: Mapping[str, str]
    needs: Sequence[str]


class Version(NamedTuple):
    registered: Registered
    run_id: str
    tags: dict[str, str]


def tracking_uri(settings: MlflowSettings, location: Location) -> str | None:
    """The configured server or the workspace's; None for the store inside a local lake."""
    if uri := settings.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI"):
        return uri
    if "DATABRICKS_RUNTIME_VERSION" in os.environ:
        return "databricks"
    if location.folder is None:
        raise ProcriskError(
            f"{location.name} is not a local folder, so it cannot hold MLflow's store. "
            "Add --set mlflow.tracking_uri=URI, with a server's address or sqlite:///FILE."
        )
    return None


class Registry:
    def __init__(self, settings: MlflowSettings, location: Location) -> None:
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        configured = tracking_uri(settings, location)
        self._settings = settings
        self._folder = None if configured else location.folder
        self._uri = configured or _sqlite_uri(Path(location.name, _LOCAL_STORE))
        with self._explained():
            if self._folder:
                _create_store(self._folder)
            self._client = MlflowClient(self._uri, settings.registry_uri or (None if configured else self._uri))
            self._experiment = self._open_experiment()

    def log_run(
        self, name: str, parameters: Mapping[str, object], metrics: Mapping[str, float], files: Mapping[str, bytes]
    ) -> LoggedRun:
        from mlflow.entities import Metric, Param

        with self._explained(), tempfile.TemporaryDirectory() as scratch:
            run = self._client.create_run(self._experiment, run_name=name).info
            now = int(time.time() * 1000)
            self._client.log_batch(
                run.run_id,
                metrics=[Metric(key, value, now, 0) for key, value in metrics.items()],
                params=[Param(key, str(value)[:_MAX_PARAMETER_LENGTH]) for key, value in parameters.items()],
            )
            for file, content in files.items():
                Path(scratch, file).write_bytes(content)
            self._client.log_artifacts(run.run_id, scratch)
            self._client.set_terminated(run.run_id)
        return LoggedRun(run.run_id, str(run.artifact_uri))

    def register(self, run: LoggedRun, model: Ensemble | Package, name: str) -> Registered:
        """Store a model with its run, as the next version of `name`."""
        if isinstance(model, Ensemble):
            save, outputs = partial(storage.save_ensemble, model), dict.fromkeys(model.outputs, "double")
            model = Package(save, storage.__name__, model.inputs, outputs, _PREDICTION_NEEDS)
        with self._explained(), tempfile.TemporaryDirectory() as scratch:
            self._client.log_artifacts(run.id, str(_save_pyfunc(model, Path(scratch))), _MODEL_PATH)
            self._create_model(name)
            version = self._client.create_model_version(name, f"{run.artifact_uri}/{_MODEL_PATH}", run.id)
        return Registered(name, str(version.version))

    def set_alias(self, registered: Registered, alias: str) -> None:
        with self._explained():
            self._client.set_registered_model_alias(registered.name, alias, registered.version)

    def delete_alias(self, name: str, alias: str) -> None:
        with self._explained():
            self._client.delete_registered_model_alias(name, alias)

    def tag(self, registered: Registered, key: str, value: str) -> None:
        with self._explained():
            self._client.set_model_version_tag(registered.name, registered.version, key, value)

    def find(self, name: str, alias_or_version: str) -> Version | None:
        from mlflow.exceptions import MlflowException

        get = self._client.get_model_version if alias_or_version.isdigit() else self._client.get_model_version_by_alias
        with self._explained():
            try:
                found = get(name, alias_or_version)
            except MlflowException as error:
                if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE", "NOT_FOUND"):
                    return None
                raise
        return Version(Registered(name, str(found.version)), str(found.run_id), dict(found.tags))

    def load(self, name: str, alias_or_version: str) -> tuple[Ensemble, Registered] | None:
        return self.load_with(storage.load_ensemble, name, alias_or_version)

    def load_with[Model](
        self, read: Callable[[Path], Model], name: str, alias_or_version: str
    ) -> tuple[Model, Registered] | None:
        """The model with that alias or version number, if there is one."""
        if (version := self.find(name, alias_or_version)) is None:
            return None
        with self._explained(), tempfile.TemporaryDirectory() as scratch:
            inner = f"{_MODEL_PATH}/data/{_ENSEMBLE_PATH}"
            if self._folder:
                # MLflow records absolute paths, which no longer hold once a lake is moved or copied.
                folder = self._folder / _LOCAL_ARTIFACTS / version.run_id / "artifacts" / inner
            else:
                folder = Path(self._client.download_artifacts(version.run_id, inner, scratch))
            return read(folder), version.registered

    def _open_experiment(self) -> str:
        name = self._settings.experiment
        if self._uri.startswith("databricks") and not name.startswith("/"):
            name = f"/Shared/{name}"
        artifacts = (self._folder / _LOCAL_ARTIFACTS).as_uri() if self._folder else None
        experiment = self._client.get_experiment_by_name(name)
        if experiment and artifacts and experiment.artifact_location != artifacts:
            # The lake has moved, and an experiment cannot: it would write into the old place.
            self._client.rename_experiment(experiment.experiment_id, f"{name} ({experiment.experiment_id})")
            experiment = None
        return str(experiment.experiment_id if experiment else self._client.create_experiment(name, artifacts))

    def _create_model(self, name: str) -> None:
        from mlflow.exceptions import MlflowException

        try:
            self._client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ProcriskError:
            raise
        # Each store has errors of its own: HTTP's, SQLAlchemy's, a cloud SDK's.
        except Exception as error:
            raise ProcriskError(without_secrets(f"MLflow at {self._uri} failed: {error}")) from None


def _sqlite_uri(file: Path) -> str:
    return f"sqlite:///{quote(str(file))}"


def _create_store(folder: Path) -> None:
    """MLflow builds a store in many steps, and cannot open one whose building was killed. So it is moved in whole."""
    from mlflow import MlflowClient

    if not (folder / _LOCAL_STORE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            MlflowClient(_sqlite_uri(Path(scratch, _LOCAL_STORE))).search_experiments(max_results=1)
            Path(scratch, _LOCAL_STORE).replace(folder / _LOCAL_STORE)


def _save_pyfunc(model: Package, scratch: Path) -> Path:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    model.save(scratch / _ENSEMBLE_PATH)
    # pandas reads a column of counts as integers or, if one is null, as floats. MLflow would refuse one of the two.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.inputs])
    # An example would put a real supplier's row into the model.
    warnings.filterwarnings("ignore", ".*An input example was not provided")
    mlflow.pyfunc.save_model(
        str(scratch / _MODEL_PATH),
        loader_module=model.loader,
        data_path=str(scratch / _ENSEMBLE_PATH),
        signature=ModelSignature(inputs, Schema([ColSpec(kind, name) for name, kind in model.outputs.items()])),
        # The package travels with the model: a requirement named procrisk could fetch a stranger's package.
        code_paths=[str(Path(__file__).parents[1])],
        pip_requirements=[f"{package}=={metadata.version(package)}" for package in model.needs],
    )
    return scratch / _MODEL_PATH
