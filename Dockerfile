# `source` compiles tsk8s. `released` takes it from binaries/ARCH, where the release workflow puts it.
ARG BINARY=source

FROM rust:1.95-trixie AS source
WORKDIR /src
COPY . .
RUN cargo build --profile dist --locked && cp target/dist/tsk8s /tsk8s

FROM scratch AS released
ARG TARGETARCH
COPY binaries/$TARGETARCH/tsk8s /tsk8s

FROM $BINARY AS binary

# docker build --target fwegress: with the firewall's tools.
FROM debian:trixie-slim AS fwegress
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates conntrack iptables nftables \
    && rm -rf /var/lib/apt/lists/*
COPY --from=binary /tsk8s /usr/local/bin/tsk8s
ENTRYPOINT ["tsk8s"]

FROM gcr.io/distroless/cc-debian13:nonroot AS tsk8s
COPY --from=binary /tsk8s /usr/local/bin/tsk8s
# A number, which `runAsNonRoot` can check. Any other user works too.
USER 65532:65532
ENTRYPOINT ["tsk8s"]
