package awssim

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

// checkFaultActions catches a misspelt action, whose fault would never strike.
func (c *Cloud) checkFaultActions(faults []scenario.Fault) error {
	served := map[string]bool{"": true, "*": true}
	for name := range c.actions {
		_, action, _ := strings.Cut(name, ":")
		served[action] = true
	}
	for i, f := range faults {
		if !served[f.Action] {
			return fmt.Errorf("faults[%d].action: the sandbox serves no action %q", i, f.Action)
		}
	}
	return nil
}

// drawFault counts an occasion against the faults that match, and returns the first that strikes.
func (c *Cloud) drawFault(matches func(scenario.Fault) bool) (scenario.Fault, bool) {
	for i, f := range c.scenario.Faults {
		if !matches(f) || f.Times > 0 && c.faultHits[i] >= f.After+f.Times {
			continue
		}
		c.faultHits[i]++
		if c.faultHits[i] > f.After {
			return f, true
		}
	}
	return scenario.Fault{}, false
}

func faultCovers(f scenario.Fault, instanceType, zone string) bool {
	return cmp.Or(f.InstanceType, instanceType) == instanceType && cmp.Or(f.Zone, zone) == zone
}

func faultError(f scenario.Fault) error {
	return &apiError{f.Error, cmp.Or(f.Message, "The sandbox's scenario calls for "+f.Error+".")}
}

// The buckets that are not named after an action.
const (
	launchedBucket   = "launched instances"
	terminatedBucket = "terminated instances"
	unfilteredBucket = "unfiltered "
)

func newBucket(name string) *rate.Limiter {
	switch {
	case name == launchedBucket:
		return rate.NewLimiter(2, 1000)
	case name == terminatedBucket:
		return rate.NewLimiter(20, 1000)
	case name == "RunInstances":
		return rate.NewLimiter(2, 5)
	case name == "TerminateInstances":
		return rate.NewLimiter(5, 100)
	case name == "CreateTags":
		return rate.NewLimiter(10, 100)
	case name == "DescribeInstanceTopology":
		return rate.NewLimiter(1, 1)
	case strings.HasPrefix(name, unfilteredBucket):
		return rate.NewLimiter(10, 50)
	case strings.HasPrefix(name, "Describe"):
		return rate.NewLimiter(20, 100)
	default:
		return rate.NewLimiter(5, 50)
	}
}

// take draws n tokens from one of EC2's buckets, or none if it holds fewer.
func (c *Cloud) take(bucket string, n int) bool {
	if !c.scenario.Throttle {
		return true
	}
	if c.buckets[bucket] == nil {
		c.buckets[bucket] = newBucket(bucket)
	}
	return c.buckets[bucket].AllowN(time.Now(), n)
}

func (c *Cloud) takeRequestToken(r *request) bool {
	bucket := r.call.Action
	if bucket == "DescribeInstances" || bucket == "DescribeSecurityGroups" {
		p := r.params
		if !p.Has("Filter") && !p.Has("MaxResults") && !p.Has("NextToken") && !p.Has("InstanceId") && !p.Has("GroupId") {
			bucket = unfilteredBucket + bucket
		}
	}
	return c.take(bucket, 1)
}
