package affinity

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/scheduling/planner/bitset"
	"github.com/weft-efa/weft/internal/scheduling/planner/journal"
	"github.com/weft-efa/weft/internal/scheduling/planner/resources"
	"github.com/weft-efa/weft/internal/scheduling/planner/selector"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
)

// domainCounts counts some pods in each domain of one topology key.
type domainCounts struct {
	Key string
	// Bound has the pods that are bound, and counts also those that are planned.
	Bound  map[string]int
	counts journal.Map[string, int]
	// Waiting are the sets whose pods it counts once they are placed, by their place in the input.
	Waiting []int
}

func (d *domainCounts) add(j *journal.Journal, domain string, n int) {
	d.counts.Set(j, domain, d.counts.Get(domain)+n)
}

// Kind is a kind of constraint.
type Kind string

// The kinds, as messages name them.
const (
	Affinity     Kind = "required pod affinity"
	AntiAffinity Kind = "required pod anti-affinity"
	Spread       Kind = "topology spread"
)

// Constraint is one pod affinity term, anti-affinity term or spread constraint, as it binds one set.
type Constraint struct {
	*domainCounts
	Kind Kind
	// Self is true if it counts the set's own pods.
	Self      bool
	Preferred bool

	maxSkew, minDomains int
	// domains are those in which a spread has a node to count. launchable are those in which it could launch one.
	domains    []string
	launchable journal.Value[[]string]
}

func (c *Constraint) String() string { return fmt.Sprintf("%s over %s", c.Kind, c.Key) }

// PerNode reports whether each node is a domain.
func (c *Constraint) PerNode() bool { return c.Key == corev1.LabelHostname }

// Counts reports whether the constraint counts a set's pods.
func (c *Constraint) Counts(s *Set) bool { return slices.Contains(s.countedIn, c.domainCounts) }

// Unmatched reports whether no pod that it counts has a place yet.
func (c *Constraint) Unmatched() bool { return c.counts.Len() == 0 }

// Separates reports whether the constraint keeps a number of the pods that it counts, and the set's own, from sharing
// one domain. launchable are the domains that new nodes could be in.
func (c *Constraint) Separates(pods int, launchable []string) bool {
	if c.Kind == Spread {
		several := len(sortedSet(slices.Concat(c.domains, launchable))) > 1 || c.minDomains > 1
		return c.Self && pods > c.maxSkew && several
	}
	return c.Kind == AntiAffinity && (pods > 1 || pods == 1 && !c.Self)
}

// Admits reports whether the constraint lets one more of the set's pods onto a node.
func (c *Constraint) Admits(node Node) bool { return c.roomOn(node) > 0 }

func (c *Constraint) roomOn(node Node) int {
	if domain, ok := node.Domain(c.Key); ok {
		return c.roomIn(domain)
	}
	return unlimitedIf(c.Kind == AntiAffinity)
}

// roomIn is how many more of the set's pods the constraint lets into a domain.
func (c *Constraint) roomIn(domain string) int {
	count := c.counts.Get(domain)
	switch {
	case c.Kind == Affinity:
		// The first of a group of pods that select each other may go anywhere.
		return unlimitedIf(count > 0 || c.Self && c.Unmatched())
	case c.Kind == AntiAffinity && c.Self:
		return max(1-count, 0)
	case c.Kind == AntiAffinity:
		return unlimitedIf(count == 0)
	case c.Self:
		return max(c.fewest(domain)+c.maxSkew-count, 0)
	}
	return unlimitedIf(count-c.fewest(domain) <= c.maxSkew)
}

func unlimitedIf(allowed bool) int {
	if allowed {
		return resources.Unlimited
	}
	return 0
}

// fewest is the count that a spread measures skew from, once the given domain has a node.
func (c *Constraint) fewest(domain string) int {
	// Any node that joins later starts empty, so only zero is safe to count on.
	if c.PerNode() {
		return 0
	}
	domains := sortedSet(slices.AppendSeq(slices.Concat(c.domains, c.launchable.Get(), []string{domain}), c.counts.Keys()))
	if len(domains) < c.minDomains {
		return 0
	}
	fewest := resources.Unlimited
	for _, d := range domains {
		fewest = min(fewest, c.counts.Get(d))
	}
	return fewest
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// metOn checks the constraint for pods that were placed without regard to order.
func (c *Constraint) metOn(node Node) bool {
	domain, ok := node.Domain(c.Key)
	switch {
	case c.Kind == AntiAffinity:
		return true
	case !ok:
		return false
	case c.Kind == Spread:
		return c.counts.Get(domain)-c.fewest(domain) <= c.maxSkew
	case c.Self:
		return c.Bound[domain] > 0 || c.counts.Len() == 1
	}
	return c.counts.Get(domain) > 0
}

// Admitting returns the offerings, of those with these labels, on whose new node the constraint would let a pod.
func (c *Constraint) Admitting(labels *selector.Index) bitset.Set {
	values := labels.Values(c.Key)
	out := labels.All().Without(values.Present)
	if c.Kind != AntiAffinity {
		clear(out)
	}
	for domain, offerings := range values.ByValue {
		if c.roomIn(domain) > 0 {
			out.Merge(offerings)
		}
	}
	return out
}

// Explain gives the reason for pods that a constraint keeps off every offering. It is nil if no one constraint does.
func Explain(c *Constraint, labels *selector.Index) reasons.Reason {
	switch {
	case c == nil:
		return reasons.New(reasons.Topology, "no new node would satisfy its pod affinity, anti-affinity or topology spread; relax them")
	case c.Kind != AntiAffinity && labels.Values(c.Key).Present.Empty() && strings.HasPrefix(c.Key, selector.NetworkLayerPrefix):
		return reasons.New(reasons.Topology, "has a %s, and EC2 cannot be asked for a place in its network; make it a preference, and Weft's placement group keeps the nodes close", c)
	case c.Kind != AntiAffinity && labels.Values(c.Key).Present.Empty():
		return reasons.New(reasons.Topology, "has a %s, a label that is not known before launch; use another key, or set it in the pool's spec.labels", c)
	case c.Kind == Affinity && c.Unmatched() && !c.Self:
		return reasons.New(reasons.Topology, "has a %s that no running pod matches; it waits for one", c)
	}
	return reasons.New(reasons.Topology, "no node that Weft can launch would satisfy a %s; relax that, or allow more zones or types", c)
}
