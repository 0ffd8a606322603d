package packing

import (
	"math"
	"slices"
)

// divesPerTrial is how hard the search tries to fit a demand within the limits before it gives up.
const divesPerTrial = 12

// ration decides how much of each item the limits leave room for, earlier items first,
// and begins the search on that demand.
func (s *search) ration() {
	counts := s.part.counts()
	if s.attempt(counts) {
		return
	}
	granted := make([]int, len(counts))
	var plan []Pattern
	for item, want := range counts {
		plan, granted[item] = s.part.add(plan, item, want, s.whole)
		// Packing afresh may make room for more. Most often it cannot take even one, so try that first.
		for next, most := granted[item]+1, want; next <= most && !s.work.scarce(); next = (granted[item] + most + 2) / 2 {
			trial := slices.Clone(granted)
			trial[item] = next
			if s.attempt(trial) {
				plan, granted = s.best, trial
			} else {
				most = next - 1
			}
		}
	}
	s.spent = 0
	s.begin(granted)
	s.record(plan)
}

// attempt reports whether the search finds any plan for a demand.
func (s *search) attempt(demand []int) bool {
	s.begin(demand)
	for math.IsInf(s.cost, 1) && len(s.open) > 0 && s.dives < divesPerTrial && !s.work.scarce() {
		s.advance()
	}
	return !math.IsInf(s.cost, 1)
}
