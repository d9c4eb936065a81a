import pytest

from fastvoice import BadInput, config, models
from fastvoice.models import hub, locate
from fastvoice.storage import paths
from tests.support import settings


def test_flags_beat_the_file_which_beats_the_profile(home):
    (home / "config.toml").write_text('profile = "tiny"\nstt.model = "mine"\n[llm]\nmax_tokens = 5\ntemperature = 1')
    loaded = config.load(
        None, config.parse_assignments(["llm.max_tokens=9", "audio.input=2", "tts.stream=false"])
    ).settings
    assert (loaded.stt.model, loaded.llm.max_tokens, loaded.llm.temperature) == ("mine", 9, 1)
    assert (loaded.llm.model, loaded.audio.input, loaded.tts.stream) == (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "2",
        False,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_works_however_it_was_saved(home, encoding, newline):
    (home / "config.toml").write_bytes(f'[llm]{newline}system_prompt = "Café"{newline}'.encode(encoding))
    assert config.load().settings.llm.system_prompt == "Café"


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("llm.max_token=5", "llm.max_token; did you mean llm.max_tokens"),
        ("lm.max_tokens=5", "did you mean llm.max_tokens"),
        ("llm.speed=1", "did you mean tts.speed"),
        ("turn.rule=fixd", "turn.rule: did you mean 'fixed'"),
        ("tts.speed=nan", "tts.speed: expected a number from 0.5 to 2"),
        ("llm.max_tokens=true", "llm.max_tokens: expected a whole number"),
        ("tts.stream=yes", "expected true or false"),
        ("llm=3", "llm: expected a table"),
        ("profile=tinny", "did you mean 'tiny'"),
        ("tools.servers.x.url=a", "tools.servers.x.allow is required"),
        ("tools.servers.x.allow=[]", "either a command or a url"),
        ("nothing", "section.key=value"),
    ],
)
def test_mistakes_are_named(home, assignment, message):
    with pytest.raises(BadInput, match=message):
        config.load(None, config.parse_assignments([assignment]))


@pytest.mark.parametrize("mac", [False, True])
@pytest.mark.parametrize("profile", [file.stem for file in (paths.DATA / "profiles").iterdir()])
def test_every_profile_loads(monkeypatch, profile, mac):
    monkeypatch.setattr(config, "APPLE_SILICON", mac)
    on_mlx = settings({"profile": profile}).llm.model.startswith("mlx-community/")
    assert on_mlx == (mac and profile in ("default", "rewind-paper"))


def test_a_refused_default_falls_back_once_but_a_named_model_never(home, monkeypatch):
    asked = []

    def only_small(name, engine):
        asked.append(name)
        if "SmolLM2" not in name:
            raise hub.Unavailable(name)
        return home, "llama.cpp"

    monkeypatch.setattr(locate, "language_model", only_small)
    monkeypatch.setattr(paths, "model_cache", lambda: home)
    for _ in range(2):
        prepared = models.prepare(config.load(), ["llm"])
        assert "360M" in prepared.models["llm"] and "could not be downloaded" in prepared.warnings[0]
    assert sum("Qwen3" in name for name in asked) == 1
    with pytest.raises(hub.Unavailable):
        models.prepare(config.load(None, {"llm": {"model": asked[0]}}), ["llm"])


def test_a_damaged_checkpoint_leaves_nothing_in_the_cache(home, monkeypatch):
    monkeypatch.setattr(paths, "model_cache", lambda: home / "cache")
    (home / "config.json").write_text('{"model_type": "whisper"}')
    with pytest.raises(BadInput, match="cannot convert"):
        locate.recogniser(str(home), "auto")
    assert not [path for path in (home / "cache" / "converted").iterdir() if path.is_dir()]
