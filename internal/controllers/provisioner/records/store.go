// Package records holds the EFAWorkloads in memory, and writes them to the API server in the background.
// The rounds go by the memory, so a write that is slow or refused delays no launch and stops no clock.
package records

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/weft-efa/weft/internal/scheduling/workloads"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const (
	workers = 4
	// A record waits writeDelay, and delayPerNode for each pending node, so that a burst of changes costs one write.
	writeDelay   = 200 * time.Millisecond
	delayPerNode = 5 * time.Millisecond
	// maxPendingNodes keeps a record well within the size of an object. A restart starts the others' clocks again.
	maxPendingNodes = 2000
)

// Store is the records that should exist.
type Store struct {
	Client client.Client
	// Changed is called when someone else has deleted a record.
	Changed func()

	queue atomic.Pointer[kube.Queue]
	// served is false if the cluster lacks the CRD.
	served bool

	mutex sync.Mutex
	// records is nil until they have been loaded.
	records workloads.Records
	// found and deleted are what others have done since the last Get. dropped are those that the store is to delete.
	found   workloads.Records
	deleted []types.NamespacedName
	dropped map[types.NamespacedName]bool
	claims  map[string]*state.ManagedNode
}

// Register adds the writer to a manager.
func (s *Store) Register(mgr ctrl.Manager) error {
	s.found, s.dropped = workloads.Records{}, map[types.NamespacedName]bool{}
	_, err := mgr.GetRESTMapper().RESTMapping(v1beta1.GroupVersion.WithKind("EFAWorkload").GroupKind())
	if meta.IsNoMatchError(err) {
		mgr.GetLogger().Error(err, "the EFAWorkload CRD is missing, so workloads' records are kept only in memory; apply the chart's CRDs and restart")
		return nil
	}
	if s.served = true; err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("workload").
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: kube.RateLimiter()}).
		WatchesRawSource(source.Func(func(_ context.Context, queue kube.Queue) error {
			s.queue.Store(&queue)
			return nil
		})).
		Watches(&v1beta1.EFAWorkload{}, handler.Funcs{CreateFunc: s.onCreate, DeleteFunc: s.onDelete}).
		Complete(s)
}

// Get returns the records, and those of them that someone has deleted since the last call.
func (s *Store) Get(ctx context.Context) (records workloads.Records, deleted []types.NamespacedName, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.records == nil && s.served {
		stored, err := kube.List[*v1beta1.EFAWorkload](ctx, s.Client, &v1beta1.EFAWorkloadList{})
		if err != nil {
			return nil, nil, err
		}
		for _, record := range stored {
			s.found[client.ObjectKeyFromObject(record)] = record
		}
	}
	if s.records == nil || len(s.found) > 0 {
		maps.Copy(s.found, s.records)
		s.records, s.found = s.found, workloads.Records{}
	}
	return s.records, s.deleted, nil
}

// Set replaces the records, and has those written that changed. seen is how many deletions they take into account.
func (s *Store) Set(records workloads.Records, seen int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, record := range records {
		if s.records[name] != record {
			delete(s.dropped, name)
			s.enqueue(name, writeDelay+time.Duration(len(record.Status.PendingNodes))*delayPerNode)
		}
	}
	for name := range s.records {
		if records[name] == nil && s.served {
			s.dropped[name] = true
			s.enqueue(name, 0)
		}
	}
	for _, name := range s.deleted[:seen] {
		s.enqueue(name, writeDelay)
	}
	s.records, s.deleted = records, s.deleted[seen:]
}

// SetClaims says which claims the records take into account.
func (s *Store) SetClaims(claims map[string]*state.ManagedNode) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.claims = claims
}

// Covers reports whether a round has seen a claim, and every record that waits on its node has been stored with it.
func (s *Store) Covers(ctx context.Context, claim string) bool {
	s.mutex.Lock()
	records, seen := s.records, s.claims[claim] != nil
	s.mutex.Unlock()
	if !seen || !s.served {
		return seen
	}
	waits := func(record *v1beta1.EFAWorkload) bool {
		return slices.ContainsFunc(record.Status.PendingNodes, func(p v1beta1.PendingNode) bool { return p.Name == claim })
	}
	for name, record := range records {
		if !waits(record) {
			continue
		}
		if stored := (&v1beta1.EFAWorkload{}); s.Client.Get(ctx, name, stored, client.UnsafeDisableDeepCopy) != nil || !waits(stored) {
			return false
		}
	}
	return true
}

func (s *Store) enqueue(name types.NamespacedName, delay time.Duration) {
	if queue := s.queue.Load(); queue != nil {
		(*queue).AddAfter(reconcile.Request{NamespacedName: name}, delay)
	}
}

// Started reports whether changes can be queued for writing, or never will be.
func (s *Store) Started() bool { return !s.served || s.queue.Load() != nil }

// onCreate takes in a record that another has made, such as an earlier leader or a restore.
func (s *Store) onCreate(_ context.Context, e event.CreateEvent, _ kube.Queue) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	name := client.ObjectKeyFromObject(e.Object)
	if record, ok := e.Object.(*v1beta1.EFAWorkload); ok && s.records != nil && s.records[name] == nil && !s.dropped[name] {
		s.found[name] = record
	}
}

func (s *Store) onDelete(_ context.Context, e event.DeleteEvent, _ kube.Queue) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if name := client.ObjectKeyFromObject(e.Object); s.records[name] != nil {
		s.deleted = append(s.deleted, name)
		s.Changed()
	}
}

// Reconcile writes one record.
func (s *Store) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	name := request.NamespacedName
	s.mutex.Lock()
	record, dropped := s.records[name], s.dropped[name]
	s.mutex.Unlock()

	stored := &v1beta1.EFAWorkload{}
	err := s.Client.Get(ctx, name, stored)
	switch {
	case client.IgnoreNotFound(err) != nil:
	case record != nil:
		err = s.write(ctx, record, stored)
	case dropped && err == nil:
		err = kube.Delete(ctx, s.Client, stored)
	default:
		err = nil
	}
	if err == nil && dropped {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.dropped, name)
	}
	return kube.Result(0, err)
}

// write creates the record, or patches the stored one if that has a name.
func (s *Store) write(ctx context.Context, record, stored *v1beta1.EFAWorkload) error {
	fill := func(into *v1beta1.EFAWorkload) {
		into.Namespace, into.Name, into.Spec, into.Status = record.Namespace, record.Name, *record.Spec.DeepCopy(), *record.Status.DeepCopy()
		into.Status.PendingNodes = into.Status.PendingNodes[:min(len(into.Status.PendingNodes), maxPendingNodes)]
	}
	if stored.Name != "" {
		_, err := kube.Patch(ctx, s.Client, stored, fill)
		return err
	}
	fill(stored)
	err := s.Client.Create(ctx, stored)
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}
