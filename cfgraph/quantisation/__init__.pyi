from ._error import quantisation_error as quantisation_error
from ._estimator import FieldClustering as FieldClustering
from ._local import LocalRule as LocalRule
from ._network import CodebookNetwork as CodebookNetwork
from ._version_1 import PointsNetwork as PointsNetwork
