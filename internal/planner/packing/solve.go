package packing

import "math"

// Solve returns the cheapest packing that it finds within the budget.
func Solve(p Problem) Solution {
	s := Solution{Unplaced: make([]int, len(p.Items))}
	used := make([]float64, len(p.Limits))
	for i, it := range p.Items {
		left := it.Count
		for left > 0 {
			best, per, count := -1, 0, 0
			for _, b := range it.Bins {
				k := copies(it, p.Bins[b], left)
				if k == 0 {
					continue
				}
				n := left / k
				for l, u := range p.Bins[b].Uses {
					if u > 0 {
						n = int(math.Min(float64(n), (p.Limits[l].Max-used[l])/u+1e-9))
					}
				}
				if n > 0 && (best < 0 || p.Bins[b].Cost/float64(k) < p.Bins[best].Cost/float64(per)) {
					best, per, count = b, k, n
				}
			}
			if best < 0 {
				break
			}
			for l, u := range p.Bins[best].Uses {
				used[l] += u * float64(count)
			}
			s.Patterns = append(s.Patterns, Pattern{Bin: best, Count: count, Items: []Fill{{i, per}}})
			s.Cost += p.Bins[best].Cost * float64(count)
			left -= per * count
		}
		s.Unplaced[i] = left
	}
	return s
}

func copies(it Item, b Bin, most int) int {
	if it.MaxPerBin > 0 {
		most = min(most, it.MaxPerBin)
	}
	for d, size := range it.Size {
		if size > 0 {
			most = min(most, int(max(b.Capacity[d], 0)/size))
		}
	}
	return most
}
