from importlib.util import find_spec

import pytest

import procrisk

SYNAPSE = procrisk.Settings(learner="synapseml")


@pytest.mark.skipif(find_spec("synapse") is not None, reason="SynapseML is installed")
def test_without_synapseml_it_says_what_to_install(tmp_path):
    with pytest.raises(procrisk.ProcriskError, match=r'pip install "\.\[synapseml\]"'):
        procrisk.train(tmp_path, settings=SYNAPSE)


def test_on_arm_it_says_what_to_use(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(procrisk.ProcriskError, match=r"only on x86-64.*learner=lightgbm"):
        procrisk.train(tmp_path, settings=SYNAPSE)
