"""Aggregation: one tag for each word from the votes of many workers."""

from seqal.annotators.crowd.bootstrap import Teacher
from seqal.annotators.crowd.methods import METHODS, aggregate, aggregate_file
from seqal.annotators.crowd.reliability import Reliability
from seqal.annotators.crowd.result import Aggregate
from seqal.annotators.crowd.votes import Votes

__all__ = ["METHODS", "Aggregate", "Reliability", "Teacher", "Votes", "aggregate", "aggregate_file"]
