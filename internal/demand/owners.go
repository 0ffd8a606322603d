package demand

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/weft-efa/weft/internal/demand/workload"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Owners finds workloads and pod groups.
type Owners interface {
	// Get returns nil for an object that is missing or cannot be read. It is not settled while the answer is still
	// being fetched: the workload, if there is one, may then be out of date.
	Get(Query) (w *workload.Workload, settled bool)
}

// Query asks for one workload.
type Query struct {
	// Key has no Part.
	workload.Key
	// UID is the one that the workload is expected to have, if that is known.
	UID types.UID
	// After is a pod's UID. If it is set, the answer must be no older than that pod.
	After types.UID
}

// StaticOwners is a fixed set of workloads.
type StaticOwners map[workload.Key]*workload.Workload

// Get implements Owners.
func (s StaticOwners) Get(q Query) (*workload.Workload, bool) { return s[q.Key], true }

// Active reports whether a gang's owner may create pods again: it exists, and is not finished, suspended, scaled to
// zero or being deleted. An owner that is still being read counts as active.
func Active(owners Owners, ref v1beta1.OwnerReference) bool {
	key := workload.KeyOf(ref)
	if !key.Kind.Known() {
		return false
	}
	w, settled := owners.Get(Query{Key: key})
	if w == nil {
		return !settled
	}
	return !w.Stopped && !w.ScaledToZero()
}

// maxOwnerDepth ends the walk up a chain of owners, which could be a cycle.
const maxOwnerDepth = 5

// DoNotDisrupt reports whether a pod or one of its owners forbids disruption. An owner that is still being read does.
func DoNotDisrupt(owners Owners, pod *corev1.Pod) bool {
	if workload.DoNotDisrupt(pod.Annotations) {
		return true
	}
	if ref := workload.ControllerOf(pod); ref != nil && forbidsDisruption(owners, workload.KeyOf(*ref)) {
		return true
	}
	// A LeaderWorkerSet's workers descend from the leader pod, where the chain of owners ends.
	m, ok := workload.MembershipOf(pod)
	m.Part = ""
	return ok && forbidsDisruption(owners, m.Key)
}

func forbidsDisruption(owners Owners, key workload.Key) bool {
	for depth := 0; depth < maxOwnerDepth && key.Kind.Known(); depth++ {
		w, settled := owners.Get(Query{Key: key})
		if w == nil {
			return !settled
		}
		if w.DoNotDisrupt || w.Controller == nil {
			return w.DoNotDisrupt
		}
		key = workload.KeyOf(*w.Controller)
	}
	return false
}
