"""How a source's own fields become the canonical ones."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from monitor.config.base import Section, Several, Text


class Test(Section):
    """What a value must be. A plain value or a list of them stands for `is`."""

    is_: Several[Text] | None = Field(None, alias="is")
    not_: Several[Text] | None = Field(None, alias="not")
    contains: Text | None = None
    exists: bool | None = None


# Paths and their tests, all of which must pass.
Condition = dict[
    str, Annotated[Test, BeforeValidator(lambda given: given if isinstance(given, dict) else {"is": given})]
]


class Value(Section):
    """Where a field comes from. A plain text stands for `path`, a list for `first`, and null for nothing."""

    path: Text | None = None
    value: Text | None = None
    first: "list[Value] | None" = Field(None, min_length=1)
    join: "list[Value] | None" = Field(None, min_length=1)
    with_: str | None = Field(None, alias="with")
    when: Condition | None = None
    then: "Value | None" = None
    else_: "Value | None" = Field(None, alias="else")
    map: dict[Text, Text | None] = {}
    otherwise: Text | None = None
    split: str | None = Field(None, min_length=1)
    remove: str | None = None
    lower: bool = False

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, given: object) -> object:
        if given is None:
            return {"value": None}
        if isinstance(given, list):
            return {"first": given}
        return given if isinstance(given, dict | Value) else {"path": given}

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        given = self.model_fields_set
        if len(given & {"path", "value", "first", "join", "when"}) != 1:
            raise ValueError("give exactly one of `path`, `value`, `first`, `join` and `when`")
        if (self.then and self.when is None) or (self.else_ and not self.then):
            raise ValueError("`then` goes with `when`, and `else` with both")
        if self.with_ is not None and not self.join:
            raise ValueError("`with` goes with `join`")
        if "otherwise" in given and not self.map:
            raise ValueError("`otherwise` goes with `map`")
        return self

    @property
    def paths(self) -> set[str]:
        """All that it may read."""
        parts = [*(self.first or []), *(self.join or []), self.then, self.else_]
        own = [self.path] if self.path else list(self.when or {})
        return {*own, *(path for part in parts if part for path in part.paths)}
