"""From steps to a graph, and the one executor that runs it for the command line, Python and Dask."""

from .graph import Graph, Node, chained, source
from .layers import Decoded
from .pipeline import Pipeline, Processed

__all__ = ["Decoded", "Graph", "Node", "Pipeline", "Processed", "chained", "source"]
