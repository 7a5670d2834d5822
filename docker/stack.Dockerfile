# One platform's libraries on a base image. Nothing of misfire is in the result.
ARG BASE=debian:trixie-slim
FROM ${BASE} AS install
ARG KEY
# Lets misfire find and remove this stage, whose layers hold the host's CA bundle.
LABEL misfire.scaffold=${KEY}
COPY . /build-inputs/
RUN sh /build-inputs/install.sh /build-inputs && rm -r /build-inputs

FROM scratch
ENV PATH=/opt/stack/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
LABEL misfire.image=stack
CMD ["bash"]
# Last, because some storage drivers walk the whole tree again for every later step.
# hadolint ignore=DL3067
COPY --from=install / /
