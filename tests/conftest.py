import os
import shutil
from contextlib import closing

import pytest
from hypothesis import settings

from callsift import Workspace
from callsift.demo.survey import TARGET, Survey
from callsift.encoders import SPECTRAL
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client
from callsift.studio.local import launcher
from scripts.annotator import join
from scripts.ports import free_port
from scripts.start import TEST_WEIGHTS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Nothing of the user's is used, and nothing is downloaded from another machine."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CALLSIFT_WORKSPACE", "LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
            patch.delenv(name, raising=False)
        weights = os.environ.get("CALLSIFT_MODEL_DIR", str(TEST_WEIGHTS.parent))
        patch.setenv("CALLSIFT_MODEL_DIR", weights)
        patch.setenv("CALLSIFT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CALLSIFT_MODEL_MIRROR", f"http://127.0.0.1:{free_port()}")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture
def without_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLSIFT_MODEL_DIR", str(tmp_path / "models"))
    monkeypatch.setenv("CALLSIFT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "models"


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "workspace") as empty:
        yield empty


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    generated = Survey(tmp_path_factory.mktemp("survey"))
    generated.generate()
    return generated


@pytest.fixture(scope="session")
def _embedded_survey(survey, tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("embedded")) as embedded:
        embedded.embed(survey.recordings)
        embedded.add(TARGET, survey.example)
    return embedded.path


@pytest.fixture
def surveyed(_embedded_survey, workspace):
    """A workspace with the demo's survey, embedded by BirdNET, and its target."""
    shutil.copytree(_embedded_survey, workspace.path)
    return workspace


@pytest.fixture(scope="session")
def _migrated_studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    with launcher.running(folder, free_port()):
        pass
    return folder


@pytest.fixture(scope="session")
def spare_first_start(_migrated_studio):
    """Gives a folder a Label Studio that has been started before, which saves half a minute."""
    return lambda folder: shutil.copytree(_migrated_studio, folder, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def studio(spare_first_start, tmp_path_factory):
    """A real Label Studio, which plays a team's server."""
    folder = spare_first_start(tmp_path_factory.mktemp("team"))
    with launcher.running(folder, free_port()) as running:
        yield running


@pytest.fixture
def api(studio):
    with closing(Client(studio.url, studio.login.token)) as client:
        yield client


@pytest.fixture(scope="session")
def colleagues(studio):
    """Clients for ann, bob and cat."""
    with closing(studio.client()) as owner:
        return [join(owner, f"{name}@example.org") for name in ("ann", "bob", "cat")]


@pytest.fixture
def on_team_server(studio):
    """Arguments for `Workspace.label`."""
    return {"url": studio.url, "token": studio.login.token, "port": free_port()}


@pytest.fixture
def catalogue(tmp_path):
    """Empty, for vectors of the spectral encoder's size."""
    Catalogue.create(tmp_path, SPECTRAL, SPECTRAL.framing())
    with closing(Catalogue.open(tmp_path)) as opened:
        yield opened
