"""Reads the settings file, and explains what is wrong with it."""

from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from monitor.config import yaml_text
from monitor.config.settings import Settings
from monitor.errors import UserError

# These have no default, because a wrong guess gives plausible, wrong numbers.
_CHOICES = {
    "join.by": "Write `by: id` if a confirmation names the item that was judged (a payment, a message), "
    "or `by: entity` if it names a service or host and a time.",
    "join.horizon": "It is how long a confirmation may take, such as `horizon: 14d`. A decision is counted "
    "only once it is that old. Too short, and true alerts count as false.",
    "join.unconfirmed": "Write `unconfirmed: negative` if every incident gets reported, so that no news "
    "means no incident, or `unconfirmed: unknown` if only some decisions are reviewed.",
    "population": "Write `population: decisions` if the stream holds alerts and non-alerts, "
    "or `population: alerts` if it holds alerts only.",
}
_CHOICES["join"] = "It has three settings.\n    " + "\n    ".join(
    f"{key}: {text}" for key, text in _CHOICES.items() if key.startswith("join.")
)


def load(path: Path) -> Settings:
    """Raises UserError with the file and line of each fault."""
    try:
        return from_text(path.read_bytes(), path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def from_text(content: bytes | str, path: Path) -> Settings:
    """The settings that a file at `path` would give."""
    try:
        given = yaml_text.parse(content)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}:{line}: this is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise UserError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    try:
        return Settings.model_validate(given or {}, context={"folder": path.parent.absolute()})
    except ValidationError as error:
        root = yaml.compose(content, yaml_text.TextLoader)
        raise UserError("\n".join(_explain(path, root, fault) for fault in error.errors())) from None


def _explain(path: Path, root: yaml.Node | None, fault: ErrorDetails) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    place = f"{path}:{_line(root, fault['loc'])}"
    if fault["type"] == "missing":
        return f"{place}: `{key}` is missing. {_CHOICES.get(key, '')}".rstrip()
    if fault["type"] == "extra_forbidden":
        return f"{place}: `{key}` is not a setting. Check its spelling and its indentation."
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "model_type":
        message = "expected settings, written as `name: value`"
    # A secret typed in by mistake must not be echoed.
    shown = key and isinstance(fault["input"], str) and "secret" not in message
    value = f" is {fault['input']!r}" if shown else ""
    return f"{place}: `{key}`{value}: {message}." if key else f"{path}: {message}."


def _line(node: yaml.Node | None, location: tuple[int | str, ...]) -> int:
    line = 0
    for part in location:
        children: dict[int | str, tuple[yaml.Node, yaml.Node]] = {}
        if isinstance(node, yaml.MappingNode):
            children = {key.value: (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {index: (item, item) for index, item in enumerate(node.value)}
        if part in children:
            start, node = children[part]
            line = start.start_mark.line
    return line + 1
