"""Runs the services of docker-compose.yml without Docker: the same commands and files, at other addresses."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.servers import program, running

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
_IMAGES = {"prometheus": ["prometheus"], "alertmanager": ["alertmanager", "prometheus-alertmanager"]}


class Container:
    """A service whose volumes are in `folder`. `swaps` replace patterns in its commands and its files."""

    def __init__(self, name, folder, swaps):
        self.name, self.folder, self._service = name, folder, SERVICES[name]
        folder.mkdir()
        mounts = {target: source for source, target, *_ in (mount.split(":") for mount in self._service["volumes"])}
        paths = {f"(?<![\\w/.-]){re.escape(target)}": str(folder / Path(target).name) for target in mounts}
        self._swaps = paths | swaps
        for target, source in mounts.items():
            place = folder / Path(target).name
            if (ROOT / source).is_file():
                place.write_text(self._swapped((ROOT / source).read_text()))
                continue
            place.mkdir()
            for file in (ROOT / source).glob("*.yml") if source.startswith("./") else ():
                (place / file.name).write_text(self._swapped(file.read_text()))

    def _swapped(self, text):
        for pattern, replacement in self._swaps.items():
            text = re.sub(pattern, replacement, text)
        return text

    def edit(self, name, change):
        """`change` is given the content of a YAML file, to alter."""
        content = yaml.safe_load((self.folder / name).read_text())
        change(content)
        (self.folder / name).write_text(yaml.safe_dump(content))

    def run(self):
        entry = [program(*_IMAGES[self.name])] if self.name in _IMAGES else [sys.executable, "-m", "monitor"]
        arguments = self._swapped("\n".join(self._service["command"])).split("\n")
        defaults = {
            name: re.sub(r"\$\{\w+:-(.*)\}", r"\1", value)
            for name, value in self._service.get("environment", {}).items()
        }
        return running([*entry, *arguments], self.folder / "log", env=os.environ | defaults)

    def check_health(self):
        kind, *words = map(self._swapped, self._service["healthcheck"]["test"])
        command = (
            ["sh", "-c", *words] if kind == "CMD-SHELL" else [sys.executable if w == "python" else w for w in words]
        )
        check = subprocess.run(command, capture_output=True, env=os.environ | {"no_proxy": "*"})
        assert check.returncode == 0, (self.folder / "log").read_text()[-2000:]
