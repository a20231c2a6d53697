"""Saying in plain words whether a tree has a rule, and what to do if it has none."""

from __future__ import annotations

import math

import cfgraph as cg

#: A level is supported by the points if its nodes have this many each, on average.
_POINTS_A_NODE = 5


def print_test(
    seen: cg.Hierarchy, field: cg.Field, predictor: str, *, seed: int, device: str | None
) -> bool:
    """Print how well rules predict the last observed level. Returns whether a rule was found."""
    from cfgraph.predictors import ENOUGH_LIFT

    lift = math.nan
    if seen.depth >= 2:
        report = cg.backtest(seen, ["average", "affine", "gp", predictor], seed=seed, device=device)
        print(f"Backtest: levels 0-{seen.depth - 1} seen, level {seen.depth} predicted")
        print(report.to_string(float_format="{:.4g}".format))
        print("Even noise has skill. It is lift that tells a rule from noise; 1 is perfect.")
        lift = report.loc[predictor, "lift"]
    if field.verdict is not None:
        print(f"On levels 0-{seen.depth}, auto chose {field.predictor}: {field.reason}.")
        print(field.verdict)
        return bool(field.verdict)
    if predictor == "resample":
        print(
            f"Levels past {seen.depth} are drawn at random like those above, and are no prediction."
        )
    elif math.isnan(lift):
        print("Rule untested. A backtest takes two observed levels.")
    elif lift < ENOUGH_LIFT:
        print(
            f"No rule found. The lift of {predictor} is {lift:.2f}, and a rule needs {ENOUGH_LIFT}."
        )
    else:
        print(f"The lift of {predictor} is {lift:.2f}, which suggests a rule; auto tests it fully.")
    return lift >= ENOUGH_LIFT


def print_advice(n_points: int, k: int, observed: int) -> None:
    """Say that the grown levels are made up, and name the two honest ways to go deeper."""
    from cfgraph.tree import depth_of_width

    supported = max(depth_of_width(n_points / _POINTS_A_NODE, k), 1)
    print(
        f"Levels past {observed} are not a prediction: nothing in your data bears them out, and "
        "their nodes have observed = false.\n"
        f"These points support about {supported} real level{'s' if supported > 1 else ''}: use "
        f"--observed {supported} --depth {supported}. For made-up detail with the statistics of "
        "your data, use --predictor resample."
    )
