"""Choose a command, run it, and turn what goes wrong into one line and an exit code."""

import os
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import grabkit
from grabkit.cli.messages import describe, library_messages, say, usage
from grabkit.cli.process import Exit

app = App(
    name="grabkit",
    help="Cut objects out of photos.",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    print_error=False,
    exit_on_error=False,
)
# Named rather than imported, so that each command loads only what it needs.
app.command("grabkit.cli.cut:cut", help="Cut the object out of a photo.")
app.command("grabkit.cli.edit:edit", help="Select and brush in the browser.")
app.command("grabkit.cli.batch:batch", help="Turn a folder of photos and their boxes into masks.")
app.command("grabkit.cli.evaluate:evaluate", help="Score cuts against a folder of true masks.")


def run(arguments: Sequence[str]) -> Exit:
    """Run a command line in this process."""
    try:
        with library_messages():
            command, bound, _ = app.parse_args(arguments)
            code = command(*bound.args, **bound.kwargs)
    except CycloptsError as error:
        say(usage(error))
        return Exit.USAGE
    except grabkit.NoObjectWarning:
        say("found no object, so nothing was written; try a closer --box, or --foreground marks")
        return Exit.NO_OBJECT
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        return Exit.FAILED
    except Exception as error:
        if os.environ.get("GRABKIT_TRACEBACK"):
            raise
        say(describe(error))
        return Exit.FAILED
    return code if isinstance(code, Exit) else Exit.DONE
