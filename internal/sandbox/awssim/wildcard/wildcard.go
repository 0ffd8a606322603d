// Package wildcard matches the patterns of EC2 filters and IAM policies.
package wildcard

// Match tells whether text fits pattern. * stands for any run of characters, ? for one, and \ quotes the next.
func Match(pattern, text string) bool {
	if pattern == text {
		return true
	}
	p, t := []rune(pattern), []rune(text)
	pi, ti, star, resume := 0, 0, -1, 0
	for ti < len(t) {
		switch {
		case pi < len(p) && p[pi] == '*':
			star, resume = pi, ti
			pi++
		case pi+1 < len(p) && p[pi] == '\\' && p[pi+1] == t[ti]:
			pi, ti = pi+2, ti+1
		case pi < len(p) && p[pi] != '\\' && (p[pi] == '?' || p[pi] == t[ti]):
			pi, ti = pi+1, ti+1
		case star >= 0:
			resume++
			pi, ti = star+1, resume
		default:
			return false
		}
	}
	for pi < len(p) && p[pi] == '*' {
		pi++
	}
	return pi == len(p)
}

// Any tells whether some text fits some pattern.
func Any(patterns []string, texts ...string) bool {
	for _, pattern := range patterns {
		for _, text := range texts {
			if Match(pattern, text) {
				return true
			}
		}
	}
	return false
}
