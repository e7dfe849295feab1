"""Prints measurements and judges goals."""

from dataclasses import dataclass, field

RECALL_GOAL = 0.98


@dataclass
class Searching:
    p50_ms: float
    per_second: float
    ndcg: float
    megabytes: float

    def __str__(self) -> str:
        speed = f"p50 {self.p50_ms:8.2f} ms  {self.per_second:7.1f} a second"
        return f"{speed}  nDCG@10 {self.ndcg:.3f}  peak {self.megabytes:5.0f} MB"


@dataclass
class Table:
    """Lines print as they come, so that a run cut short still shows what it measured."""

    row: str = ""
    missed: list[str] = field(default_factory=list)

    def line(self, subject: str, figures: object) -> None:
        print(f"  {subject:<54} {figures}", flush=True)

    def at_least(self, goal: str, value: float, bound: float) -> None:
        self.judge(goal, f"{value:.4g}, goal at least {bound:g}", value >= bound)

    def at_most(self, goal: str, value: float, bound: float) -> None:
        self.judge(goal, f"{value:.4g}, goal at most {bound:g}", value <= bound)

    def judge(self, goal: str, figures: str, met: bool) -> None:
        self.line(f"{'met   ' if met else 'MISSED'} {goal}", figures)
        if not met:
            self.missed.append(f"{self.row}: {goal}")
