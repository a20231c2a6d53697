from ._error import quantisation_error as quantisation_error
from ._estimator import FieldClustering as FieldClustering
from ._network import PointsNetwork as PointsNetwork
