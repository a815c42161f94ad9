"""Thresholds from true labels: checked arrays in, thresholds out."""

from .aim import fit_aimed
from .ascent import coordinate_ascent
from .calibration import Calibration, bin_log_odds, common_curve
from .grid import grid_thresholds, value_of
from .guarantee import Certificate, certified_thresholds
from .histogram import Histogram
from .misses import Miss, find_misses, is_unmet
from .per_label import LabelSearch, best_label_thresholds
from .placement import just_above, place_between, with_clear_never
from .pool import Pool, counts_by_label, unlisted_rates
from .ranking import near_column_top
from .shared import ascend_shared
from .stream import Sketch, StandIn
from .sweep import TOLERANCE, best_cut, best_threshold, threshold_curve
from .validation import choose_shrinkage
