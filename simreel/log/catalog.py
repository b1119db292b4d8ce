"""All that a view knows of a log's model: its places, and the effect of each type of event."""

import json
from functools import cached_property
from typing import NamedTuple, Self

from simreel import _kernel
from simreel._kernel import answer_types
from simreel._kernel.answer_types import DetourReason, Effect, Place, PlaceKind
from simreel.model.subject import default_label
from simreel.portable.spec import Json


class Meaning(NamedTuple):
    """What the events of one type mean, with their places by name."""

    effect: Effect
    place: str
    keeps: bool
    why: DetourReason | None
    at: str | None
    is_lost: bool


class Catalog(answer_types.Catalog):
    """The kernel's catalog, with its parts by name."""

    @classmethod
    def of(cls, header: Json) -> Self:
        """Return the catalog of any log's header. Raises KernelError if that is not sound."""
        return cls.model_validate_json(_kernel.catalog(json.dumps(header)))

    def _places_of(self, kind: PlaceKind) -> dict[str, Place]:
        return {place.name: place for place in self.places if place.kind == kind}

    @cached_property
    def sources(self) -> dict[str, Place]:
        """Its sources, by name."""
        return self._places_of("source")

    @cached_property
    def stations(self) -> dict[str, Place]:
        """Its stations, by name."""
        return self._places_of("station")

    @cached_property
    def exits(self) -> dict[str, Place]:
        """Its exits, by name."""
        return self._places_of("exit")

    @cached_property
    def resources(self) -> dict[str, Place]:
        """Its resources, by name."""
        return self._places_of("resource")

    @cached_property
    def indices(self) -> dict[str, int]:
        """The index of each place, by its name."""
        return {place.name: index for index, place in enumerate(self.places)}

    @cached_property
    def levels(self) -> dict[str, Place]:
        """Its levels, by name."""
        return self._places_of("level")

    @cached_property
    def labels(self) -> dict[str, str]:
        """The display text that the log itself holds. Only a traced or imported log has any."""
        return {place.name: place.label or place.name for place in self.places if self.is_recorded}

    @cached_property
    def default_labels(self) -> dict[str, str]:
        """Display text for every place, for when there is no model file to give it."""
        return {place.name: default_label(place.name) for place in self.places} | self.labels

    @cached_property
    def meanings(self) -> dict[str, Meaning]:
        """What each type of event means, by its name."""
        names = [place.name for place in self.places]
        return {
            event.name: Meaning(
                event.effect,
                names[event.place],
                event.keeps,
                event.detour.why if event.detour else None,
                names[event.detour.at] if event.detour else None,
                event.is_lost,
            )
            for event in self.events
        }

    @cached_property
    def _types_by_names(self) -> dict[tuple[str, str | None], int]:
        return {
            (
                self.places[each.source].name,
                None if each.class_index is None else self.classes[each.class_index],
            ): index
            for index, each in enumerate(self.item_types)
        }

    @property
    def has_parallel_work(self) -> bool:
        """Whether an item can be at several stations at once."""
        return any(event.effect == "fork" or event.keeps for event in self.events)

    def is_gap(self, station: str) -> bool:
        """Return whether a station stands for the time that a recorded item spends at none."""
        place = self.stations[station]
        return self.is_recorded and place.is_unlimited and (place.label or "").startswith(("after ", "new "))

    def type_of(self, first_event: Json) -> int:
        """Return the index of an item's type, which is its source and its class."""
        return self._types_by_names[self.source_of(first_event), first_event.get("class")]

    def priority(self, item_type: int, station: str) -> float:
        """Return the priority of one type of item at a station."""
        own = self.stations[station].priorities
        return own[item_type] if own else self.places[self.item_types[item_type].source].priority

    def source_of(self, first_event: Json) -> str:
        """Return the name of an item's source. Its first event names that only when there are several."""
        return str(first_event.get("source") or self.places[0].name)
