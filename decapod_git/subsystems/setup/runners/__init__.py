"""Recognising each test runner, and the gate that has it report test by test."""
