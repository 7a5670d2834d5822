# stack.Dockerfile for another architecture than the host's. apt and dpkg run natively, and only
# the packages' own scripts are emulated, which is several times faster.
ARG BASE=debian:trixie-slim
ARG NATIVE_BASE=debian:trixie-slim
ARG NATIVE_PLATFORM=linux/amd64
FROM ${BASE} AS foreign

# hadolint ignore=DL3029
FROM --platform=${NATIVE_PLATFORM} ${NATIVE_BASE} AS install
ARG KEY
ARG ARCH
LABEL misfire.scaffold=${KEY}
# hadolint ignore=DL3067
COPY --from=foreign / /foreign
COPY . /build-inputs/
RUN sh /build-inputs/install.sh /build-inputs /foreign "${ARCH}" && rm -f /foreign/dev/null

FROM scratch
ENV PATH=/opt/stack/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
LABEL misfire.image=stack
CMD ["bash"]
COPY --from=install /foreign /
