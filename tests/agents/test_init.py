import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.conversations.reading import write
from tests.support import memwell, said

THEIR_HOOK = {"matcher": "startup", "hooks": [{"type": "command", "command": "echo hi"}]}
SETTINGS = {"model": "opus", "hooks": {"SessionStart": [THEIR_HOOK]}}
SECRET = "ghp_" + "a1B2c3" * 6
CODEX = '# Mine\nmodel = "o3"\n\n[mcp_servers.other]\ncommand = "x"  # Keep\n'


@pytest.fixture
def user(home):
    folder = Path.home()
    write(folder / ".claude/projects/-shop/s.jsonl", "{}")
    write(folder / ".codex/sessions/2026/rollout-1.jsonl", "{}")
    write(folder / "code/shop/.aider.chat.history.md", "")
    write(folder / ".claude/settings.json", json.dumps(SETTINGS, indent=4))
    write(
        folder / ".claude.json",
        json.dumps({"name": "Zoë", "token": SECRET}, indent=2, ensure_ascii=False),
    )
    (folder / ".codex/config.toml").write_text(CODEX)
    return folder


def contents(folder):
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


def watched(home):
    config = tomllib.loads((home / "memwell.toml").read_text())
    return [entry.get("format") for entry in config.get("watch", [])]


def test_nothing_is_watched_or_registered_unasked(user, home):
    before = contents(user)
    shown = memwell("init", status=2)
    assert ".claude/projects" in shown.stdout
    assert "--yes" in shown.stderr
    assert not home.exists()
    assert SECRET not in memwell("init", stdin="n\n" * 4).stdout
    assert (contents(user), watched(home)) == (before, [])


def test_registering_keeps_settings_works_and_can_be_undone(user, home, memory):
    before = contents(user)
    memwell("init", "--yes")
    assert watched(home) == ["claude-code", "codex", "aider"]
    hooks = json.loads((user / ".claude/settings.json").read_text())["hooks"]
    assert hooks["SessionStart"][0] == THEIR_HOOK
    assert {"UserPromptSubmit", "Stop", "PreCompact"} < hooks.keys()
    server = json.loads((user / ".claude.json").read_text())["mcpServers"]["memwell"]
    codex = tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]
    assert codex == {"other": {"command": "x"}, "memwell": server}
    assert server["args"] == ["mcp", "--home", str(home)]

    memory.log_many([said("My name is Ada.")])
    started = subprocess.check_output(
        hooks["SessionStart"][1]["hooks"][0]["command"],
        shell=True,
        input=b'{"hook_event_name": "SessionStart"}',
        env={"HOME": str(user)},
    )
    assert b"Ada" in started

    assert "No settings were changed" in memwell("init").stdout
    memwell("init", "--undo", "--yes")
    assert {path: text.strip() for path, text in contents(user).items()} == {
        path: text.strip() for path, text in before.items()
    }


@pytest.mark.parametrize(
    "watch", ['[[watch]]\npath = "~/.claude"', 'watch = [{path = "~/.claude"}]']
)
def test_an_existing_configuration_is_added_to(user, home, configure, watch):
    configure(f'# My notes\ntimezone = "Europe/Oslo"\n{watch}\n\n[hooks]\nrounds = "remind"\n')
    before = contents(user)
    memwell("init", "--only", "watch", "--yes")
    assert watched(home) == [None, "codex", "aider"]
    assert (home / "memwell.toml").read_text().startswith('# My notes\ntimezone = "Europe/Oslo"')
    assert contents(user) == before


@pytest.mark.parametrize("broken", ['{"hooks": ', '{"hooks": {"Stop": 3}}', "[]"])
def test_settings_that_cannot_be_understood_are_left_alone(user, broken):
    (user / ".claude/settings.json").write_text(broken)
    assert "settings.json was left as it is" in memwell("init", "--yes", status=1).stderr
    assert (user / ".claude/settings.json").read_text() == broken
    assert "memwell" in (user / ".claude.json").read_text()


def test_a_linked_settings_file_in_another_folder_stays_linked():
    real = write("dotfiles/settings.json", "{}")
    real.chmod(0o644)
    Path("elsewhere").mkdir()
    Path("elsewhere/settings.json").symlink_to(real)
    memwell("init", "--yes", env={"CLAUDE_CONFIG_DIR": "elsewhere"})
    assert "hook" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o644
    assert Path("elsewhere/.claude.json").exists()
    assert list(Path.home().iterdir()) == []
