# From the repository's root: docker build -f docker/Dockerfile -t es-cmrm .
FROM python:3.14-slim AS build
COPY . /src
RUN python -m venv /opt/es-cmrm && /opt/es-cmrm/bin/pip install --no-cache-dir "/src[aws,jxl,s3,video]"

FROM python:3.14-slim
RUN useradd --uid 1000 --no-create-home --home-dir /data es-cmrm \
    && install -d -o es-cmrm -g es-cmrm /data
COPY --from=build /opt/es-cmrm /opt/es-cmrm
ENV PATH=/opt/es-cmrm/bin:$PATH \
    ES_CMRM_HOME=/data/home \
    XDG_CACHE_HOME=/data/cache
USER 1000:1000
VOLUME /data
WORKDIR /data
ENTRYPOINT ["es-cmrm"]
CMD ["--help"]
