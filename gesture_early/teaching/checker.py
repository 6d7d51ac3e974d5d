"""Stands between the network's events and the app, and lets a dictionary have the last word."""

import math
from dataclasses import replace
from itertools import chain, dropwhile
from typing import NamedTuple

from gesture_early.data.recording import crop_strokes
from gesture_early.runtime.events import Event
from gesture_early.teaching.finding import Finding
from gesture_early.teaching.recent_ink import Change, RecentInk, Touch, end_of, middle_of, start_of
from gesture_early.teaching.second_opinion import SecondOpinion

_MAX_WAITING = 6
"""With this many gestures held back, the oldest is let through."""
_BOUND_ERRORS = (-0.15, 0.0, 0.15)
"""How far off the network's idea of a gesture's bounds may be, as shares of its duration."""


class Progress(NamedTuple):
    """What the network makes of its latest step."""

    start: float
    """Of the stretch of ink that the step belongs to."""
    expects_more: bool
    """Whether that stretch is a gesture, and unfinished."""


class Checker:
    """A first commit passes at once. Its end, and any commit after it, waits while the ink may still
    become a gesture of the dictionary, so that the gesture gets one commit and its end can revise it."""

    def __init__(self, opinion: SecondOpinion, step_length: float, open_commit: Event | None) -> None:
        self.opinion = opinion
        self._ink = RecentInk(step_length)
        self._running = None if open_commit is None else Finding(open_commit, open_commit.start, is_told=True)
        """The finding that the network's next end belongs to."""
        self._findings = [] if self._running is None else [self._running]
        self._last_kept: Finding | None = None
        """The last that was ended and not cancelled."""

    @property
    def has_open_commit(self) -> bool:
        return bool(self._findings) and self._findings[0].is_told

    def follow(
        self,
        pointer_event: tuple[int, float, float, float, float],
        events: list[Event],
        progress: Progress | None,
    ) -> list[Event]:
        """Takes phase, pointer, x, y and t, and the network's events for them. Returns the app's events.

        `progress` is None if the input made no step.
        """
        change, t = self._ink.feed(*pointer_event), pointer_event[-1]
        if progress is None and change is Change.NONE:
            return []
        if self._last_kept and t < self._last_kept.until:  # the clock has gone back
            self._last_kept = None
        # A network that ends a gesture in mid-stroke has already seen a little of what follows.
        is_cut_short = change is Change.NONE or any(event.late for event in events)
        ended = self._note(events, progress.start if progress and is_cut_short else t)
        open_since = progress.start if progress and progress.expects_more else math.inf
        if change is Change.LIFTED:
            self._find_taught(t)
        self._verify(ended)
        return self._release(t, open_since, may_wait=change is not Change.CANCELLED)

    def settle(self, t: float, events: list[Event], may_wait: bool) -> list[Event]:
        """Takes the network's events for a pause, and returns the app's.

        Nothing is left open, unless it `may_wait` for the next stroke of a taught gesture.
        """
        self._ink.pause(t)
        ended = self._note(events, t)
        is_named, is_touched = self._find_taught(t), self._ink.is_touched
        self._verify(ended)
        told = self._release(t, math.inf, may_wait and not is_touched)
        if is_named and is_touched:
            self._ink.clear()
        return told

    def _note(self, events: list[Event], next_start: float) -> list[Finding]:
        """Files the network's events under findings, and returns those that it ended."""
        ended = []
        for event in events:
            if event.type == "commit":
                self._running = self._finding_for(event)
            elif (finding := self._running) is not None:
                finding.take_verdict(event, next_start)
                self._running = None
                if finding.reading is None:
                    ended.append(finding)
        return ended

    def _finding_for(self, commit: Event) -> Finding | None:
        if self._findings and self._findings[-1].is_read_from(commit.start):
            self._findings[-1].verdict = None
            return self._findings[-1]
        if (kept := self._last_kept) and kept.reading:
            is_named_already = kept.is_read_from(commit.start) if commit.late else not self._ink.touches()
            if is_named_already:
                return None
        self._findings.append(Finding(commit, commit.start))
        return self._findings[-1]

    def _find_taught(self, t: float) -> bool:
        """Tries the last few touches as one gesture, the most first. True if the dictionary named them."""
        touches = self._ink.touches()
        if not touches:
            return False
        until = end_of(touches[-1])
        for finding in self._findings:
            is_still_claimed = finding is self._running or (finding.verdict and finding.verdict.t >= until)
            if finding.until < until and finding.reading and is_still_claimed:
                # The dictionary read only a part of what the network takes as one gesture.
                finding.reading, finding.until = None, finding.verdict.t if finding.verdict else math.inf
        for first in self._possible_firsts(touches):
            span, ink = touches[first:], list(chain(*touches[first:]))
            inside = self._findings_from(span[0])
            standing = [each for each in inside if each.reading or each.claim]
            if self._is_spent(span[0]) or any(each.reaches_before(touches, first) for each in standing):
                continue
            claims = [each for each in standing if not each.reading]
            if self._ink.is_touched and not claims:
                continue  # a pause ends the network's gestures, but a taught one can wait for the lift
            # A name that the network gave to only a part of the ink says little against the whole.
            is_in_parts = any(each.until < until for each in claims)
            rivals = [] if is_in_parts else [each.claim.label for each in claims if each.claim]
            if reading := self.opinion.name_taught(ink, rivals, touches[:first]):
                commit = Event("commit", reading.label, reading.confidence, t, start_of(span[0]))
                self._replace(inside, Finding(commit, commit.start, reading=reading, until=until))
                return True
        return False

    def _findings_from(self, touch: Touch) -> list[Finding]:
        return list(dropwhile(lambda finding: not finding.lasts_into(touch), self._findings))

    def _possible_firsts(self, touches: list[Touch]) -> range:
        return range(max(len(touches) - self.opinion.most_touches, 0), len(touches))

    def _replace(self, parts: list[Finding], whole: Finding) -> None:
        if parts and parts[0].is_told:
            whole.commit, whole.is_told = parts[0].commit, True
        if self._running in parts:
            self._running = whole
        self._findings = [*(finding for finding in self._findings if finding not in parts), whole]

    def _verify(self, ended: list[Finding]) -> None:
        """Checks what the network kept against its training data. In mid-stroke, bounds are too rough."""
        if not ended or self._ink.is_touched or not self.opinion.checks_network:
            return
        touches = self._ink.touches()
        for finding in ended:
            if not (finding in self._findings and finding.claim and touches) or finding.commit.late:
                continue
            own = [touch for touch in touches if middle_of(touch) > finding.since] or touches[-1:]
            whole = list(chain(*own))
            is_shared = self._is_spent(own[0]) or len(self._findings_from(own[0])) > 1
            if not is_shared and (reading := self.opinion.name_trained(whole)):
                finding.verdict = replace(finding.claim, label=reading.label, confidence=reading.confidence)
                continue
            cuts = [whole, *_rough_cuts(touches, finding.since, finding.until)]
            if (confidence := self.opinion.junk_confidence(cuts)) is not None:
                finding.verdict = replace(finding.claim, outcome="cancelled", confidence=confidence)

    def _release(self, t: float, open_since: float, may_wait: bool) -> list[Event]:
        told = []
        while self._findings:
            finding = self._findings[0]
            must_wait = (finding.verdict is None and finding.reading is None) or (
                may_wait and len(self._findings) < _MAX_WAITING and self._may_grow(finding, open_since)
            )
            if not (finding.is_told or (must_wait and finding.commit.late)):  # a late pair stays together
                finding.is_told = True
                told.append(replace(finding.commit, t=t))
            if must_wait:
                break
            told.append(self._findings.pop(0).end(t))
            if told[-1].outcome != "cancelled":
                self._last_kept = finding
                self._ink.forget_until(finding.until)
        return told

    def _may_grow(self, finding: Finding, open_since: float) -> bool:
        """Whether the finding may yet prove to be a part of a longer gesture."""
        if finding.is_read_from(open_since):
            return True
        touches = self._ink.touches()
        return any(
            self.opinion.may_go_on(list(chain(*touches[first:])), is_lifted=not self._ink.is_touched)
            for first in self._possible_firsts(touches)
            if start_of(touches[first]) <= finding.seen_until
            and not (finding.reaches_before(touches, first) or self._is_spent(touches[first]))
        )

    def _is_spent(self, touch: Touch) -> bool:
        """Whether the app has already heard the end of a gesture in `touch`."""
        kept = self._last_kept
        return kept is not None and (kept.since >= start_of(touch) or kept.until > middle_of(touch))


def _rough_cuts(touches: list[Touch], start: float, end: float) -> list[Touch]:
    """The ink between the network's bounds, and between bounds a little off them."""
    strokes = list(chain(*touches))
    end = min(end, end_of(strokes))
    offsets = [fraction * (end - start) for fraction in _BOUND_ERRORS]
    return [cut for a in offsets for b in offsets if (cut := crop_strokes(strokes, start + a, end + b))]
