# From the repository's root: docker build -f configs/Dockerfile -t keepwell .

FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY keepwell keepwell
# uv can pick torch's CPU build, which spares the image several gigabytes of CUDA.
RUN pip install --no-cache-dir "uv>=0.8,<1" \
    && python -m venv --without-pip /opt/keepwell \
    && uv pip install --no-cache --compile-bytecode --python /opt/keepwell \
        --torch-backend cpu --constraints constraints.txt ".[postgres]"

FROM python:3.11-slim
COPY --from=build /opt/keepwell /opt/keepwell
RUN useradd --uid 10001 --create-home keepwell \
    && install -d -o keepwell -g keepwell -m 700 /var/lib/keepwell /var/cache/keepwell
ENV PATH=/opt/keepwell/bin:$PATH \
    KEEPWELL_HOME=/var/lib/keepwell \
    KEEPWELL_CACHE=/var/cache/keepwell \
    HF_HOME=/var/cache/keepwell/hub
USER 10001
EXPOSE 8765
# A first start downloads and prepares the models.
HEALTHCHECK --interval=10s --timeout=8s --start-period=15m \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8765/readyz')"]
ENTRYPOINT ["keepwell"]
CMD ["serve", "--http", "--host", "0.0.0.0", "--port", "8765"]
