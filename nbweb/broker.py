"""The embedded broker: Kombu's folder of messages, made safe against half-written files."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Only fan-out needs Kombu's control files, which a killed process can leave unreadable.
    supports_fanout = False

    def _put(self, queue: str, message: Any, **options: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        draft.write_text(dumps(message), encoding="utf-8")
        draft.replace(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
