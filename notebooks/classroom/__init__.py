"""A course of five exercises: their data, their self-checks, and copies to hand out."""

from bilink.notebooks.classroom.copies import course_files, exercise_copy, student_seed
from bilink.notebooks.classroom.many_tests import ManyTests
from bilink.notebooks.classroom.nulls import ChoosingANull
from bilink.notebooks.classroom.overlap import OverlapByChance
from bilink.notebooks.classroom.recovery import HiddenNetwork
from bilink.notebooks.classroom.signs import TypesAndSigns

__all__ = [
    "ChoosingANull",
    "HiddenNetwork",
    "ManyTests",
    "OverlapByChance",
    "TypesAndSigns",
    "course_files",
    "exercise_copy",
    "student_seed",
]
