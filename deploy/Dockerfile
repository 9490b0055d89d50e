# From the top of the checkout: docker build -f deploy/Dockerfile -t nbweb .
FROM python:3.12-slim

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[s3]" \
    && useradd --system --uid 10001 --create-home nbweb \
    && install -d -o nbweb -m 700 /data

USER nbweb
# Numba cannot keep its compiled code beside the package, which belongs to root.
ENV NBWEB_DATA=/data NUMBA_CACHE_DIR=/data/cache/numba HF_HOME=/data/cache/huggingface PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["nbweb"]
CMD ["serve", "--host", "0.0.0.0"]
