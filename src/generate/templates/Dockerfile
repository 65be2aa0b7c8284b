# Put rowcall's Debian package beside this file, then: docker build -t <<name>> .
FROM debian:12-slim
COPY rowcall_*.deb /tmp/
# Add your database's ODBC driver here, if it needs one.
RUN useradd --system --uid 10001 --user-group rowcall \
    && apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/rowcall_*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*

# service.env is left out, so that the image holds no secret.
COPY rowcall.yaml start.sh /service/
ENV ROWCALL_STATE=/var/lib/rowcall/state
VOLUME /var/lib/rowcall
USER 10001
ENTRYPOINT ["sh", "/service/start.sh"]
