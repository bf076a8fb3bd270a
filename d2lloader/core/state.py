"""Where a loader has got to, and the few numbers that let another go on from there (lesson 13)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from d2lloader.arguments import whole_number
from d2lloader.samplers.batches import Plan

STATE_FORMAT = 1


@dataclass
class Place:
    """An epoch, and how many of its batches have been delivered."""

    epoch: int
    position: int = 0
    plan: Plan | None = None  # once the epoch has begun
    checksum: int | None = None  # of that plan, in a place that was loaded


class Progress:
    """Two places, because leaving a loop early ends its epoch but can still be resumed from."""

    def __init__(self) -> None:
        self.coming = Place(0)  # where the next pass starts
        self.reached = self.coming  # where the latest one is, which a saved state holds

    def set_epoch(self, epoch: int) -> None:
        # Loops often call this before every epoch, and that must not undo a resume.
        if whole_number("epoch", epoch, minimum=0) != self.coming.epoch:
            self.coming = Place(int(epoch))
        self.reached = self.coming

    def begin(self, plan: Plan | None) -> Place:
        if plan is not None and self.coming.checksum not in (None, plan.checksum):
            raise ValueError(
                f"epoch {self.coming.epoch} has another order than when the state was saved, so "
                "resuming would repeat some samples and miss others. Make the sampler as it was "
                "then, with the same seed and epoch; or start the next epoch with set_epoch."
            )
        self.reached = replace(self.coming, plan=plan)
        return self.reached

    def count_epoch(self, began_at: Place) -> None:
        """Move on to the next epoch, unless the caller has already chosen another."""
        if self.coming is began_at:
            self.coming = Place(began_at.epoch + 1)

    def state(self, seed: int, rank: int, settings: dict[str, Any]) -> dict[str, Any]:
        place = self.reached
        checksum = place.checksum if place.plan is None else place.plan.checksum
        return {
            "format": STATE_FORMAT,
            "seed": seed,
            "epoch": place.epoch,
            "position": place.position,
            "rank": rank,
            "checksum": checksum if place.position else None,
            "settings": settings,
        }

    def load(self, state: Any, rank: int, settings: dict[str, Any]) -> None:
        _check_state(state, settings)
        if state["carried"] and state["rank"] != rank:
            raise ValueError(
                f"the state holds what rank {state['rank']} rolled over from its sampler. "
                "With this sampler and policy, save and load a state on each rank."
            )
        # Any rank may load any rank's state, but only that rank has planned the same batches.
        checksum = state["checksum"] if state["rank"] == rank else None
        self.coming = self.reached = Place(state["epoch"], state["position"], checksum=checksum)


def _check_state(state: Any, settings: dict[str, Any]) -> None:
    remedy = "Pass what a d2lloader DataLoader's state_dict() returned."
    if not isinstance(state, Mapping) or "format" not in state:
        raise ValueError(f"this {type(state).__name__} is not a loader's state. {remedy}")
    if state["format"] != STATE_FORMAT:
        raise ValueError(
            f"the state has format {state['format']!r}, and this d2lloader reads only "
            f"{STATE_FORMAT}. Upgrade d2lloader."
        )
    whole = all(
        type(n) is int and n >= 0 for n in map(state.get, ["seed", "epoch", "position", "rank"])
    )
    parts = isinstance(state.get("settings"), Mapping) and isinstance(state.get("carried"), list)
    if not (whole and parts and "checksum" in state):
        raise ValueError(f"the state is incomplete or damaged. {remedy}")
    for name, value in settings.items():
        if (saved := state["settings"].get(name)) != value:
            raise ValueError(
                f"the state was saved with {name}={saved!r}, but this loader has {name}={value!r}, "
                "so its batches would be different ones. Make the loader as it was, or start a "
                f"fresh epoch with seed={state['seed']} and set_epoch({state['epoch'] + 1})."
            )
