package provisioner

import (
	"context"
	"fmt"
	"sync"

	"github.com/samber/lo"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weft-efa/weft/internal/events"
	"github.com/weft-efa/weft/internal/kube"
	"github.com/weft-efa/weft/internal/order"
	"github.com/weft-efa/weft/internal/planner"
	"github.com/weft-efa/weft/internal/snapshot"
	"github.com/weft-efa/weft/internal/templatedata"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// launch stores the plan's launches, and returns the name of each that was stored, by its place in the plan.
func (c *Controller) launch(ctx context.Context, view *snapshot.View, plan *planner.Plan) (map[int]string, error) {
	if len(plan.Launches) == 0 {
		return nil, nil
	}
	cluster, err := c.Providers.Cluster.Get(ctx)
	if err != nil {
		return nil, err
	}
	writer := order.NewWriter(cluster.Name, view.Cluster)
	orders := make([]*order.Order, len(plan.Launches))
	for i := range plan.Launches {
		orders[i] = writer.Start(&plan.Launches[i])
	}

	var mutex sync.Mutex
	stored := map[int]string{}
	err = kube.Each(lo.Range(len(orders)), func(i int) error {
		input := orders[i].TemplateInput(cluster)
		var err error
		if input.Base, err = c.Providers.LaunchTemplates.Base(ctx, input.Class.Status.LaunchTemplate); err != nil {
			return err
		}
		template, err := templatedata.Render(input)
		if err != nil {
			c.Events.Publish(events.Event{
				Object: events.Pool(input.Pool), Warning: true, Reason: string(v1beta1.FailureBadTemplate), Message: err.Error(),
			})
			return fmt.Errorf("making a launch template for pool %s: %w", input.Pool.Name, err)
		}
		launch := orders[i].Finish(template)
		err = c.Launcher.Submit(ctx, launch)
		mutex.Lock()
		defer mutex.Unlock()
		if err != nil {
			// It may have been stored all the same.
			c.caughtUp = false
			return fmt.Errorf("storing EFALaunch %s: %w", launch.Name, err)
		}
		stored[i] = launch.Name
		log.FromContext(ctx).Info("launching", "launch", launch.Name, "gang", lo.FromPtr(launch.Spec.Gang).Name, "count", launch.Spec.Count,
			"instanceType", launch.Spec.InstanceType, "zone", launch.Spec.Zone, "capacityType", launch.Spec.CapacityType,
			"placementGroup", launch.Spec.PlacementGroup, "hourlyPrice", launch.Spec.HourlyPrice)
		return nil
	})
	return stored, err
}
