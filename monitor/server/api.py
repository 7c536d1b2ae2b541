"""The JSON API: a route for each kind of question."""

import asyncio
import queue

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from monitor.engine.desk import Desk
from monitor.errors import UserError
from monitor.queries.comparison import Compare
from monitor.queries.curve import Curve
from monitor.queries.explain import Explain
from monitor.queries.orders import Accept, Backup, Heartbeat, Release
from monitor.queries.outcomes import Outcomes
from monitor.queries.question import Question
from monitor.queries.redundancy import Redundancy
from monitor.queries.tuning import Tune
from monitor.server.access import Access

_KINDS: list[type[Question]] = [Accept, Backup, Compare, Curve, Explain, Heartbeat, Outcomes, Redundancy, Release, Tune]


def api_routes(desk: Desk, access: Access) -> list[Route]:
    return [_route(kind, desk, access) for kind in _KINDS]


def faults_of(error: ValidationError) -> str:
    return "; ".join(": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())


def _route(kind: type[Question], desk: Desk, access: Access) -> Route:
    async def respond(request: Request) -> Response:
        access.check_reader(request)
        if kind.is_order:
            access.check_sender(request, [])
        try:
            question = kind.model_validate(dict(request.query_params))
            return JSONResponse(await asyncio.wrap_future(desk.leave(question.answer, kind.is_order)))
        except ValidationError as error:
            raise HTTPException(400, faults_of(error)) from None
        except UserError as error:
            raise HTTPException(400, str(error)) from None
        except queue.Full:
            raise HTTPException(503, "too many questions are waiting; try again", {"Retry-After": "5"}) from None

    return Route(f"/api/{kind.route}", respond, methods=["POST" if kind.is_order else "GET"])
