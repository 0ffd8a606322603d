// Package nodeclaim sees each instance through its node's life: registered, ready, held or open, rebooted, drained, terminated.
package nodeclaim

import (
	"context"
	"errors"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/weft-efa/weft/internal/cache"
	"github.com/weft-efa/weft/internal/cache/owners"
	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/metrics"
	"github.com/weft-efa/weft/internal/providers/cluster"
	"github.com/weft-efa/weft/internal/providers/instance"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/events"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/internal/util/requeue"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const (
	// workers is high because EC2 calls are merged across the reconciles that wait for them.
	workers = 256
	// daemonDelay lets a node's DaemonSet pods change many times for one reconcile.
	daemonDelay = 100 * time.Millisecond
)

// Records are the workloads' counts of the nodes that they have wasted.
type Records interface {
	// Covers reports whether a claim's node would be counted, even if the controller stopped now.
	Covers(ctx context.Context, claim string) bool
}

// Controller reconciles EFANodeClaims with their nodes.
type Controller struct {
	Client client.Client
	// APIReader reads past the cache, before a step that cannot be undone.
	APIReader client.Reader
	APIs      cache.APIs
	Instances *instance.Provider
	Identity  *cluster.Identifier
	Owners    owners.Source
	Records   Records
	Events    *events.Publisher
	Metrics   *metrics.Metrics
	Clock     clock.PassiveClock
	// RepairAfter is how long a proven fault must last before it is repaired.
	RepairAfter time.Duration

	// daemonWaits holds a daemonWait for each claim whose node lacks a DaemonSet's pod.
	daemonWaits sync.Map
	rejections  rejections
	// unsent holds an unsentReboot for each claim whose reboot EC2 is known not to have taken.
	unsent  sync.Map
	retries kube.Retries
	// leadingSince is the time of the first reconcile.
	leadingSince func() time.Time
}

// claimState is a claim, its node and its pool's settings, for one reconcile.
type claimState struct {
	state.ManagedNode
	pool    *v1beta1.EFANodePoolSpec
	tracker *requeue.Tracker
	// listed is the instance, if EC2 was asked for it, as it is when a node joins. It is empty if EC2 does not list it.
	listed *instance.Instance
	// refused and failed say what has become of the writes to the node and its pods so far.
	refused bool
	failed  error
}

// Register adds the controller to a manager.
func (c *Controller) Register(mgr ctrl.Manager) error {
	c.leadingSince = sync.OnceValue(c.Clock.Now)
	changedSpec := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	b := ctrl.NewControllerManagedBy(mgr)
	if c.APIs.DRA {
		err := mgr.GetFieldIndexer().IndexField(context.Background(), &resourcev1.ResourceSlice{}, resourcev1.ResourceSliceSelectorNodeName, sliceNode)
		if err != nil {
			return err
		}
		b = b.Watches(&resourcev1.ResourceSlice{}, kube.EnqueueAfter(0, c.claimOfSlice))
	}
	return b.
		Named("nodeclaim").
		For(&v1beta1.EFANodeClaim{}).
		Watches(&corev1.Node{}, kube.EnqueueAfter(0, state.InstanceID)).
		Watches(&corev1.Pod{}, kube.EnqueueAfter(daemonDelay, c.claimOfDaemon)).
		Watches(&corev1.Pod{}, kube.EnqueueAfter(0, c.noteRejection)).
		Watches(&appsv1.DaemonSet{}, handler.EnqueueRequestsFromMapFunc(c.everyClaim), changedSpec).
		Watches(&v1beta1.EFANodePool{}, handler.EnqueueRequestsFromMapFunc(c.everyClaim), changedSpec).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: c.retries.RateLimiter()}).
		Complete(c)
}

func (c *Controller) claimOfDaemon(pod *corev1.Pod) string {
	if pod.Spec.NodeName == "" || !demand.IsDaemon(pod) {
		return ""
	}
	return c.claimOfNode(pod.Spec.NodeName)
}

func (c *Controller) claimOfNode(name string) string {
	node := &corev1.Node{}
	err := c.Client.Get(context.Background(), client.ObjectKey{Name: name}, node,
		client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err != nil || node.Labels[v1beta1.LabelPool] == "" {
		return ""
	}
	return state.InstanceID(node)
}

func (c *Controller) everyClaim(ctx context.Context, _ client.Object) []reconcile.Request {
	claims, err := kube.List[*v1beta1.EFANodeClaim](ctx, c.Client, &v1beta1.EFANodeClaimList{}, client.DisableReadYourWritesConsistency)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "could not revisit the claims")
	}
	requests := make([]reconcile.Request, len(claims))
	for i, claim := range claims {
		requests[i] = kube.Request(claim.Name)
	}
	return requests
}

// Reconcile takes a claim one step further.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	c.leadingSince()
	claim := &v1beta1.EFANodeClaim{}
	err := c.Client.Get(ctx, request.NamespacedName, claim)
	if apierrors.IsNotFound(err) {
		c.daemonWaits.Delete(request.Name)
		c.unsent.Delete(request.Name)
		c.rejections.forget(request.Name)
		return kube.Result(0, c.releaseUnclaimed(ctx, request.Name))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	s, err := c.load(ctx, claim)
	if err != nil {
		return reconcile.Result{}, err
	}
	if s.Leaving() {
		err = c.reconcileRemoval(ctx, s)
	} else if err = c.reconcileActive(ctx, s); err == nil {
		err = c.forgetRefusal(ctx, s)
	}
	return c.retries.Result(request, s.tracker.After(), errors.Join(err, s.failed))
}

func (c *Controller) load(ctx context.Context, claim *v1beta1.EFANodeClaim) (*claimState, error) {
	pool := &v1beta1.EFANodePool{}
	if err := c.Client.Get(ctx, client.ObjectKey{Name: claim.Spec.Pool}, pool); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	nodes, listed, err := c.candidates(ctx, claim)
	if err != nil {
		return nil, err
	}
	managed := state.ManagedNode{Claim: claim, Node: state.NodeOf(claim, nodes)}
	return &claimState{ManagedNode: managed, pool: &pool.Spec, tracker: requeue.At(c.Clock.Now()), listed: listed}, nil
}

func (c *Controller) patchStatus(ctx context.Context, s *claimState, change func(*v1beta1.EFANodeClaimStatus)) error {
	var err error
	s.Claim, err = kube.PatchStatus(ctx, c.Client, s.Claim, func(claim *v1beta1.EFANodeClaim) { change(&claim.Status) })
	return err
}
