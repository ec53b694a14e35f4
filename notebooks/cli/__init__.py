"""The `bilink` command."""

import io
import sys
from typing import Any

import click

from bilink import __version__
from bilink.notebooks.cli.commands import notebooks, report
from bilink.notebooks.cli.project_command import project


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Print refusals as a message, with no traceback."""
        if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the labels' letters
            sys.stdout.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly when the reader, such as head, has left
            raise
        except (ValueError, TypeError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("Out of memory. Use fewer agents or events.") from None


@click.group(
    cls=_Commands,
    commands=[project, report, notebooks],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="bilink")
def main() -> None:
    """Exact tests of which ties in two-mode data are more than chance.

    \b
    Try it on a simulated parliament:
      bilink project parliament --null peers-present --opposing yes no
    """
