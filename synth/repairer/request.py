"""Puts what a user gives to the repairer, which is loaded only then."""

from dataclasses import replace

from synth.inputs.documents import located
from synth.inputs.schedules import ScheduleInput
from synth.repairer.outcome import Repair
from synth.solving.requests import checked_time_limit, machine_for


def repair_of(given: ScheduleInput, time_limit: float) -> Repair:
    from synth.repairer.repair import repair_schedule

    seconds, schedule = checked_time_limit(time_limit), given.schedule
    with located(given.place):
        result = repair_schedule(schedule, machine_for(schedule.kernel, given.machine), seconds)
    return replace(result, name=given.name, given=given, assumptions=given.assumptions)
