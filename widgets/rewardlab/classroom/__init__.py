"""Assignments: the checks that students run, and the release, collection and grading that instructors do."""
