package garbagecollection

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weft-efa/weft/internal/cache"
	"github.com/weft-efa/weft/internal/controllers/garbagecollection/adoption"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/providers/instance"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/events"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// unclaimed has the instances without a claim, by what is to be done with them.
type unclaimed struct {
	adopt  []*adoption.Unclaimed
	report []leftAlone
}

type leftAlone struct {
	instance.Instance
	why string
}

// sortUnclaimed reads launches and then claims again, since a launch may have handed over to its claims while EC2 was read.
func (c *Controller) sortUnclaimed(ctx context.Context, found inventory) (sorted unclaimed, _ error) {
	launches, launchErr := c.launches(ctx)
	claims, claimErr := c.claims(ctx)
	pools, poolErr := kube.List[*v1beta1.EFANodePool](ctx, c.Client, &v1beta1.EFANodePoolList{})
	classes, classErr := kube.List[*v1beta1.EFANodeClass](ctx, c.Client, &v1beta1.EFANodeClassList{})
	if err := errors.Join(launchErr, claimErr, poolErr, classErr); err != nil {
		return sorted, err
	}
	claimed := kube.ByName(slices.Concat(found.claims, claims))
	launchOf, poolOf, classOf := kube.ByName(launches), kube.ByName(pools), kube.ByName(classes)
	for _, id := range slices.Sorted(maps.Keys(found.instances)) {
		if claimed[id] != nil {
			continue
		}
		nodes, err := cache.NodesOf(ctx, c.Client, id)
		if err != nil {
			return sorted, err
		}
		i := found.instances[id]
		u := &adoption.Unclaimed{
			Instance: i, Nodes: nodes,
			Launch: launchOf[i.Tags[v1beta1.TagLaunch]], Pool: poolOf[i.Tags[v1beta1.TagPool]], Class: classOf[i.Tags[v1beta1.TagNodeClass]],
		}
		switch action, why := u.Decide(found.self); action {
		case adoption.Adopt:
			sorted.adopt = append(sorted.adopt, u)
		case adoption.Report:
			sorted.report = append(sorted.report, leftAlone{i, why})
		}
	}
	return sorted, nil
}

// stillUnclaimed asks the API server itself, and about the launch first, since a launch stays open until its claims exist.
func (c *Controller) stillUnclaimed(ctx context.Context, i instance.Instance) (bool, error) {
	launch := &v1beta1.EFALaunch{}
	err := c.APIReader.Get(ctx, client.ObjectKey{Name: i.Tags[v1beta1.TagLaunch]}, launch)
	if client.IgnoreNotFound(err) != nil || (err == nil && state.Open(launch)) {
		return false, err
	}
	err = c.APIReader.Get(ctx, client.ObjectKey{Name: i.ID}, &v1beta1.EFANodeClaim{})
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

func (c *Controller) adoptAll(ctx context.Context, all []*adoption.Unclaimed) error {
	if len(all) == 0 {
		return nil
	}
	eks, err := c.Providers.Cluster.Get(ctx)
	if err != nil {
		return err
	}
	in := c.Model
	in.IPv6, in.Now = eks.IPv6, c.Clock.Now()
	if in.Types, err = c.Providers.InstanceTypes.List(ctx); err != nil {
		return err
	}
	return kube.Each(all, func(u *adoption.Unclaimed) error { return c.adopt(ctx, u, in) })
}

func (c *Controller) adopt(ctx context.Context, u *adoption.Unclaimed, in model.Input) error {
	still, err := c.stillUnclaimed(ctx, u.Instance)
	if !still {
		return err
	}
	var pods []*corev1.Pod
	if node := u.Node(); node != nil {
		if pods, err = cache.PodsOn(ctx, c.Client, node.Name); err != nil {
			return err
		}
	}
	claim := u.Claim(in, pods)
	if err := c.Client.Create(ctx, claim); err != nil {
		return client.IgnoreAlreadyExists(fmt.Errorf("adopting %s: %w", claim.Name, err))
	}
	c.Metrics.Adopted.Inc()
	log.FromContext(ctx).Info("adopted an instance that had no claim", "instance", claim.Name, "instanceType", claim.Spec.InstanceType)
	c.Events.Publish(events.Event{Object: events.Claim(claim), Reason: "Adopted", Message: fmt.Sprintf(
		"Adopted %s (%s), which had no claim", claim.Name, claim.Spec.InstanceType)})
	return nil
}

// report tells of the instances that are left alone, with one event for each pool that their tags name.
func (c *Controller) report(ctx context.Context, all []leftAlone) {
	c.Metrics.Unclaimed.Set(float64(len(all)))
	reported := map[string]bool{}
	for _, i := range all {
		if reported[i.ID] = true; !c.reported[i.ID] {
			log.FromContext(ctx).Info("leaving alone an instance that has no claim", "instance", i.ID, "instanceType", i.Type, "detail", i.why)
		}
	}
	c.reported = reported
	for name, ofPool := range lo.GroupBy(all, func(i leftAlone) string { return i.Tags[v1beta1.TagPool] }) {
		if pool, err := c.pool(ctx, name); err == nil && pool.UID != "" {
			first := ofPool[0]
			c.Events.Publish(events.Event{Object: events.Pool(pool), Warning: true, Reason: "UnclaimedInstances", Message: fmt.Sprintf(
				"Instances with this pool's tag that have no claim, and that Weft leaves alone: %d. The first is %s (%s): %s",
				len(ofPool), first.ID, first.Type, first.why)})
		}
	}
}
