package wildcard

import "testing"

func TestMatch(t *testing.T) {
	for _, tc := range []struct {
		pattern, text string
		want          bool
	}{
		{"", "", true}, {"*", "", true}, {"", "a", false}, {"?", "", false}, {"?", "é", true},
		{"p5*", "p5en.48xlarge", true}, {"p5.*", "p5en.48xlarge", false}, {"*/a", "x/a/y/a", true}, {"*a*b", "ba", false},
		{`a\*`, "a*", true}, {`a\*`, "ab", false}, {"A", "a", false}, {"arn:*:instance/*", "arn:aws:instance/*", true},
	} {
		if got := Match(tc.pattern, tc.text); got != tc.want {
			t.Errorf("Match(%q, %q) = %t", tc.pattern, tc.text, got)
		}
	}
}
