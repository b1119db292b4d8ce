def car(env, ramp, oil, minutes):
    with ramp.request(priority=minutes) as turn:
        if turn in (yield turn | env.timeout(15)):
            yield oil.get(4)
            yield env.timeout(minutes)
