"""`snakemake --logger lesionflow`: a progress bar and plain messages in place of Snakemake's lines for each job."""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = needs_rulegraph = has_filter = has_formatter = False

    def __post_init__(self) -> None:
        from lesionflow.pipeline.console import Console  # Snakemake imports every plugin, used or not

        settings = self.common_settings
        self.console = Console(settings.dryrun, detailed=settings.verbose or settings.printshellcmds)

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if self.console.shows(
            event and event.value, record.getMessage(), record.levelno >= logging.WARNING, vars(record)
        ):
            print(self.format(record), file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)

    def close(self) -> None:
        self.console.close()
        super().close()
