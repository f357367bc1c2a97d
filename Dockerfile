FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

# docker build --target fwegress: with the firewall's tools.
FROM debian:trixie-slim AS fwegress
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates conntrack iptables nftables \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/tsk8s /usr/local/bin/tsk8s
ENTRYPOINT ["tsk8s"]

FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /src/target/release/tsk8s /usr/local/bin/tsk8s
ENTRYPOINT ["tsk8s"]
