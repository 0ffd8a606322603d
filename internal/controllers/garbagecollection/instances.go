package garbagecollection

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/providers/cluster"
	"github.com/weft-efa/weft/internal/providers/instance"
	"github.com/weft-efa/weft/internal/scheduling/disruption"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/internal/util/events"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// instancesPerPeriod is how many instances may be read in each period, on average. A running instance with 32
// interfaces takes milliseconds to decode, so a large cluster is listed in full less often.
const instancesPerPeriod = 250

// inventory is the cluster's claims, and what EC2 says after they were read.
type inventory struct {
	self   cluster.Identity
	claims []*v1beta1.EFANodeClaim
	// instances are by ID: all that have the cluster's name, and any other that a claim or one of Weft's nodes names.
	instances map[string]instance.Instance
}

// instances compares instances and claims both ways, and returns when to do so again.
func (c *Controller) instances(ctx context.Context) (time.Duration, error) {
	swept := c.doubt.begin()
	var rest unclaimed
	found, err := c.takeInventory(ctx)
	if err == nil {
		rest, err = c.sortUnclaimed(ctx, found)
	}
	listed := err == nil
	if listed {
		err = c.adoptAll(ctx, rest.adopt)
	}
	// A claim that is refused is left to the last resort, and must not stop all launches.
	if swept(kube.IgnoreRefused(err)) {
		c.DoubtChanged()
	}
	if !listed {
		return 0, err
	}
	c.report(ctx, rest.report)
	return c.Every * time.Duration(1+len(found.claims)/instancesPerPeriod), errors.Join(err,
		kube.Each(found.claims, func(claim *v1beta1.EFANodeClaim) error { return c.compare(ctx, claim, found) }),
		c.compareCounts(ctx, found),
	)
}

// takeInventory reads claims before EC2, so that a claim's instance is older than the list.
func (c *Controller) takeInventory(ctx context.Context) (found inventory, err error) {
	if found.self, err = c.Providers.Identity.Get(ctx); err != nil {
		return found, err
	}
	if found.claims, err = c.claims(ctx); err != nil {
		return found, err
	}
	nodes, err := kube.List[*corev1.Node](ctx, c.Client, &corev1.NodeList{}, client.HasLabels{v1beta1.LabelPool})
	if err != nil {
		return found, err
	}
	listed, err := c.Providers.Instances.List(ctx)
	if err != nil {
		return found, err
	}
	found.instances = lo.KeyBy(listed, func(i instance.Instance) string { return i.ID })
	// An instance that the list lacks may only have lost the tag.
	named := lo.Union(
		lo.Map(found.claims, func(claim *v1beta1.EFANodeClaim, _ int) string { return claim.Spec.InstanceID }),
		lo.Map(nodes, func(node *corev1.Node, _ int) string { return state.InstanceID(node) }),
	)
	others, err := c.Providers.Instances.ByID(ctx, lo.Filter(named, func(id string, _ int) bool { return id != "" && !lo.HasKey(found.instances, id) }))
	maps.Copy(found.instances, others)
	return found, err
}

// compare tells a claim that its instance never came, is down, is no longer Weft's, has left its reservation, or is
// not what was asked for.
func (c *Controller) compare(ctx context.Context, claim *v1beta1.EFANodeClaim, found inventory) error {
	managed, now := state.ManagedNode{Claim: claim}, c.Clock.Now()
	current, exists := found.instances[claim.Spec.InstanceID]
	running := current.State == instance.StateRunning
	gone := func(state string) error {
		_, err := kube.PatchStatus(ctx, c.Client, claim, func(claim *v1beta1.EFANodeClaim) { disruption.InstanceGone(state).Record(&claim.Status, now) })
		return err
	}
	switch {
	case managed.IsTrue(v1beta1.ConditionDrained):
		return nil
	case !exists && !managed.IsTrue(v1beta1.ConditionReady) && now.Sub(state.LaunchedAt(claim)) > instance.ReadLag:
		// A node that is ready is better proof than a list that lacks it.
		return gone("unknown")
	case !exists:
		return nil
	case current.Down() && current.Tags[v1beta1.TagCluster] != found.self.Name:
		// The poll for instances that are down goes by that tag.
		return gone(current.State)
	case running && managed.IsTrue(v1beta1.ConditionInitialized) && state.LeftReservation(&claim.Spec.Machine, current.Machine()):
		_, err := kube.Patch(ctx, c.Client, claim, func(claim *v1beta1.EFANodeClaim) { model.MakeOnDemand(&claim.Spec.Machine) })
		return err
	case running && !managed.Leaving():
		var err error
		if claim, err = c.compareMachine(ctx, claim, current); err != nil {
			return err
		}
	}
	return c.setDisowned(ctx, claim, found.self.Disowns(current.Tags, claim.Status.NodeName != ""))
}

func (c *Controller) setDisowned(ctx context.Context, claim *v1beta1.EFANodeClaim, why string) error {
	if why == "" && condition.Get(claim.Status.Conditions, v1beta1.ConditionOwned).Status == "" {
		return nil
	}
	claim, err := kube.PatchStatus(ctx, c.Client, claim, func(claim *v1beta1.EFANodeClaim) { state.SetDisowned(&claim.Status, why, c.Clock.Now()) })
	if owned := condition.Get(claim.Status.Conditions, v1beta1.ConditionOwned); err == nil && why != "" {
		c.Events.Publish(events.Event{Object: events.Claim(claim), Warning: true, Reason: owned.Reason, Message: owned.Message})
	}
	return err
}
