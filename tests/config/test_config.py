import pytest

from fastvoice import BadInput, config, models
from fastvoice.cli import arguments
from fastvoice.cli.settings import show_or_set
from fastvoice.config.languages import NAMES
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


def save(*words):
    show_or_set(arguments.parser().parse_args(["config", *words]))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("listen.wake_word", "hey_biscuit", "hey_jarvis"),
        ("listen.wake_word", "junk.tflite", "tflite"),
        ("stt.language", "french", "fr for French"),
        ("stt.language", "xx", "stt.language"),
        ("stt.model", "whisper", "stt.model"),
        ("stt.model", ".", "holds no Whisper"),
        ("llm.model", "models/gone.gguf", "llm.model"),
        ("llm.model", "junk.tflite", "no GGUF"),
        ("llm.max_tokens", "4096", "context_tokens"),
        ("llm.api_key_file", "gone", "api_key_file"),
        ("tts.voice", "amy", "tts.voice"),
        ("tts.voice", "kokoro:amy", "Kokoro"),
        ("turn.model", "gone.onnx", "turn.model"),
        ("turn.fit", "junk.tflite", "turn.fit"),
        ("tools.model", "minilm", "tools.model"),
        ("tools.functions", '["/gone.py:roll"]', "gone.py"),
        ("tools.functions", '["no_such_package:roll"]', "not installed"),
        ("tools.functions", '["roll"]', "module:function"),
        ("tools.servers.x", '{allow=["*"], command=["no-such-program"]}', "no-such-program"),
        ("tools.servers.x", '{allow=["*"], url="localhost:1"}', "http://"),
        ("tools.templates.roll", '["(roll|throw {sides}"]', "malformed"),
        ("tools.home_assistant", '{url="http://localhost:1", token_file="gone"}', "token_file"),
        ("serve.token_file", "gone", "token_file"),
        ("serve.certificate", "gone.pem", "certificate"),
        ("serve", '{http="localhost:1", certificate="junk.tflite"}', "PEM"),
        ("serve.hosts", '["https://study.local"]', "bare names"),
    ],
)
def test_config_saves_nothing_that_the_daemon_could_not_use(home, monkeypatch, key, value, message):
    monkeypatch.chdir(home)
    (home / "junk.tflite").write_text("no model")
    with pytest.raises(BadInput, match=message):
        save(key, value)
    assert not (home / "config.toml").exists()


def test_config_downloads_nothing_and_is_not_held_up_by_another_fault(home, monkeypatch):
    monkeypatch.setattr(hub, "fetch", lambda *_: pytest.fail("it downloaded"))
    monkeypatch.chdir(home)
    (home / "config.toml").write_text('listen.wake_word = "hey_biscuit"')
    (home / "token").write_text("secret")
    wanted = {"llm.model": "owner/model", "tts.voice": "cy_GB-gwryw_gogleddol-medium", "serve.token_file": "token"}
    for key, value in wanted.items():
        save(key, value)
    saved = dict(config.flatten(config.load().chosen))
    assert saved == wanted | {"listen.wake_word": "hey_biscuit", "serve.token_file": str(home.resolve() / "token")}


@pytest.mark.parametrize(("given", "code", "model"), [("en_US.UTF-8", "en", "tiny.en"), ("pt-BR", "pt", "tiny")])
def test_a_locale_means_its_language(given, code, model):
    stt = settings({"profile": "tiny", "stt.language": given}).stt
    assert (stt.language, stt.model) == (code, f"openai/whisper-{model}")


def test_the_languages_are_whispers():
    assert set(NAMES) == set(pytest.importorskip("transformers.models.whisper.tokenization_whisper").LANGUAGES)


@pytest.mark.parametrize("mac", [False, True])
@pytest.mark.parametrize("profile", [file.stem for file in (paths.DATA / "profiles").iterdir()])
def test_every_profile_loads(monkeypatch, profile, mac):
    monkeypatch.setattr(config, "APPLE_SILICON", mac)
    on_mlx = settings({"profile": profile}).llm.model.startswith("mlx-community/")
    assert on_mlx == (mac and profile in ("default", "rewind-paper"))


def test_a_refused_default_falls_back_once_but_a_named_model_never(home, monkeypatch):
    asked = []

    def only_small(name, engine, kv_q8):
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
