FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path server --features cli --root /built \
    && mkdir /data

# It has glibc and root certificates, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /built/bin/subthread /usr/local/bin/subthread
COPY --from=build --chown=nonroot:nonroot /data /data
VOLUME /data
WORKDIR /config
ENV SUBTHREAD_LISTEN=0.0.0.0:4100 SUBTHREAD_DATABASE=sqlite:///data/subthread.db
EXPOSE 4100
ENTRYPOINT ["/usr/local/bin/subthread"]
CMD ["serve"]
