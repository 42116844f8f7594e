"""A built plugin's exports. Importing this runs the plugin's source, as the builder's `plan.json` says.

componentize-py finds `Tools` and `Policy` by name.
"""

import gc
import json
import sys
from pathlib import Path

from terret import _host, _policy, _tool

from . import archive, host
from .interfaces import Policy, Tools
from .loading import Loading, import_common_modules

__all__ = ["Policy", "Tools"]

_STAGE = Path(__file__).parent.parent
_SOURCE, _SIBLINGS, _PACKAGES = (str(_STAGE / name) for name in ("plugin-source", "plugin-siblings", "plugin-packages"))


def _load() -> None:
    """Answers in `report.json` and raises, which spares the snapshot, if the source fails or is not as planned."""
    plan = json.loads((_STAGE / "plan.json").read_text())
    report = _STAGE / "report.json"
    loading = Loading(plan["source"], plan["files"])
    try:
        # `importlib.metadata` looks on the path.
        sys.path.append(_PACKAGES)
        archive.install([_SIBLINGS, _PACKAGES, _SOURCE])
        loading.run_source(plan["module"], _SOURCE)
        loading.import_all(plan["imports"])
        import_common_modules()
        loading.check_definitions()
        loading.prepare_event_loop()
    except BaseException as error:
        report.write_text(json.dumps({"problem": loading.describe(error)}))
        raise RuntimeError("the source failed to load") from None
    exports = [name for name, found in (("tools", _tool.registered), ("policy", _policy.registered)) if found]
    if exports != plan["exports"]:
        report.write_text(json.dumps({"exports": exports}))
        raise RuntimeError("the source defines other exports than were planned")


_load()
_host.current = host.Wasm()
# A collection during a call would otherwise write to, and so copy, most pages of the snapshot.
gc.collect()
gc.freeze()
