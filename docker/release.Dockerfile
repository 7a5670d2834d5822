# One release's conda packages, as the only layer above the system that all releases share.
ARG INSTALLER=debian:trixie-slim
ARG BASE=debian:trixie-slim
FROM ${INSTALLER} AS install
ARG KEY
# Lets misfire find and remove this stage, whose layers hold the host's CA bundle.
LABEL misfire.scaffold=${KEY}
COPY . /build-inputs/
RUN mv /opt/stack /installer \
    && { [ ! -s /build-inputs/ca.crt ] || export SSL_CERT_FILE=/build-inputs/ca.crt; } \
    && XDG_CACHE_HOME=/cache PYTHONPATH=/installer/lib/python3/dist-packages \
        python3 /build-inputs/install_conda.py /build-inputs/conda.txt /opt/stack \
    && rm -r /cache

FROM ${BASE}
COPY --from=install /opt/stack /opt/stack
