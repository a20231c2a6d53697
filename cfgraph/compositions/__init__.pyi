from ._budget import Budget as Budget
from ._budget import budget as budget
from ._build import build_network as build_network
from ._composition import Composition as Composition
from ._composition import as_composition as as_composition
from ._nesting import Node as Node
from ._network import Network as Network
from ._rollout import rollout_bound as rollout_bound
