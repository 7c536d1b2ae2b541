"""YAML whose scalars stay text, for pydantic to type. YAML itself would make the region `NO` false, and `010` eight."""

from typing import Any

import yaml


class TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise yaml.MarkedYAMLError(problem=f'"{key.value}" is given twice', problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def parse(content: bytes | str) -> Any:
    return yaml.load(content, TextLoader)


def inline(value: object) -> str:
    """A value as it would be written after a key, on one line."""
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**30, allow_unicode=True)[1:-2]
