ARG BUILD_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
ARG VERSION=unknown
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -tags grpcnotrace,testify_yaml_fail -ldflags "-s -w -X main.version=${VERSION}" -o /opera ./cmd/opera

FROM ${BASE_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ansible-core ca-certificates git git-lfs openssh-client tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 10001 opera \
 && install -d -o opera -g opera -m 700 /data
COPY --from=build /opera /usr/local/bin/opera
USER opera
WORKDIR /home/opera
ENV OPERA_DATA=/data LANG=C.UTF-8
VOLUME /data
EXPOSE 8080
# tini reaps the SSH connections and daemons that operations leave behind.
ENTRYPOINT ["tini", "--", "opera"]
CMD ["serve", "--listen", "0.0.0.0:8080", "--behind-proxy"]
