import timeit


def best_seconds(action, repeat=3):
    return min(timeit.repeat(action, number=1, repeat=repeat))
