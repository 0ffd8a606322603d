package v1beta1

import (
	"math"
	"time"
)

// Duration is a length of time such as "90s" or "1h30m", or "Never".
// It is text so that one unreadable object cannot stop a client from listing the others.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^(([0-9]{1,6}(ms|s|m|h)){1,4}|Never)$')",message="must be a duration such as 90s, 15m or 1h30m, or Never"
type Duration string

// Never is the Duration that does not run out.
const Never Duration = "Never"

// Forever is what Never comes to: over a century, yet small enough to add to a time.
const Forever = time.Duration(math.MaxInt64 / 2)

// Or returns the length of d, or fallback if d is unset.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == Never {
		return Forever
	}
	parsed, err := time.ParseDuration(string(d))
	if err != nil {
		return fallback
	}
	return min(parsed, Forever)
}
