# Build from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.12-slim AS build
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY backend /source/backend
COPY labeling_config /source/labeling_config
RUN python -m venv /opt/callsift \
    && /opt/callsift/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[studio]"

FROM python:3.12-slim
COPY --from=build /opt/callsift /opt/callsift
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --create-home --uid 1000 callsift \
    && install -d -o callsift /workspace /cache /label-studio
USER 1000
WORKDIR /workspace
ENV PATH=/opt/callsift/bin:$PATH \
    CALLSIFT_WORKSPACE=/workspace/callsift \
    CALLSIFT_CACHE_DIR=/cache \
    NUMBA_CACHE_DIR=/cache/numba
ENTRYPOINT ["callsift"]
CMD ["serve"]
