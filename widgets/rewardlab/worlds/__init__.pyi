from .small_taxi import driver as driver
from .small_taxi import taxi as taxi
from .small_taxi import taxi_policy as taxi_policy
from .human_choices import allais_problems as allais_problems
from . import gallery as gallery
