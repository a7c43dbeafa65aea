"""Statistics over stored runs. The command line, the API and the pages all show these same figures."""

from .board import Board
from .compare import compare_runs
from .health import task_health
from .routing import route
from .summary import run_statistics
from .trend import trend

__all__ = ["Board", "compare_runs", "route", "run_statistics", "task_health", "trend"]
