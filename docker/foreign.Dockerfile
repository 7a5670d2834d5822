# stack.Dockerfile for another architecture than the host's. apt and dpkg run natively, and only
# the packages' own scripts are emulated, which is several times faster. It is built without
# --platform, under which Docker's classic builder copies nothing into a native stage.
ARG BASE=debian:trixie-slim
ARG NATIVE_BASE=debian:trixie-slim
ARG PLATFORM=linux/arm64
# hadolint ignore=DL3029
FROM --platform=${PLATFORM} ${BASE} AS foreign

FROM ${NATIVE_BASE} AS install
ARG KEY
ARG ARCH
LABEL misfire.scaffold=${KEY}
# hadolint ignore=DL3067
COPY --from=foreign / /foreign
COPY . /build-inputs/
RUN sh /build-inputs/install.sh /build-inputs /foreign "${ARCH}" && rm -f /foreign/dev/null

FROM foreign
LABEL misfire.image=stack
COPY --from=install /foreign /
