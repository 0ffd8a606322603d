// Package adoption decides what becomes of an instance that has no claim, and rebuilds the claim. It is pure.
package adoption

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/providers/cluster"
	"github.com/weft-efa/weft/internal/providers/instance"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Unclaimed is an instance that has no claim, and what the cluster has of it.
type Unclaimed struct {
	Instance instance.Instance
	// Nodes are those that have its provider ID.
	Nodes []*corev1.Node
	// Launch, Pool and Class are those that its tags name. Each is nil if there is none.
	Launch *v1beta1.EFALaunch
	Pool   *v1beta1.EFANodePool
	Class  *v1beta1.EFANodeClass
}

// Action is what to do with an instance.
type Action string

// The actions.
const (
	// Ignore is for an instance that is ending, that Weft did not launch, or that its launch is about to claim.
	Ignore Action = "Ignore"
	Adopt  Action = "Adopt"
	// Report is for an instance that may be another cluster's.
	Report Action = "Report"
)

// Decide returns what to do with the instance, and for Report the reason.
func (u *Unclaimed) Decide(self cluster.Identity) (_ Action, why string) {
	i, joined := u.Instance, u.Node() != nil
	disowned := self.Disowns(i.Tags, joined)
	switch {
	case i.Ending() || i.Tags[v1beta1.TagLaunch] == "" || u.Launch != nil && state.Open(u.Launch):
		return Ignore, ""
	case disowned != "":
		return Report, disowned
	case joined:
		return Adopt, ""
	case len(u.Nodes) > 0:
		return Report, fmt.Sprintf("node %s has its provider ID, and is not named after it", u.Nodes[0].Name)
	case i.Tags[v1beta1.TagClusterID] == "" && (u.Launch == nil || !slices.Contains(u.Launch.Status.InstanceIDs, i.ID)):
		return Report, fmt.Sprintf("it has no node here and no tag %s, so it may be another cluster's", v1beta1.TagClusterID)
	default:
		// Its claim keeps its pods from being bought another, and times it out like any node that does not join.
		return Adopt, ""
	}
}

// Node returns the instance's node, or nil if it has none here.
func (u *Unclaimed) Node() *corev1.Node {
	named := slices.DeleteFunc(slices.Clone(u.Nodes), func(node *corev1.Node) bool { return !u.Instance.Names(node.Name) })
	return state.NodeOf(&v1beta1.EFANodeClaim{}, named)
}

// pool has the default settings if the instance's pool is gone.
func (u *Unclaimed) pool() *v1beta1.EFANodePool {
	if u.Pool != nil {
		return u.Pool
	}
	pool := &v1beta1.EFANodePool{}
	pool.Name = u.Instance.Tags[v1beta1.TagPool]
	return pool
}
