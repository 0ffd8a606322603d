// Package planner decides which nodes serve which pods, and what to launch. It is a pure function from a Snapshot to a
// Plan, and knows no client, clock or SDK type.
package planner

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/scheduling/planner/offerings"
	"github.com/weft-efa/weft/internal/scheduling/planner/quota"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Snapshot is all that a plan depends on. The planner does not change it.
type Snapshot struct {
	Demand demand.Demand
	Pools  []offerings.Pool
	// Nodes are Weft's own: running, on their way or leaving. All of them count against limits.
	Nodes      []Node
	Daemons    []demand.Daemon
	Exclusions []quota.Exclusion
	// Paused gives the reason why nothing may be launched or taken for a gang (by ID) or a loose pod (by UID) now.
	// Nodes that it already has still count.
	Paused map[string]reasons.Reason
	// SparesPaused gives the reason why no spare may be launched for a gang, by ID.
	SparesPaused map[string]reasons.Reason
	// RequirePlugins refuses a node on which no DaemonSet would advertise a device that its pods need.
	// It is off where the cluster's DaemonSets are not known.
	RequirePlugins bool

	// Now is the time of the plan, and BootTime how long a new node is expected to take to be ready.
	Now      time.Time
	BootTime time.Duration
	// RunTimes has what is declared of the end of a waiting gang (by ID) or loose pod (by UID).
	RunTimes map[string]demand.RunTime

	// NodeLabels has the labels of every node in the cluster, by node name.
	NodeLabels map[string]map[string]string
	// Residents are the pods that have a node.
	Residents []demand.Resident
	// Running are those of them that new work may need to talk to.
	Running []demand.RunningPod
	// NamespaceLabels has the labels of each namespace, for affinity terms that select them.
	NamespaceLabels map[string]map[string]string
}

// Node is one of Weft's nodes, or a place in a launch that will become one.
type Node struct {
	*v1beta1.Machine
	// ID is the claim's name, or for a place in a launch any other unique text.
	ID string
	// Name is the Kubernetes node's name, once it has joined.
	Name    string
	Booking v1beta1.Booking
	State   NodeState

	// NodeLabels and NodeTaints are as pods will see them once it is ready and open: no startup, cordon or booking taint.
	NodeLabels map[string]string
	NodeTaints []corev1.Taint
	// Free is its allocatable, real or expected, less the pods that are bound there.
	Free      corev1.ResourceList
	UsedPorts []demand.HostPort
	// Claimable are the DRA resources that would be in Free if no pod held any.
	Claimable corev1.ResourceList
	// Unpublished are the DRA resources in Free, in order, that are expected and in none of its ResourceSlices yet.
	Unpublished []corev1.ResourceName
	// FullFor are the keys of the shapes that the scheduler would not put there, although they seem to fit.
	FullFor []string
	// LandedDaemons are the names of the Daemons that are bound there. Others that would run there come off Free.
	LandedDaemons []string
	// Busy is true if it runs work: a live pod that is a gang member, selects a pool or holds a device.
	Busy bool
	// HeldForRestart is true if its gang has no pod now but may come back, as in a restart. No other work may take it.
	HeldForRestart bool
	// TakingAddresses is true until its class's status shows the addresses that its CNI takes. SubnetID is empty if
	// its launch is no longer kept.
	TakingAddresses bool
	SubnetID        string
	// Outdated is true if it has drifted or expired. It serves the gang that has it, and takes no other work.
	Outdated bool
	// Since is when it was launched if it is Booting, when its removal began if it is Leaving, and else when it became idle.
	Since time.Time
	// EndsBy is when the work that it runs will have ended, and zero if some has not declared that.
	EndsBy time.Time
	// RecordIsOld is true once the pods that it was launched for have had time to be steered there.
	RecordIsOld bool
	// Lasting is true if it is not expected to come free: it runs a service, or is protected from removal.
	Lasting bool
}

// NodeState is where a node is in its life.
type NodeState int

// The node states.
const (
	// Requested is a place in a launch that has no claim yet. It cannot be booked again or given back, and a gang
	// that has one is left as it is until EC2 has answered.
	Requested NodeState = iota
	// Booting has an instance, and is not ready yet.
	Booting
	// Ready has every device.
	Ready
	// Unusable cannot take pods now, yet is not being removed: someone else cordoned it, or it is unhealthy.
	Unusable
	// Leaving is being drained or terminated, or will be once its pods have room elsewhere.
	Leaving
)
