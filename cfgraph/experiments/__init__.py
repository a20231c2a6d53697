"""The paper's tables and figures, behind ``cfgraph reproduce``. Nothing here is public."""

from cfgraph.experiments._catalogue import Effort, embeddings, level_mse, synthetic
from cfgraph.experiments._runner import run
from cfgraph.experiments._tables import as_text, table2_as_printed

__all__ = ["Effort", "as_text", "embeddings", "level_mse", "run", "synthetic", "table2_as_printed"]
