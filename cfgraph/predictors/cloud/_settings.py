"""The numbers that steer :func:`~cfgraph.fit_points`, each with its reason.

Lengths are in standard deviations of the whitened cloud, and likelihoods in nats for each point.
A budget (a count of points, starts or steps) trades time against the rate of recovery. Unless its
comment says more, a number was set by trial on systems like those of ``benchmarks/clouds.py``, with
other seeds, and that benchmark is the test of a change. The few numbers that are compiled into a
loop stand beside the loop.
"""

from typing import NamedTuple


class Resolution(NamedTuple):
    """How much of a cloud a collage sees."""

    points: int
    #: The components of the mixture that stands for the cloud's density, and their least width.
    components: int
    blur: float


# The points that are read

#: The most points that are read, searched, and held out, at an effort of 1. They bound the time.
MOST_READ, MOST_SEARCHED, MOST_HELD = 8000, 2000, 1500
#: One point in so many is held out, unless there are too few for a test to tell anything.
HELD_ONE_IN, FEWEST_TESTED = 3, 100
#: The most maps, as in Menger's sponge, and the number past which they are added only if they pay.
MOST_MAPS, USUAL_MAPS = 20, 8
#: A map has up to 13 parameters, so it needs about as many points.
POINTS_PER_MAP = 10
#: The neighbour whose distance tells the density at a point. Nearer ones are noisier.
NEIGHBOUR = 8
#: A column is a function of the others if they leave this share of its spread: six digits' worth.
FLAT = 1e-5
#: A direction this much thinner than the widest may be nothing but noise. It is, if shuffling it
#: moves so many neighbours away by under this score (over the root of the number of points), and if
#: its entropy is above this. A Gaussian has entropy 1.42, and rounding errors have 1.24.
THIN, NOISE_NEIGHBOURS, NOISE_SCORE, NOISE_ENTROPY = 0.1, 4, 1.5, 1.1
#: The share of points that is left out when a subspace is sought, as they may be outliers, and the
#: size of a singular value, beside the largest, that is only the error of floating point.
TRIMMED, ROUNDING = 0.05, 1e-12
#: A lattice is crowded if most points have a neighbour within so many steps: in an adjacent cell.
CROWDED = 2
#: A point is an outlier if its neighbour is this many times further than for all but this share of
#: the points, and further than this share of the cloud's width, so that light copies are kept.
LONELY_FACTOR, LONELY_SHARE, LONELY_GAP = 3, 0.1, 0.3

# Systems of maps

#: The largest rate of contraction. Fractint's slowest map, in its swirl, has 0.92.
SLOWEST = 0.96
#: Steps of the chaos game that are thrown away. At the slowest rate they shrink the start by 1e-9.
BURN_IN = 500
#: A map that squeezes some direction this far is flat: thinner than any collage can show.
FLAT_MAP = 0.01
#: It is a sliver if it has under this weight. Stems have up to 0.05; a heavy flat map is the shape.
MINOR = 0.15
#: A map that explains fewer points than this explains nothing, since any map can reach one point.
FEWEST_EXPLAINED = 2

# The collage

#: Coarse collages have few local optima. Rounds take them in turn, since each has other ones.
COARSE = (Resolution(512, 16, 0.25), Resolution(768, 12, 0.15), Resolution(640, 24, 0.2))
#: Fine enough to tell a map's orientations apart, and to tell a dominant map from the identity.
FINE, SHARP = Resolution(1280, 48, 0.12), Resolution(1024, 128, 0.04)
#: The density of points that no copy explains. It bounds what one outlier can cost.
BACKGROUND = 1e-5
#: The largest ``|det A|``. Maps near the identity explain any cloud, and would trap the search.
LARGEST_VOLUME = 0.6
#: The mixture for the cloud's density: the fewest points for each component, and its steps of EM.
POINTS_PER_COMPONENT, DENSITY_STEPS = 8, 10
#: No squared gap counts for more than this many times the mean when components are seeded, which
#: keeps them off outliers. No variance is this many times below the mean, so none collapses.
DENSITY_SPREAD = 4

# The moves of the local search

#: The orientations that are tried for a map, by dimension. EM finds one only from nearby.
ORIENTATIONS = {1: 4, 2: 20, 3: 96}
#: They are the first of so many that are picked, far apart, from so many random ones.
SPREAD_ORIENTATIONS, RANDOM_ORIENTATIONS = 256, 2048
#: Successive halving: the steps of EM in each stage, after which one start in so many goes on.
HALVING_STEPS, HALVING_RATE = (5, 8, 12), 4
#: Steps of EM on all the maps: after a move, after adding a map, and after reorienting one.
EM_STEPS, EM_STEPS_ADDED, EM_STEPS_REORIENTED = 12, 4, 2
#: The local search ends after so many moves in a row that each gain under this. It is less patient
#: on a folded cloud, and least on the first pass through the numbers of maps.
PATIENCE, PATIENCE_FOLDED, PATIENCE_FIRST, SMALL_GAIN = 10, 8, 4, 0.02
#: The random partitions from which a restart takes the best.
RESTART_PARTITIONS = 12
#: A partition is so many steps of k-means, on so many points for each part, in a metric that is
#: distorted by this much. It is rough on purpose, so that the starts differ.
KMEANS_STEPS, KMEANS_POINTS, KMEANS_DISTORTION = 3, 48, 0.4
#: Added to the memberships and to the covariance of a part, so that none is empty or singular.
RIDGE = 1e-3
#: The range of radii of the patch on which a new map is laid: the likely sizes of a copy.
PATCH_RADII = (0.4, 1.5)
#: A point concerns a move if the maps that move have this responsibility for it.
CONCERNED = 0.03
#: Starts are compared on a quarter of the points for each map, in whole blocks for the processor's
#: vectors. A new map may lie anywhere, so it gets more points, and a sliver has few of its own.
SUBSET_ONE_IN, BLOCK, POINTS_ADDED, POINTS_SLIVER = 4, 32, 320, 640
#: A point is missed if the copies fall this far short there. So many count as missed in any case.
MISSED, FEWEST_MISSED = 0.85, 8
#: The starts for a nearly flat map, and their width, length and weight: about a fern's stem.
SLIVER_STARTS, SLIVER_WIDTH, SLIVER_LENGTH, SLIVER_WEIGHT = 192, 0.02, 0.2, 0.05

# Homotheties

#: The runs of k-means for each number of maps, and the steps of each.
HOMOTHETY_STARTS, LLOYD_STEPS = 3, 8
#: The numbers of maps that are polished. K maps also peak as their K² children, so one is too few.
HOMOTHETY_PEAKS = 2
#: Fitted maps count as homotheties if no entry is further off than this: a few standard errors.
HOMOTHETY_ERROR = 0.05

# Repairs

#: A point is uncovered if the copies are further off than this neighbour. With the second, a
#: twelfth of a fern's points were uncovered by chance.
COMPANY = 4
#: The reaches of single linkage, in median gaps. A flat copy is very uneven: a tree's trunk needed
#: the longest.
PATCH_REACHES = (4, 12, 36)
#: The fewest points in a patch. Only the foot of a fern's stem stands clear of its leaves.
SMALLEST_PATCH = 4
#: The orientations of the new map that are compared by their likelihood.
REPAIR_STARTS = 4
#: The noise that is added when slid maps are compared: under the width of a fern's leaflet.
SLIDE_NOISE = 0.015
#: The slid maps that are polished. Before that, the right one is often only second or third.
SLIDE_STARTS = 3
#: The orientations that are tried for a flat map. The polish turns one by only a few degrees.
SLIVER_ORIENTATIONS = 48

# Dominant maps

#: A map with this weight is dominant. Fractint's have 0.75 to 0.91, and a fern's is taken to start.
DOMINANT, DOMINANT_GUESS = 0.7, 0.85
#: Its starts have a ratio in this range, above which a map is taken for the identity.
DOMINANT_RATIOS = (0.7, 0.92)
#: The starts, and their weight. Half turn any way, and half lie this near to no turn, as a fern's.
DOMINANT_STARTS, DOMINANT_WEIGHT, DOMINANT_JITTER = 128, 0.8, 0.06
#: Mass piles up at its fixed point, so that is sought among the densest of each so many points.
DENSEST_ONE_IN = 100
#: The weight of the blurred cloud that stands in for the other maps meanwhile.
STAND_IN_WEIGHT = 0.15
#: The steps of EM in each stage, after which so many starts go on.
DOMINANT_STEPS, DOMINANT_LEADERS = (6, 20), 16
#: The most times that the map is undone. Errors grow each time, so only points that needed few are
#: kept, but at least this share of all. Points that fly off are stopped at this distance.
MOST_FOLDS, TRUSTED_FOLDS, FOLDED_SHARE, FAR_OFF = 9, 6, 0.25, 50
#: The fresh starts in each round from the leader's dominant map. On a fern, one in three succeeds.
REFOLDS = 3

# The rounds of the search

#: The most rounds, and how many in a row may gain under so much before the search ends.
ROUNDS, IDLE_ROUNDS, IDLE_GAIN = 10, 4, 0.025
#: A close fit gets one idle round, or this many if a dominant map may hide the others' faults.
IDLE_ROUNDS_DOMINANT = 3
#: A fit is close if its divergence is under this, less so many times its error, 1 / sqrt(points).
CLOSE, CLOSE_ERRORS = 0.1, 2
#: Homotheties are kept if their divergence is under this. Right ones are close after one polish.
NEARLY_CLOSE = 0.3
#: Past the usual number, two more maps pay if BIC gains this: four times a gain that is idle.
PAYS = 0.1
#: A divergence above this, over the rounds so far, is hopeless, unless each round gains so much.
HOPELESS, BRISK_GAIN = 1.3, 0.2
#: The divergence is estimated from this nearest neighbour to `NEIGHBOUR`, in so many samples.
NEAREST, DIVERGENCE_SAMPLES = 3, 2
#: A fern has this many maps. With more than that, one map may have been found as its children.
FEW_MAPS = 4
#: The share of outliers that the tails of the copies can account for. More suggest a missing map.
FEW_OUTLIERS = 0.004
#: Beyond BIC, each map must earn this share of the model's gain over a Gaussian, since a cut set
#: favours some numbers of maps by that much.
CUT_BIAS = 0.02
#: A candidate is polished on so many copies for so many steps, or more with a dominant map.
CANDIDATE_COPIES, CANDIDATE_STEPS, CANDIDATE_STEPS_DOMINANT = 800, 8, 16
#: With a flat map, or one this light beside a dominant one, the noise is held above this. Otherwise
#: the likelihood of one sliver could outweigh every fault in the other maps.
LIGHT, SLIVER_NOISE = 0.03, 0.004
#: The noise is at that floor if it is within this share of it.
AT_FLOOR = 0.01

# The polish

#: The copies in the last cut set, for each point. More would show nothing that the points do.
COPIES_PER_POINT = 4
#: The first cut set's copies, the factor from each to the next, and the most cut sets.
FIRST_COPIES, COPIES_GROWTH, MOST_CUTS = 200, 4, 12
#: The first guess at the noise, which is about the collage's error, and at the share of outliers.
FIRST_NOISE, FIRST_OUTLIERS = 0.06, 0.01
#: The least noise, the least weight, and the range of the share of outliers. From 0 none recovers.
QUIETEST, LIGHTEST, OUTLIER_RANGE = 1e-6, 1e-4, (1e-4, 0.5)
#: Outliers have the density ``(1 + r² / spread) ** -power / volume ** (d / 2)``: wide, with heavy
#: tails, and of mass about 1.
OUTLIER_SPREAD, OUTLIER_POWER, OUTLIER_VOLUME = 4, 3, 6
#: A cut set is a smear if so many copies reach each point and it gains under this on the last.
SMEARED, SMEARED_GAIN = 60, 0.005
#: The factor by which the noise is raised while a finer cut set scores worse than the last.
LOUDER = 3
#: The last cut set is made again if the noise's volume fell by this factor, or it gained this much.
QUIETER, RECUT_GAIN = 8, 0.3
#: The steps on one cut set. They end at a total gain of this: that of one useless parameter.
POLISH_STEPS, CONVERGED = 12, 0.5
#: Levenberg-Marquardt damping, for the directions in which the points say nothing.
DAMPING = 1e-8
#: The stride doubles if a step gains this share of its linear forecast (a parabola gives half), and
#: is divided by so much if it loses. It stays in this range.
GOOD_STEP, BACKTRACK, STRIDES = 0.7, 3, (0.02, 8)
#: Maps with no limit are shrunk by this factor, up to so many times.
SHRINK, MOST_SHRINKS = 0.95, 200

# The verdict

#: A rule must be this many times nearer than every rival, and by this many standard errors (1%,
#: one-sided). Few clouds with no rule come near 1 at all, so false claims are rarer than that.
#: The margin is thin: grids of blobs reached 1.01, grids of filled squares can pass 1.02, and two
#: true maps under 1% of noise had as little as 1.02.
NEARER, SURE = 1.02, 2.3
#: With fewer held-out points than this, a lead that may be chance leaves the question open.
ENOUGH_HELD = 200
#: The blurs that are tried, in units of the distance to `NEIGHBOUR`, and the widest that is used.
BLURS, WIDEST_BLUR = (0.1, 0.2, 0.35, 0.6, 1, 2, 5, 15), 1.5
#: The sizes of samples, as multiples of the cloud's: to choose the blur, and to compare.
FEW_SAMPLES, MANY_SAMPLES = 6, 32
#: The sizes of the Gaussian mixtures that are tried. Each is half as large again as the last, so
#: one is little above any number of blobs. Then their steps of EM, and their least width.
MIXTURE_SIZES, MIXTURE_STEPS, MIXTURE_FLOOR = (4, 8, 12, 18, 28, 42, 64), 15, 1e-4
#: So many levels of layout are no rule: a 4 x 4 grid of blobs is two levels of four maps.
LEVELS_OF_LAYOUT = 2
#: A ball with no point of the cloud is a void if the model expects so many there. With 8, a cloud
#: of 2,000 has about one by chance, which in thin dust is wide enough to refuse the right maps.
VOID = 16
#: A point is missed if the model is this many times further off than its second neighbour.
APART = 3
#: The most fault in a rule, where 1 is as far from the truth as the cloud is. Right maps had under
#: 0.02 on random systems, and 0.42 on a fern's picture whose frame cuts off a tip. A fern with one
#: wrong map had over 1.
MOST_FAULT = 0.75
