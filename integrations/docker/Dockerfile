# Untested: this image has not been built. From the repository's root:
#
#   docker build --file integrations/docker/Dockerfile --tag jostle .
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /build/
COPY src /build/src
RUN pip install --no-cache-dir /build && rm -r /build && useradd --create-home jostle

USER jostle
EXPOSE 11435
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:11435/healthz')"]
# Off loopback, the gateway starts only with keys in JOSTLE_API_KEYS.
ENTRYPOINT ["jostle", "serve", "--host", "0.0.0.0"]
