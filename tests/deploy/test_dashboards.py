"""The dashboards as files. test_stack.py runs their queries."""

import json
import re
from itertools import product

import pytest

from deploy.dashboards.files import FOLDER, generated
from tests.deploy.grafana import BOARDS, panels

each_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)


def test_the_committed_files_are_current():
    committed = {path.name: path.read_text("utf-8") for path in FOLDER.iterdir()}
    assert committed == generated(), "run `make dashboards`"


@each_board
def test_no_panels_overlap(board):
    places = [panel["gridPos"] for panel in board["panels"]]
    cells = [
        cell for at in places for cell in product(range(at["x"], at["x"] + at["w"]), range(at["y"], at["y"] + at["h"]))
    ]
    assert len(cells) == len(set(cells))
    assert {x for x, _ in cells} == set(range(24))
    assert len({panel["id"] for panel in board["panels"]}) == len(places)


@each_board
def test_each_panel_has_a_unit_and_one_sentence(board):
    for panel in panels(board):
        defaults = panel["fieldConfig"]["defaults"]
        assert defaults["unit"], panel["title"]
        assert re.fullmatch(r"[A-Z][^.]+\.", panel["description"]), panel["title"]
        assert "targets" not in panel or defaults["noValue"], panel["title"]


@each_board
def test_variables_and_linked_dashboards_exist(board):
    text = json.dumps(board)
    defined = {variable["name"] for variable in board.get("templating", {}).get("list", [])}
    assert {name for name in re.findall(r"\$\{?(\w+)", text) if not name.startswith("__")} == defined
    assert set(re.findall(r"/d/([\w-]+)", text)) <= {each["uid"] for each in BOARDS.values()}


@each_board
def test_names_in_links_are_encoded(board):
    for url in re.findall(r'"url": "(.*?)"', json.dumps(board)):
        assert set(re.findall(r"=\$\{[^:}]+:?(\w*)\}", url)) == {"percentencode"}, url
