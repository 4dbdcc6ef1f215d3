"""The formats that hold sensor readings, in the order in which they are tried."""

from collections.abc import Sequence

from memwell.connectors.formats import DocumentFormat, Format, LineFormat
from memwell.connectors.sensors import documents, influx, table

SENML = DocumentFormat("senml", documents.matches_senml, documents.read_document)
JSON = DocumentFormat("sensor-json", documents.matches_document, documents.read_document)
JSON_LINES = LineFormat("sensor-jsonl", documents.matches_lines, documents.JsonLinesParser)
INFLUX = LineFormat("influx", influx.matches, influx.InfluxParser)
CSV = LineFormat("csv", table.matches, table.TableParser)

FORMATS: Sequence[Format] = (SENML, JSON, JSON_LINES, INFLUX, CSV)
