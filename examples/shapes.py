"""A stamping board. Start a circle, triangle, star, heart, check or cross, and its shape appears before
you finish. A zigzag clears the board.

python examples/shapes.py
"""

import time
from dataclasses import dataclass

from gesture_early import Event, Recognizer

SYMBOLS = {"circle": "●", "triangle": "▲", "star": "★", "heart": "♥", "check": "✓", "cross": "✕"}


@dataclass
class Shape:
    symbol: str
    x: float
    y: float


class Board:
    """A commit event previews a shape. The end event confirms, revises or cancels it."""

    def __init__(self) -> None:
        self.recognizer = Recognizer()
        self.shapes: list[Shape] = []
        self.preview: Shape | None = None
        self.position = (0.0, 0.0)

    def feed(self, phase: str, x: float, y: float, t: float) -> None:
        if phase == "down" and self.preview is None:
            self.position = x, y
        self.apply(self.recognizer.feed(phase, x, y, t))

    def apply(self, events: list[Event]) -> None:
        for event in events:
            shape = Shape(SYMBOLS[event.label], *self.position) if event.label in SYMBOLS else None
            self.preview = shape if event.type == "commit" else None
            if event.outcome in ("confirmed", "revised"):
                if event.label == "zigzag":  # this can't be undone, so wait for the end event
                    self.shapes.clear()
                elif shape:
                    self.shapes.append(shape)


def main() -> None:
    import tkinter

    board, window = Board(), tkinter.Tk()
    window.title(f"Draw a {', '.join(SYMBOLS)}; zigzag to clear")
    canvas = tkinter.Canvas(window, width=900, height=600, background="white")
    canvas.pack(fill="both", expand=True)
    points: list[tuple[int, int]] = []

    def on_pointer(phase: str, x: int, y: int) -> None:
        board.feed(phase, x, y, time.monotonic() * 1000)
        points[:] = [] if phase == "up" else [*points, (x, y)]

    def draw_frame() -> None:
        board.apply(board.recognizer.tick(time.monotonic() * 1000))
        canvas.delete("all")
        for shape in [*board.shapes, *filter(None, [board.preview])]:
            colour = "#86efac" if shape is board.preview else "#15803d"
            canvas.create_text(shape.x, shape.y, text=shape.symbol, fill=colour, font=("", 80))
        if len(points) > 1:
            canvas.create_line(points, fill="grey", width=3)
        window.after(16, draw_frame)

    canvas.bind("<Button-1>", lambda event: on_pointer("down", event.x, event.y))
    canvas.bind("<B1-Motion>", lambda event: on_pointer("move", event.x, event.y))
    canvas.bind("<ButtonRelease-1>", lambda event: on_pointer("up", event.x, event.y))
    draw_frame()
    window.mainloop()


if __name__ == "__main__":
    main()
