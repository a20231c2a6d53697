from ._auto import NEGLIGIBLE_SKILL as NEGLIGIBLE_SKILL
from ._backtest import backtest as backtest
from ._fit import PREDICTORS as PREDICTORS
from ._fit import fit as fit
from ._gnn import FamilyNetwork as FamilyNetwork
from ._memoriser import Staircase as Staircase
from ._networks import Perceptron as Perceptron
from ._standardised import Standardised as Standardised
