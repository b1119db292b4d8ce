"""An event log from another tool, as a log of ours. See docs/importing.md."""

from simreel.log.importing.choices import Choices
from simreel.log.importing.importer import IMPORT_ID, Imported, import_csv

__all__ = ["IMPORT_ID", "Choices", "Imported", "import_csv"]
