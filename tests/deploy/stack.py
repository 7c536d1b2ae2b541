"""The compose stack with three deployments, of which `shifted` is the shipped one, and has two daemons."""

import json
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.deploy.compose import Container
from tests.support.servers import eventually, free_port

ODD_NAME = 'a "quoted\\" o\'dd (näme)+ & 100% #1'
_SHIFT = r"--shift\n30d\n0\.03"
_SCENARIOS = {"shifted": {}, "degraded": {_SHIFT: "--degrade\n30d\n0.55\n0.2"}, "steady": {rf"\n{_SHIFT}": ""}}
_INTERVALS = {
    r"(scrape_interval|evaluation_interval|group_wait|group_interval): \w+": r"\1: 1s",
    r"for: \d+m": "for: 3s",
}


class Stack:
    def __init__(self, folder, broker, exits):
        self._folder, self._broker, self._exits = folder, broker, exits
        self.http = exits.enter_context(httpx.Client(trust_env=False, timeout=30))
        # The receiver and the alert of each notification.
        self.received = []
        # The address and the process of each of a job's daemons.
        self.daemons = {}
        self.prometheus, self.alertmanager = _address(), _address()
        simulators = [self._simulator(job) for job in _SCENARIOS]
        for each in simulators:
            exits.enter_context(each.run())
        for each, job in zip(simulators, _SCENARIOS, strict=True):
            eventually(each.check_health, 180)
            self.daemons[job] = [self._daemon(job, number) for number in range(2 if job == "shifted" else 1)]
        self._start_alertmanager(exits.enter_context(_webhook(self.received)))
        self._start_prometheus()

    def ask(self, path, **parameters):
        answer = self.http.get(f"http://{self.prometheus}/api/v1/{path}", params=parameters)
        assert answer.status_code == 200, (parameters, answer.text)
        return answer.json()["data"]

    def query(self, expression):
        return self.ask("query", query=expression)["result"]

    def _kafka(self, job):
        return {"kafka:9092": self._broker, "simulated-": f"stack-{job}-"}

    def _simulator(self, job):
        return Container("simulator", self._folder / f"simulator-{job}", self._kafka(job) | _SCENARIOS[job])

    def _start(self, container):
        process = self._exits.enter_context(container.run())
        eventually(container.check_health)
        return process

    def _daemon(self, job, number):
        address = _address()
        container = Container(
            "monitor", self._folder / f"{job}-{number}", self._kafka(job) | {r"[\d.]+:19731": address}
        )
        if job == "degraded":
            fields = {"detector": {"value": ODD_NAME}, "amount": "score"}
            container.edit("monitor.yaml", lambda settings: settings["decisions"][0].update(fields=fields))
        return address, self._start(container)

    def _start_alertmanager(self, webhook):
        def connect(config):
            for receiver in config["receivers"]:
                receiver["webhook_configs"] = [{"url": webhook}]

        container = Container("alertmanager", self._folder / "am", {r"[\d.]+:9093": self.alertmanager} | _INTERVALS)
        container.edit("alertmanager.yml", connect)
        self._start(container)

    def _start_prometheus(self):
        def aim(config):
            [shipped] = config["scrape_configs"]
            # A label of each target's own, as Kubernetes gives, must double nothing either.
            config["scrape_configs"] = [
                shipped
                | {"job_name": job, "static_configs": [{"targets": [at], "labels": {"pod": at}} for at, _ in daemons]}
                for job, daemons in self.daemons.items()
            ]

        addresses = {r"[\d.]+:9090": self.prometheus, "alertmanager:9093": self.alertmanager}
        container = Container("prometheus", self._folder / "prometheus", addresses | _INTERVALS)
        container.edit("prometheus.yml", aim)
        self._start(container)


@contextmanager
def started(folder, broker):
    with ExitStack() as exits:
        yield Stack(folder, broker, exits)


def _address():
    return f"127.0.0.1:{free_port()}"


@contextmanager
def _webhook(received):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.extend((message["receiver"], alert) for alert in message["alerts"])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
