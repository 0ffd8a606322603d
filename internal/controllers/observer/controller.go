// Package observer runs in place of the provisioner under --observe-only. It writes only records, events and metrics.
package observer

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/weft-efa/weft/internal/cache"
	"github.com/weft-efa/weft/internal/metrics"
	"github.com/weft-efa/weft/internal/scheduling/observation"
	"github.com/weft-efa/weft/internal/scheduling/workloads"
	"github.com/weft-efa/weft/internal/util/events"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/internal/util/requeue"
)

// Records stores the EFAWorkloads.
type Records interface {
	Started() bool
	Get(context.Context) (records workloads.Records, deleted []types.NamespacedName, err error)
	Set(records workloads.Records, seen int)
}

// Controller looks at the cluster at a steady pace, since no job waits for it.
type Controller struct {
	Snapshots *cache.Snapshotter
	Records   Records
	Events    *events.Publisher
	Metrics   *metrics.Metrics
	Clock     clock.PassiveClock
	Keep      workloads.Policy

	Every, PartlyStartedAfter time.Duration
}

// Register adds the controller to a manager.
func (c *Controller) Register(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("observer").
		WithOptions(controller.Options{RateLimiter: kube.RateLimiter()}).
		WatchesRawSource(kube.EnqueueAtStart("cluster")).
		Complete(c)
}

// Reconcile makes one observation.
func (c *Controller) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if !c.Records.Started() {
		return kube.Result(c.Every, nil)
	}
	return kube.Result(c.Every, c.observe(ctx))
}

func (c *Controller) observe(ctx context.Context) (err error) {
	in := observation.Input{Keep: c.Keep, PartlyStartedAfter: c.PartlyStartedAfter, Tracker: requeue.At(c.Clock.Now())}
	if in.Types, err = c.Snapshots.Types(ctx); err != nil {
		return err
	}
	if in.View, err = c.Snapshots.Read(ctx, in.Tracker); err != nil {
		return err
	}
	if in.Records, in.Deleted, err = c.Records.Get(ctx); err != nil {
		return err
	}
	result := observation.Observe(in)
	c.Records.Set(result.Records, len(in.Deleted))
	c.Metrics.Gauges.Set(result.Gauges)
	c.Events.Publish(result.Events...)
	return nil
}
