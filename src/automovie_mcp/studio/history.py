"""Undo and redo, over values that never change."""

from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

STEPS = 500


@dataclass(frozen=True)
class Step(Generic[T]):
    label: str
    before: T
    after: T


class History(Generic[T]):
    def __init__(self, value: T) -> None:
        self.value = value
        self.done: deque[Step[T]] = deque(maxlen=STEPS)
        self.undone: list[Step[T]] = []
        self._gesture: str | None = None

    def change(self, label: str, value: T, gesture: str | None = None) -> None:
        """Record a step. Changes in a row that name the same gesture are one step."""
        before = self.value
        if value == before:
            return
        if gesture is not None and gesture == self._gesture:
            before = self.done.pop().before
        self.value, self._gesture = value, None
        self.undone.clear()
        if value != before:
            self.done.append(Step(label, before, value))
            self._gesture = gesture

    def undo(self) -> Step[T]:
        step = self.done.pop()
        self.undone.append(step)
        self.value, self._gesture = step.before, None
        return step

    def redo(self) -> Step[T]:
        step = self.undone.pop()
        self.done.append(step)
        self.value, self._gesture = step.after, None
        return step
