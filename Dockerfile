# The server, without PyTorch. docs/server.md shows how to run it.
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/zhuyi \
    && /opt/zhuyi/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[serve]"

FROM python:3.11-slim
COPY --from=build /opt/zhuyi /opt/zhuyi
RUN useradd --create-home --uid 1000 zhuyi && install -d -o zhuyi -g zhuyi /data
ENV PATH=/opt/zhuyi/bin:$PATH ZHUYI_HOME=/data
USER zhuyi
WORKDIR /data
VOLUME /data
EXPOSE 5000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:5000/health')"]
ENTRYPOINT ["zhuyi"]
CMD ["serve", "--host", "0.0.0.0"]
