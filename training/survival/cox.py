"""A Cox model, as the yardstick that a network must be held against."""

import numpy as np
from scipy import optimize

from training.survival.cohort import Cohort

# On inputs as the networks get them, this shrinks about as much as their penalty does.
RIDGE = 10.0


def cox_weights(rows: np.ndarray, cohort: Cohort, ridge: float = RIDGE) -> np.ndarray:
    """The log hazard ratios, by penalised partial likelihood with Breslow's ties and a baseline for each hospital."""
    same_hospital = cohort.is_auxiliary[cohort.died, None] == cohort.is_auxiliary
    at_risk = (same_hospital & (cohort.days[cohort.died, None] <= cohort.days)).astype(float)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_hazards = rows @ weights
        log_hazards -= log_hazards.max()
        hazards = np.exp(log_hazards)
        totals = at_risk @ hazards
        expected_deaths = hazards * (at_risk.T @ (1 / totals))
        value = np.log(totals).sum() - log_hazards[cohort.died].sum() + ridge * (weights @ weights) / 2
        return float(value), rows.T @ (expected_deaths - cohort.died) + ridge * weights

    return np.asarray(optimize.minimize(cost, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x)
