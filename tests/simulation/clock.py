import heapq
import itertools


class VirtualClock:
    def __init__(self):
        self.now = 100.0
        self._agenda = []
        self._order = itertools.count()

    def __call__(self):
        return self.now

    def after(self, delay_s, action, *arguments):
        heapq.heappush(self._agenda, (self.now + max(0, delay_s), next(self._order), action, arguments))

    def run(self, for_s):
        end = self.now + for_s
        while self._agenda and self._agenda[0][0] <= end:
            self.now, _, action, arguments = heapq.heappop(self._agenda)
            action(*arguments)
        self.now = end
