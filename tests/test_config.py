import pytest

from seqal.config import load_config, parse_setting, presets
from seqal.errors import ConfigError


def test_every_preset_loads():
    loaded = {name: load_config(name) for name in presets()}
    assert loaded["multilingual"].encoder.name == loaded["default"].encoder.multilingual


@pytest.mark.parametrize(
    ("text", "value"),
    [("a=false", False), ("a=3", 3), ("a = [1, 2]", [1, 2]), ("a=C:\\x=y", "C:\\x=y")],
)
def test_a_setting_is_read_as_its_type(text, value):
    assert parse_setting(text) == ("a", value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sede": 1}, "did you mean 'seed'"),
        ({"head.dropuot": 0.1}, "did you mean 'head.dropout'"),
        ({"dropout": 0.1}, "did you mean 'head.dropout'"),
        ({"head.dropout": 2}, "head.dropout cannot be 2"),
        ({"seed": "many"}, "seed cannot be 'many'"),
        ({"head.sizes": "16,32"}, "head.sizes cannot be .16,32.; write a list"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ConfigError, match=message):
        load_config(settings=settings)


def test_a_file_lies_over_the_defaults_and_settings_over_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("\ufeffseed = 4\r\n[head]\r\nhidden = 8\r\n", "utf-8", newline="")
    config = load_config(path, {"seed": 5})
    assert (config.seed, config.head.hidden) == (5, 8)
    assert config.training == load_config().training
    path.write_text("seed = = 4")
    with pytest.raises(ConfigError, match=r"mine\.toml.*line 1"):
        load_config(path)


def test_a_misspelt_preset_gets_the_nearest():
    with pytest.raises(ConfigError, match="did you mean 'multilingual'"):
        load_config("multilingal")
