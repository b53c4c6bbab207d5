# From the repository's root: docker build -f docker/Dockerfile -t gistbit .
FROM python:3.11-slim-bookworm AS build

# PyPI's torch for Linux brings gigabytes of CUDA. Its own layer outlasts changes to the source.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python -m venv /opt/gistbit \
    && /opt/gistbit/bin/pip install --no-cache-dir --index-url "$TORCH_INDEX" torch==2.13.0

WORKDIR /src
COPY pyproject.toml README.md LICENSE NOTICE ./
COPY gistbit gistbit
RUN /opt/gistbit/bin/pip install --no-cache-dir ".[aws]"


FROM python:3.11-slim-bookworm

# A new volume takes its owner from the folder that it covers.
RUN groupadd --gid 10001 gistbit \
    && useradd --uid 10001 --gid 10001 --create-home --home-dir /var/lib/gistbit gistbit
COPY --from=build /opt/gistbit /opt/gistbit
ENV PATH=/opt/gistbit/bin:$PATH \
    GISTBIT_HOME=/var/lib/gistbit \
    HF_HOME=/var/lib/gistbit/huggingface
USER 10001:10001
WORKDIR /data

EXPOSE 9280
# The image has no curl, and urllib would send this to an HTTP_PROXY.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1:9280'); c.request('GET', '/_gistbit/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["gistbit"]
CMD ["serve", "--host", "0.0.0.0", "--port", "9280"]
