"""From a chain to graphs, and the one executor that runs them for the command line, Python and Dask."""

from .binding import Binding
from .graph import Graph, Node, nodes_of, source
from .inputs import Files
from .measuring import Measures
from .pipeline import Pipeline
from .task import Reached

__all__ = ["Binding", "Files", "Graph", "Measures", "Node", "Pipeline", "Reached", "nodes_of", "source"]
