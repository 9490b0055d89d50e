"""Stored files in an S3-compatible bucket. Boto is slow to import, so settings only name it."""

from typing import Any

from botocore.config import Config
from storages.backends.s3 import S3Storage


class Bucket(S3Storage):
    def __init__(self, **options: Any) -> None:
        config = Config(
            connect_timeout=3,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 3},
            s3={"addressing_style": options.pop("addressing_style")},
            # Many S3-compatible servers refuse the checksums that boto adds by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        super().__init__(**options, client_config=config, max_memory_size=16 * 2**20)
