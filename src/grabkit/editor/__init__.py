"""The browser editor behind `grabkit edit`: a local server, and the page in static/."""

from grabkit.editor.server import Editor

__all__ = ["Editor"]
