# From the top of the repository: docker build -f deploy/Dockerfile -t detector-monitor:0.5.0 .
FROM python:3.11.14-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY monitor monitor
RUN python -m venv /opt/detector-monitor \
    && /opt/detector-monitor/bin/pip install --no-cache-dir -c constraints.txt '.[avro]'

FROM python:3.11.14-slim-bookworm
COPY --from=build /opt/detector-monitor /opt/detector-monitor
# A new named volume takes its owner from this directory.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/detector-monitor monitor \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/detector-monitor
ENV PATH=/opt/detector-monitor/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/detector-monitor
EXPOSE 19731
ENTRYPOINT ["monitor"]
CMD ["run", "/etc/detector-monitor/monitor.yaml"]
