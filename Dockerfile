# One image holds api, worker and rankloop. Models are fetched on first use,
# into /data.

FROM python:3.12-slim-bookworm AS onnxruntime
# Microsoft's PyPI package carries the library for both amd64 and arm64.
RUN pip install --no-cache-dir --no-deps --target /package onnxruntime==1.24.2 \
    && cp /package/onnxruntime/capi/libonnxruntime.so.* /libonnxruntime.so

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN go build -trimpath -ldflags "-s -w -X rankloop/internal/version.Version=${VERSION}" -o /out/ ./cmd/...

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libstdc++6 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home rankloop
COPY --from=onnxruntime /libonnxruntime.so /usr/local/lib/
COPY --from=build /out/ /usr/local/bin/
ENV RANKLOOP_ONNXRUNTIME=/usr/local/lib/libonnxruntime.so \
    RANKLOOP_LISTEN=0.0.0.0:8080 \
    RANKLOOP_DATA=/data \
    RANKLOOP_CACHE_DIR=/data/cache
USER 10001
WORKDIR /data
EXPOSE 8080
CMD ["api"]
