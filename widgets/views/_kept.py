"""A widget leaves a picture of its last state in the notebook.

JupyterLab shows an error, not the next best form, for a widget whose kernel has gone. The picture
is therefore an output of its own. A live widget hides it, and it hides that error.
"""

import asyncio
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from bilink.widgets.views._picture import Picture

QUIET_SECONDS = 0.8
_PAGE = """<div class="bilink-kept bilink-kept-{token}"><style>
.jp-OutputArea-child:has(+ * .bilink-kept):not(:has(.bilink-view, .bilink-panel)) {{display: none}}
</style><img src="data:image/png;base64,{png}" alt="{name}" width="{width}" style="max-width: 100%">
<p><small>A picture of this {name} as it last stood. Run the cell to use it.</small></p></div>"""


class Kept:
    """Goes before a widget's class, and is told of changes by `_keep_picture`."""

    model_id: str
    _loop: asyncio.AbstractEventLoop | None = None
    _timer: asyncio.TimerHandle | None = None

    def picture(self) -> Picture:
        raise NotImplementedError

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        (data, metadata), (image, size) = self._live(), self.picture()._repr_mimebundle_()
        return data | image, metadata | size

    def _ipython_display_(self) -> None:
        kernel = getattr(get_ipython(), "kernel", None)
        request = kernel.get_parent().get("content", {}) if kernel else {}
        # A batch run takes no input, and saves its widgets' state along with them.
        attended = request.get("allow_stdin", False)
        data, metadata = self._live() if attended else self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)
        if attended:
            self._loop = asyncio.get_event_loop()
            self._show_picture(update=False)

    def _live(self) -> tuple[dict[str, Any], dict[str, Any]]:
        bundle = super()._repr_mimebundle_()  # type: ignore[misc]
        return bundle if isinstance(bundle, tuple) else (bundle, {})

    def _keep_picture(self, _: object = None) -> None:
        """Renew the picture once the changes, which may come on any thread, have paused."""

        def wait(loop: asyncio.AbstractEventLoop) -> None:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(QUIET_SECONDS, self._show_picture)

        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(wait, self._loop)

    def _show_picture(self, update: bool = True) -> None:
        data, metadata = self.picture()._repr_mimebundle_()
        about = {"token": self.model_id, "name": type(self).__name__, **metadata["image/png"]}
        data["text/html"] = _PAGE.format(png=data["image/png"], **about)
        display(data, metadata=metadata, raw=True, display_id=self.model_id, update=update)
