package garbagecollection

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weft-efa/weft/internal/cache"
	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/demand/workload"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/providers/instance"
	"github.com/weft-efa/weft/internal/scheduling/backoff"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/events"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// stranded is the last resort. Every other clock needs a write to a launch or a claim, so while the API server keeps
// refusing those, this one terminates their instances that run no work. It writes nothing but events.
func (c *Controller) stranded(ctx context.Context) error {
	return kube.Each(c.Refusals.current(), func(r run) error {
		switch object := r.object.(type) {
		case *v1beta1.EFALaunch:
			return c.strandedLaunch(ctx, r, object)
		case *v1beta1.EFANodeClaim:
			return c.strandedClaim(ctx, r, object)
		default:
			return nil
		}
	})
}

func (c *Controller) strandedClaim(ctx context.Context, r run, claim *v1beta1.EFANodeClaim) error {
	pool, err := c.pool(ctx, claim.Spec.Pool)
	if err != nil {
		return err
	}
	c.warn(r, pool, events.Claim(claim), claim.Spec.Booking.Gang)
	// What Weft tried to write is not what it acts on.
	stored := &v1beta1.EFANodeClaim{}
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(claim), stored); client.IgnoreNotFound(err) != nil {
		return err
	}
	if used, err := c.inUse(ctx, c.Client, claim.Spec.InstanceID, &pool.Spec); err != nil || used {
		c.Refusals.restart(r.subject)
		return err
	}
	if !r.outlasts(&pool.Spec, stored, claim.Spec.InstanceType) {
		return nil
	}
	current, found, err := c.Providers.Instances.Get(ctx, claim.Spec.InstanceID)
	if found {
		err = c.terminateUnused(ctx, r, pool, current)
	}
	if err == nil {
		c.Refusals.restart(r.subject)
	}
	return err
}

// strandedLaunch sees to the instances that have no claim. The others have clocks of their own.
func (c *Controller) strandedLaunch(ctx context.Context, r run, launch *v1beta1.EFALaunch) error {
	pool, err := c.pool(ctx, launch.Spec.Pool)
	if err != nil {
		return err
	}
	c.warn(r, pool, events.Launch(launch), launch.Spec.Gang)
	if !r.outlasts(&pool.Spec, &v1beta1.EFANodeClaim{}, launch.Spec.InstanceType) {
		return nil
	}
	instances, err := c.Providers.Instances.ForLaunch(ctx, launch.Name)
	if err != nil {
		return err
	}
	err = kube.Each(instances, func(i instance.Instance) error {
		if err := c.APIReader.Get(ctx, client.ObjectKey{Name: i.ID}, &v1beta1.EFANodeClaim{}); !apierrors.IsNotFound(err) {
			return err
		}
		return c.terminateUnused(ctx, r, pool, i)
	})
	if err == nil {
		c.Refusals.restart(r.subject)
	}
	return err
}

// outlasts reports whether writes were still refused after the time for which the pool would have kept an empty node.
// The claim is empty for an instance that has none.
func (r run) outlasts(pool *v1beta1.EFANodePoolSpec, claim *v1beta1.EFANodeClaim, instanceType string) bool {
	patience := pool.BindTimeout()
	switch managed := (state.ManagedNode{Claim: claim}); {
	case pool.Replicas != nil:
		// Only an instance that has no node gets this far.
		patience = model.JoinTimeout(pool, instanceType)
	case !managed.IsTrue(v1beta1.ConditionInitialized):
		patience = min(patience, pool.JoinTimeout())
	case !managed.Leaving():
		patience = max(patience, pool.IdleAfter())
	}
	return r.last.Sub(r.since) >= patience
}

func (c *Controller) terminateUnused(ctx context.Context, r run, pool *v1beta1.EFANodePool, i instance.Instance) error {
	if i.Ending() {
		return nil
	}
	if why, err := c.Providers.Identity.Disowns(ctx, i.Tags, false); err != nil || why != "" {
		return err
	}
	if used, err := c.inUse(ctx, c.APIReader, i.ID, &pool.Spec); err != nil || used {
		return err
	}
	if err := c.Providers.Instances.Terminate(ctx, i.ID); err != nil && !errors.Is(err, instance.ErrNotFound) {
		return err
	}
	log.FromContext(ctx).Info("terminated an instance whose records cannot be written", "instance", i.ID, "refusal", r.message)
	c.Events.Publish(events.Event{Object: events.Pool(pool), Warning: true, Reason: "TerminatedAsLastResort", Message: fmt.Sprintf(
		"Terminated %s (%s), which ran no work, because the API server keeps refusing Weft's writes: %s", i.ID, i.Type, r.message)})
	return nil
}

// inUse reports whether an instance's node runs work, is in a fixed group, or is marked to be left alone.
func (c *Controller) inUse(ctx context.Context, reader client.Reader, instanceID string, pool *v1beta1.EFANodePoolSpec) (bool, error) {
	nodes, err := cache.NodesOf(ctx, c.Client, instanceID)
	if err != nil || pool.Replicas != nil {
		return len(nodes) > 0, err
	}
	for _, cached := range nodes {
		node := &corev1.Node{}
		if err := reader.Get(ctx, client.ObjectKeyFromObject(cached), node); client.IgnoreNotFound(err) != nil {
			return false, err
		}
		if (&state.ManagedNode{Node: node}).HasKeepOut() || workload.DoNotDisrupt(node.Annotations) {
			return true, nil
		}
		pods, err := cache.PodsOn(ctx, reader, cached.Name)
		if err != nil || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return works(pod, pool, c.Clock.Now()) }) {
			return true, err
		}
	}
	return false, nil
}

// works reports whether a pod is work that runs, or still has time to start or to shut down.
func works(pod *corev1.Pod, pool *v1beta1.EFANodePoolSpec, now time.Time) bool {
	steered := slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == v1beta1.TaintBooked })
	switch {
	case demand.IsDaemon(pod), !steered && !demand.IsWork(pod):
		return false
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return false
	case kube.Deleting(pod):
		return now.Before(pod.DeletionTimestamp.Time)
	default:
		return demand.Started(pod) || now.Sub(boundAt(pod)) < backoff.TimeoutsOf(pool, "").Start
	}
}

// boundAt does not rest on the kubelet, which may never have seen the pod.
func boundAt(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled {
			return c.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time
}

// warn tells of a refusal in events, since the object's status may be what cannot be written.
func (c *Controller) warn(r run, pool *v1beta1.EFANodePool, object corev1.ObjectReference, gang *v1beta1.GangReference) {
	event := events.Event{Object: object, Warning: true, Reason: "WriteRefused", Message: fmt.Sprintf(
		"The API server does not let Weft write %s %s: %s", object.Kind, object.Name, r.message)}
	if object.UID == "" {
		event.Object = events.Pool(pool)
	}
	c.Events.Publish(event)
	if gang != nil && gang.Owner != nil {
		event.Object = events.Owner(gang.Owner)
		c.Events.Publish(event)
	}
}

// pool returns one with the default settings if there is none of the name.
func (c *Controller) pool(ctx context.Context, name string) (*v1beta1.EFANodePool, error) {
	pool := &v1beta1.EFANodePool{}
	pool.Name = name
	return pool, client.IgnoreNotFound(c.Client.Get(ctx, client.ObjectKey{Name: name}, pool))
}
