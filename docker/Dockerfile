FROM python:3.12-slim

WORKDIR /source
COPY . .
# Torch comes first and from its makers' CPU builds, which spares the image several gigabytes of CUDA.
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend cpu --constraint constraints.txt . \
    && useradd --create-home --uid 1000 fauxward \
    && install -d -o fauxward -m 700 /workspace

USER fauxward
WORKDIR /workspace
ENV FAUXWARD_WORKSPACE=/workspace HF_HOME=/workspace/hub
VOLUME /workspace
ENTRYPOINT ["fauxward"]
CMD ["--help"]
