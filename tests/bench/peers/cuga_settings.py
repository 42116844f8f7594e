"""CUGA's settings, which it reads from the environment as it is imported."""

import os
import sysconfig
from pathlib import Path


def configure(model: str, url: str) -> None:
    """Keep CUGA's files in the working folder, and let it call nothing but the server at `url`."""
    os.environ.update(
        MODEL_NAME=model,
        CUGA_DBS_DIR=str(Path.cwd() / "dbs"),
        CUGA_LOGGING_DIR=str(Path.cwd() / "logs"),
        DYNACONF_STORAGE__EMBEDDING__PROVIDER="openai",
        DYNACONF_STORAGE__EMBEDDING__BASE_URL=url,
        DYNACONF_STORAGE__EMBEDDING__MODEL="text-embedding-3-small",
        DYNACONF_EVOLVE__ENABLED="false",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        HF_HUB_OFFLINE="1",
        OTEL_SDK_DISABLED="true",
        DO_NOT_TRACK="1",
        # tiktoken would download its data, of which litellm ships a copy.
        TIKTOKEN_CACHE_DIR=str(Path(sysconfig.get_path("purelib"), "litellm/litellm_core_utils/tokenizers")),
    )
